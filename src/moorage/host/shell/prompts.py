"""Whether each shell is at an empty prompt, so that a command may be typed there."""

import asyncio
import contextlib
import re
import time
from dataclasses import dataclass, field
from typing import Literal

from moorage import screen
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError

# A note on each terminal whose shell was started with the integration.
INTEGRATED = "shell_integration"
# A note that names the last run of a terminal in which a prompt was marked.
_PROMPTED = "prompted_run"

# For a command that is about to end, and for a shell that is reading its files or drawing.
BUSY_SECONDS = 2.0
SLOW_PROMPT_SECONDS = 30.0
# Lines typed ahead start to run within this time of a prompt.
TYPEAHEAD_SECONDS = 0.3

# `entered`: the shell has a line, and is neither running it nor at its next prompt.
State = Literal["unmarked", "empty", "edited", "entered", "cancelled", "running"]

_AFTER_MARK: dict[str, State] = {"prompt": "empty", "output": "running", "done": "entered"}
_ENDS_A_LINE = re.compile(rb"[\r\n\x03]")


@dataclass(slots=True)
class Prompt:
    state: State
    # The line may hold text although it seems empty: keys that the shell read late, or a line
    # that ctrl-c should have ended. That is a signal, which a busy shell can miss.
    doubtful: bool = False
    # The shell puts text on the line by itself. It says so before it marks the prompt.
    begun: bool = False
    since: float = 0.0
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    # Held for the whole of a command, so that several queue.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def marked(self, mark: screen.PromptMark) -> None:
        self.begun = mark.begun or (self.begun and mark.mark in ("prompt", "input"))
        if self.begun:
            self._enter("edited")
        elif mark.mark in _AFTER_MARK:
            self.doubtful |= self.state == "edited"
            self._enter(_AFTER_MARK[mark.mark])

    def typed(self, data: bytes) -> None:
        at_prompt = self.state in ("empty", "edited", "cancelled")
        self.doubtful |= not at_prompt or bool(_ENDS_A_LINE.search(data, 0, len(data) - 1))
        self.begun = False
        if at_prompt and data.endswith(b"\x03"):
            self.doubtful = True
            self._enter("cancelled")
        elif at_prompt:
            self.state = "entered" if _ENDS_A_LINE.search(data) else "edited"

    def _enter(self, state: State) -> None:
        self.state, self.since = state, time.monotonic()
        self.changed.set()


class Prompts:
    def __init__(self, events: TerminalEvents) -> None:
        self._prompts: dict[str, Prompt] = {}
        events.started.connect(self._started)
        events.effect.connect(self._told)
        events.typed.connect(self._typed)
        events.ended.connect(self._ended)

    def of(self, terminal: Terminal) -> Prompt:
        terminal.live_pty()
        return self._prompts[terminal.id]

    def _started(self, terminal: Terminal) -> None:
        prompt = self._prompts[terminal.id] = Prompt("unmarked")
        if terminal.note(_PROMPTED, str) == terminal.record.run:
            # An earlier host saw its prompts, and what was typed at the last one.
            last = terminal.observed.last_command
            resting = terminal.foreground_group() == terminal.observed.pid
            prompt.state = "empty" if resting and (not last or last.finished_at) else "running"
            prompt.doubtful = True

    def _told(self, terminal: Terminal, effect: screen.Effect) -> None:
        if isinstance(effect, screen.PromptMark) and (prompt := self._prompts.get(terminal.id)):
            terminal.set_note(_PROMPTED, terminal.record.run)
            prompt.marked(effect)

    def _typed(self, terminal: Terminal, data: bytes) -> None:
        if data and (prompt := self._prompts.get(terminal.id)):
            prompt.typed(data)

    def _ended(self, terminal: Terminal) -> None:
        if prompt := self._prompts.pop(terminal.id, None):
            prompt.changed.set()


async def until_empty(terminal: Terminal, prompt: Prompt) -> None:
    """Raises `conflict`, with the reason, if the prompt does not come in time."""
    began = time.monotonic()
    while True:
        terminal.live_pty()
        if prompt.state == "empty":
            deadline = prompt.since + TYPEAHEAD_SECONDS * prompt.doubtful
        elif prompt.state == "cancelled":
            deadline = prompt.since + BUSY_SECONDS
        else:
            deadline = max(began, prompt.since) + _patience(terminal, prompt)
        if (left := deadline - time.monotonic()) <= 0:
            break
        prompt.changed.clear()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(prompt.changed.wait(), left)
    # Not every shell prompts again after ctrl-c on an empty line.
    if prompt.state not in ("empty", "cancelled"):
        raise MoorageError("conflict", _refusal(terminal, prompt))


def _patience(terminal: Terminal, prompt: Prompt) -> float:
    starting = prompt.state == "unmarked" and terminal.note(INTEGRATED, bool)
    if starting or prompt.state == "entered":
        return SLOW_PROMPT_SECONDS
    return 0 if prompt.state == "edited" else BUSY_SECONDS


def _refusal(terminal: Terminal, prompt: Prompt) -> str:
    if prompt.state == "unmarked":
        return "no shell has marked a prompt in this terminal; that needs bash, zsh or fish"
    if prompt.state == "running":
        last = terminal.observed.last_command
        what = f"`{last.text[:80]}`" if last and last.text else "a command"
        return f"the shell is running {what}; wait for its end, or use another terminal"
    return "something is typed at the prompt; finish it, or clear it with `send --key ctrl-c`"
