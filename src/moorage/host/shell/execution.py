"""Running a command at a shell's prompt, and reading its output and status from the marks."""

import asyncio
import contextlib
from collections.abc import Iterator

import psutil

from moorage.host.shell.lines import CLEAR_LINE, CommandOutput, command_line
from moorage.host.shell.prompts import (
    SLOW_PROMPT_SECONDS,
    PromptTracker,
    ShellPrompt,
    wait_for_empty_prompt,
)
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensors import Exec, ExecResult
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_COMMAND_CHARS = 32_000
# The program never waits for the caller, who loses the oldest output beyond this.
MAX_BACKLOG_BYTES = 16 << 20
# The most output that is converted to text before other work gets the loop.
SLICE_BYTES = 64 << 10
# A line editor asks for bracketed paste as it starts to read. One that has not by then never will.
EDITOR_SECONDS = 1.0


class _OutputBuffer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.cut = False
        self.grew = asyncio.Event()

    def add(self, data: bytes) -> None:
        self.data += data
        self.cut |= len(self.data) > MAX_BACKLOG_BYTES
        del self.data[:-MAX_BACKLOG_BYTES]
        self.grew.set()

    def take(self) -> bytes:
        taken = bytes(self.data[:SLICE_BYTES])
        del self.data[:SLICE_BYTES]
        return taken


def register(
    router: Router, terminals: TerminalRegistry, events: TerminalEvents, prompts: PromptTracker
) -> None:
    buffers: dict[str, _OutputBuffer] = {}

    def printed(terminal: Terminal, data: bytes = b"") -> None:
        if buffer := buffers.get(terminal.id):
            buffer.add(data)

    @contextlib.contextmanager
    def listening(terminal: Terminal) -> Iterator[_OutputBuffer]:
        buffer = buffers[terminal.id] = _OutputBuffer()
        try:
            yield buffer
        finally:
            if buffers.get(terminal.id) is buffer:
                del buffers[terminal.id]

    async def execute(call: Exec, channel: Channel) -> ExecResult:
        terminal = terminals.require(call.terminal)
        _check(call.command)
        prompt = prompts.of(terminal)
        async with prompt.command_lock:
            await wait_for_empty_prompt(terminal, prompt)
            with listening(terminal) as buffer:
                await _type(terminal, prompt, call.command, buffer)
                return await _relay(terminal, buffer, channel)

    events.output.connect(printed)
    events.ended.connect(printed)
    router.add(Exec, execute)


def _check(command: tuple[str, ...]) -> None:
    whole = " ".join(command)
    if not whole.strip():
        raise MoorageError("invalid", "the command is empty")
    if "\0" in whole:
        raise MoorageError("invalid", "a command cannot hold a NUL character")
    if len(whole) > MAX_COMMAND_CHARS:
        limit = f"{MAX_COMMAND_CHARS:,} characters"
        raise MoorageError("limit", f"a command may have {limit}; put a longer one in a file")


async def _type(
    terminal: Terminal, prompt: ShellPrompt, command: tuple[str, ...], buffer: _OutputBuffer
) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(EDITOR_SECONDS):
            while not await terminal.read_screen(lambda screen: screen.bracketed_paste):
                await buffer.grew.wait()
                buffer.grew.clear()
    fish = await asyncio.to_thread(_is_fish, terminal.foreground_group())
    line = command_line(command, fish=fish).encode()
    # Send it as a paste, which no key binding or abbreviation changes.
    pasted = await terminal.read_screen(lambda screen: screen.encode_paste(line))
    await wait_for_empty_prompt(terminal, prompt)  # The user may have begun to type meanwhile.
    buffer.data.clear()
    terminal.write(CLEAR_LINE * prompt.may_hold_text + pasted + b"\r")
    prompt.may_hold_text = False


async def _relay(terminal: Terminal, buffer: _OutputBuffer, channel: Channel) -> ExecResult:
    output = CommandOutput()
    while output.state in ("typed", "running"):
        if buffer.data:
            await channel.write(output.feed(buffer.take()))
            await asyncio.sleep(0)
        elif not terminal.observed.running:
            await channel.write(output.rest())
            if terminal.record.ending == "suspended":
                raise MoorageError("conflict", "the terminal was closed or put to sleep meanwhile")
            return ExecResult(exit_code=terminal.observed.exit_code, cut=buffer.cut)
        else:
            buffer.grew.clear()
            timeout = SLOW_PROMPT_SECONDS if output.state == "typed" else None
            try:
                await asyncio.wait_for(buffer.grew.wait(), timeout)
            except TimeoutError:
                break
    if output.state != "done":
        raise MoorageError("failed", "the shell did not run the command; its screen may say why")
    return ExecResult(exit_code=output.exit_code, cut=buffer.cut)


def _is_fish(group: int | None) -> bool:
    try:
        return group is not None and psutil.Process(group).name() == "fish"
    except psutil.Error:
        return False
