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

# How long to wait for a running command to end.
BUSY_SECONDS = 2.0
# How long to wait for a shell that is reading its start-up files or drawing its prompt.
SLOW_PROMPT_SECONDS = 30.0
# Lines typed ahead start to run within this time of a prompt.
TYPEAHEAD_SECONDS = 0.3

# `entered`: the shell has a line, and is neither running it nor at its next prompt.
PromptState = Literal["unmarked", "empty", "edited", "entered", "cancelled", "running"]

_AFTER_MARK: dict[str, PromptState] = {"prompt": "empty", "output": "running", "done": "entered"}
_ENDS_A_LINE = re.compile(rb"[\r\n\x03]")


@dataclass(slots=True)
class ShellPrompt:
    state: PromptState
    # The line may hold text although it seems empty: keys that the shell read late, or a line
    # that ctrl-c should have ended. That is a signal, which a busy shell can miss.
    may_hold_text: bool = False
    # True if the shell itself put text on the line. Our script reports that before the prompt.
    begun: bool = False
    since: float = 0.0
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    # Held for the whole of a command, so that several queue.
    command_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def marked(self, mark: screen.PromptMark) -> None:
        self.begun = mark.begun or (self.begun and mark.mark in ("prompt", "input"))
        if self.begun:
            self._enter("edited")
        elif mark.mark in _AFTER_MARK:
            self.may_hold_text |= self.state == "edited"
            self._enter(_AFTER_MARK[mark.mark])

    def typed(self, data: bytes) -> None:
        at_prompt = self.state in ("empty", "edited", "cancelled")
        self.may_hold_text |= not at_prompt or bool(_ENDS_A_LINE.search(data, 0, len(data) - 1))
        self.begun = False
        if at_prompt and data.endswith(b"\x03"):
            self.may_hold_text = True
            self._enter("cancelled")
        elif at_prompt:
            self.state = "entered" if _ENDS_A_LINE.search(data) else "edited"

    def _enter(self, state: PromptState) -> None:
        self.state, self.since = state, time.monotonic()
        self.changed.set()


class PromptTracker:
    def __init__(self, events: TerminalEvents) -> None:
        self._prompts: dict[str, ShellPrompt] = {}
        events.started.connect(self._started)
        events.effect.connect(self._on_effect)
        events.typed.connect(self._typed)
        events.ended.connect(self._ended)

    def of(self, terminal: Terminal) -> ShellPrompt:
        terminal.live_pty()
        return self._prompts[terminal.id]

    def _started(self, terminal: Terminal) -> None:
        prompt = self._prompts[terminal.id] = ShellPrompt("unmarked")
        if terminal.note(_PROMPTED, str) == terminal.record.run:
            # The shell ran under an earlier host, so we do not know what was typed at its prompt.
            last = terminal.observed.last_command
            shell_has_tty = terminal.foreground_group() == terminal.observed.pid
            prompt.state = (
                "empty" if shell_has_tty and (not last or last.finished_at) else "running"
            )
            prompt.may_hold_text = True

    def _on_effect(self, terminal: Terminal, effect: screen.Effect) -> None:
        if isinstance(effect, screen.PromptMark) and (prompt := self._prompts.get(terminal.id)):
            terminal.set_note(_PROMPTED, terminal.record.run)
            prompt.marked(effect)

    def _typed(self, terminal: Terminal, data: bytes) -> None:
        if data and (prompt := self._prompts.get(terminal.id)):
            prompt.typed(data)

    def _ended(self, terminal: Terminal) -> None:
        if prompt := self._prompts.pop(terminal.id, None):
            prompt.changed.set()


async def wait_for_empty_prompt(terminal: Terminal, prompt: ShellPrompt) -> None:
    """Raises `conflict`, with the reason, if the prompt does not come in time."""
    began = time.monotonic()
    while True:
        terminal.live_pty()
        if prompt.state == "empty":
            deadline = prompt.since + TYPEAHEAD_SECONDS * prompt.may_hold_text
        elif prompt.state == "cancelled":
            deadline = prompt.since + BUSY_SECONDS
        else:
            deadline = max(began, prompt.since) + _seconds_to_wait(terminal, prompt)
        if (left := deadline - time.monotonic()) <= 0:
            break
        prompt.changed.clear()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(prompt.changed.wait(), left)
    # Not every shell prompts again after ctrl-c on an empty line.
    if prompt.state not in ("empty", "cancelled"):
        raise MoorageError("conflict", _refusal(terminal, prompt))


def _seconds_to_wait(terminal: Terminal, prompt: ShellPrompt) -> float:
    starting = prompt.state == "unmarked" and terminal.note(INTEGRATED, bool)
    if starting or prompt.state == "entered":
        return SLOW_PROMPT_SECONDS
    return 0 if prompt.state == "edited" else BUSY_SECONDS


def _refusal(terminal: Terminal, prompt: ShellPrompt) -> str:
    if prompt.state == "unmarked":
        if terminal.note(INTEGRATED, bool):
            return "no shell has marked a prompt in this terminal yet; its screen may say why"
        return (
            "no shell has marked a prompt in this terminal; that needs bash 4.4 or later (macOS "
            "comes with 3.2), zsh or fish, and the setting sensors.shell_integration"
        )
    if prompt.state == "running":
        last = terminal.observed.last_command
        what = f"`{last.text[:80]}`" if last and last.text else "a command"
        return f"the shell is running {what}; wait for its end, or use another terminal"
    return "something is typed at the prompt; finish it, or clear it with `send --key ctrl-c`"
