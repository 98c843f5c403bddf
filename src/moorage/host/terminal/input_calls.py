"""The calls with which scripts type into a terminal and resize it."""

from moorage.host.terminal.pty import MAX_QUEUED_INPUT_BYTES
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.errors import MoorageError
from moorage.protocol.terminals import Resize, Send
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, terminals: TerminalRegistry) -> None:
    async def send(call: Send, channel: Channel) -> None:
        terminal = terminals.require(call.terminal)

        async def write(data: bytes) -> None:
            # Skip an empty write: it would fail if earlier input had ended the program.
            if data:
                await terminal.live_pty().room()
                terminal.write(data)

        async def keys() -> bytes:
            if not call.keys:
                return b""
            try:
                return await terminal.read_screen(lambda s: b"".join(map(s.encode_key, call.keys)))
            except ValueError as error:
                raise MoorageError("invalid", str(error)) from None

        terminal.live_pty()
        pressed = await keys()  # Encoded first, so that a bad key name types nothing.
        text = call.text.encode()
        if call.paste:
            if call.data:
                text += await channel.all_data(MAX_QUEUED_INPUT_BYTES, "a paste")
            text = await terminal.read_screen(lambda screen: screen.encode_paste(text))
        elif call.data:
            async for chunk in channel.data():
                await write(text + chunk)
                text = b""
        await write(text + pressed)

    async def resize(call: Resize, _: Channel) -> None:
        terminals.require(call.terminal).resize(call.size)

    router.add(Send, send)
    router.add(Resize, resize)
