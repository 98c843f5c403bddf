"""Running a command at a shell's prompt, and reading its output and status from the marks."""

import asyncio
import contextlib
from collections.abc import Iterator

import psutil

from moorage.host.shell.lines import Transcript, command_line
from moorage.host.shell.prompts import SLOW_PROMPT_SECONDS, Prompt, Prompts, until_empty
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensors import Exec, Executed
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_COMMAND_CHARS = 32_000
# The program never waits for the caller, who loses the oldest output beyond this.
MAX_BACKLOG_BYTES = 16 << 20
# Turned into text in one turn of the loop.
SLICE_BYTES = 64 << 10
# A line editor asks for bracketed paste as it starts to read. One that has not by then never will.
EDITOR_SECONDS = 1.0
# To the end of the line, and cut it all. The space keeps bash from ringing at an empty one.
CLEAR_LINE = b" \x05\x15"


class _Backlog:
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


def register(router: Router, terminals: TerminalRegistry, events: TerminalEvents) -> None:
    prompts = Prompts(events)
    backlogs: dict[str, _Backlog] = {}

    def printed(terminal: Terminal, data: bytes = b"") -> None:
        if backlog := backlogs.get(terminal.id):
            backlog.add(data)

    @contextlib.contextmanager
    def listening(terminal: Terminal) -> Iterator[_Backlog]:
        backlog = backlogs[terminal.id] = _Backlog()
        try:
            yield backlog
        finally:
            if backlogs.get(terminal.id) is backlog:
                del backlogs[terminal.id]

    async def execute(call: Exec, channel: Channel) -> Executed:
        terminal = terminals.require(call.terminal)
        _check(call.command)
        prompt = prompts.of(terminal)
        async with prompt.turn:
            await until_empty(terminal, prompt)
            with listening(terminal) as backlog:
                await _type(terminal, prompt, call.command, backlog)
                return await _relay(terminal, backlog, channel)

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
    terminal: Terminal, prompt: Prompt, command: tuple[str, ...], backlog: _Backlog
) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(EDITOR_SECONDS):
            while not await terminal.read_screen(lambda screen: screen.bracketed_paste):
                await backlog.grew.wait()
                backlog.grew.clear()
    fish = await asyncio.to_thread(_is_fish, terminal.foreground_group())
    line = command_line(command, fish=fish).encode()
    # As a paste, which no key binding or abbreviation changes.
    pasted = await terminal.read_screen(lambda screen: screen.encode_paste(line))
    await until_empty(terminal, prompt)  # The user may have begun to type meanwhile.
    backlog.data.clear()
    terminal.write(CLEAR_LINE * prompt.doubtful + pasted + b"\r")
    prompt.doubtful = False


async def _relay(terminal: Terminal, backlog: _Backlog, channel: Channel) -> Executed:
    transcript = Transcript()
    while transcript.state in ("typed", "running"):
        if backlog.data:
            await channel.write(transcript.feed(backlog.take()))
            await asyncio.sleep(0)
        elif not terminal.observed.running:
            await channel.write(transcript.rest())
            if terminal.record.ending == "suspended":
                raise MoorageError("conflict", "the terminal was closed or put to sleep meanwhile")
            return Executed(exit_code=terminal.observed.exit_code, cut=backlog.cut)
        else:
            backlog.grew.clear()
            patience = SLOW_PROMPT_SECONDS if transcript.state == "typed" else None
            try:
                await asyncio.wait_for(backlog.grew.wait(), patience)
            except TimeoutError:
                break
    if transcript.state != "done":
        raise MoorageError("failed", "the shell did not run the command; its screen may say why")
    return Executed(exit_code=transcript.exit_code, cut=backlog.cut)


def _is_fish(group: int | None) -> bool:
    try:
        return group is not None and psutil.Process(group).name() == "fish"
    except psutil.Error:
        return False
