"""What the host types at a shell once it is ready: a wake's line, and lost integration.

A line that was typed ahead would be swallowed by a start-up file that reads input, so a wake's line
waits for the first prompt. A shell that replaces itself, as with `exec zsh`, starts without our
script, and can only be given it by a typed `source` line.
"""

import asyncio
import contextlib
import re
from pathlib import Path
from typing import NamedTuple

import psutil

from moorage.host.shell.launch import PLAIN_OPTIONS, SCRIPT_OF
from moorage.host.shell.lines import CLEAR_LINE, quote
from moorage.host.shell.prompts import INTEGRATED, PromptTracker, ShellPrompt, wait_for_empty_prompt
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.keyboard import plain_keys
from moorage.rpc.tasks import Tasks

# The private blob that holds a wake's line, so that a new host can still type it.
WAITING_LINE = "waiting-line.1"
# A line editor that is still waiting after this time has no typed-ahead line to run.
SETTLE_SECONDS = 0.15
POLL_SECONDS = 1.0

# A line editor asks for bracketed paste as it starts to read.
_EDITOR_STARTS = b"\x1b[?2004h"
# A note that names the last shell which was given the script by a typed line.
_RESTORED = "restored_shell"
_SHELLS_WITHOUT_MARKS = frozenset({"sh", "dash", "ksh", "mksh", "csh", "tcsh", "nu", "elvish"})
# In bash, these commands can remove all our hooks, which leaves none to put the others back.
_MAY_REMOVE_HOOKS = re.compile(r"PROMPT_COMMAND|^(?:source|\.) \S*(?:bashrc|profile)$")


class _Shell(NamedTuple):
    name: str
    interactive: bool
    started_by_us: bool
    # How many shells of this process had our script typed in before this one began.
    generation: str


class ShellStartup:
    def __init__(
        self, events: TerminalEvents, prompts: PromptTracker, wrappers: Path, tasks: Tasks
    ) -> None:
        self._prompts, self._wrappers, self._tasks = prompts, wrappers, tasks
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._mid_line: set[str] = set()
        events.started.connect(self._started)
        events.output.connect(self._printed)
        events.typed.connect(self._typed)
        events.ended.connect(self._ended)

    def _started(self, terminal: Terminal) -> None:
        if WAITING_LINE in terminal.private_blobs.names():
            self._tasks.start(_type_waiting_line(terminal, self._prompts.of(terminal)))

    def _printed(self, terminal: Terminal, data: bytes) -> None:
        # Only the end is searched, since a shell prints little after its prompt.
        if data.find(_EDITOR_STARTS, -4096) >= 0 and terminal.note(INTEGRATED, bool):
            self._cancel_check(terminal)
            self._checks[terminal.id] = self._tasks.start(self._restore_if_lost(terminal))

    def _typed(self, terminal: Terminal, data: bytes) -> None:
        if terminal.note(INTEGRATED, bool) and (keys := plain_keys(data[-64:])):
            self._cancel_check(terminal)
            if keys.endswith((b"\r", b"\n", b"\x03")):
                self._mid_line.discard(terminal.id)
            else:
                self._mid_line.add(terminal.id)

    def _ended(self, terminal: Terminal) -> None:
        self._cancel_check(terminal)
        self._mid_line.discard(terminal.id)

    def _cancel_check(self, terminal: Terminal) -> None:
        if check := self._checks.pop(terminal.id, None):
            check.cancel()

    async def _restore_if_lost(self, terminal: Terminal) -> None:
        await asyncio.sleep(SETTLE_SECONDS)
        shell = await _own_shell(terminal)
        if not shell or shell.name not in SCRIPT_OF or not shell.interactive:
            return
        identity = f"{terminal.record.run} {shell.generation}"
        if shell.started_by_us or terminal.note(_RESTORED, str) == identity:
            last = terminal.observed.last_command
            unfinished = last.text if last and not last.finished_at else None
            if shell.name != "bash" or not _MAY_REMOVE_HOOKS.search(unfinished or ""):
                return
        editing = await terminal.read_screen(lambda screen: screen.bracketed_paste)
        if editing and terminal.id not in self._mid_line:
            terminal.set_note(_RESTORED, identity)
            words = (SCRIPT_OF[shell.name], self._wrappers)
            line = " ".join(quote(str(word), fish=shell.name == "fish") for word in words)
            _type(terminal, self._prompts.of(terminal), f" source {line}\r".encode())


async def _type_waiting_line(terminal: Terminal, prompt: ShellPrompt) -> None:
    run = terminal.record.run
    async with prompt.command_lock:
        while prompt.state == "unmarked" and terminal.running and terminal.record.run == run:
            prompt.changed.clear()
            try:
                await asyncio.wait_for(prompt.changed.wait(), POLL_SECONDS)
            except TimeoutError:
                if (shell := await _own_shell(terminal)) and shell.name in _SHELLS_WITHOUT_MARKS:
                    break
        if prompt.state == "empty":  # Lines that the user typed ahead may be about to run.
            with contextlib.suppress(MoorageError):
                await wait_for_empty_prompt(terminal, prompt)
        if not terminal.running or terminal.record.run != run:
            return
        line = terminal.private_blobs.read(WAITING_LINE)
        terminal.private_blobs.delete(WAITING_LINE)
        # If the user has started a program meanwhile, the line must not reach that.
        if prompt.state != "running":
            begun = prompt.state == "edited" or (prompt.may_hold_text and prompt.state == "empty")
            _type(terminal, prompt, CLEAR_LINE * begun + line)


def _type(terminal: Terminal, prompt: ShellPrompt, line: bytes) -> None:
    """Not `Terminal.write`, which would count as the user's own typing."""
    terminal.live_pty().write(line)
    prompt.typed(line)


async def _own_shell(terminal: Terminal) -> _Shell | None:
    """The terminal's first process, if no other is in the foreground."""
    pid = terminal.observed.pid
    if pid is None or not terminal.running or terminal.foreground_group() != pid:
        return None
    return await asyncio.to_thread(_describe, pid)


def _describe(pid: int) -> _Shell | None:
    try:
        process = psutil.Process(pid)
        name, argv, env = process.name(), process.cmdline(), process.environ()
    except (psutil.Error, SystemError):
        return None
    ours = "MOORAGE_WRAPPERS" in env
    plain = ours or PLAIN_OPTIONS.issuperset(argv[1:])
    return _Shell(name, plain, ours, env.get("MOORAGE_GENERATION", ""))
