"""Observes `last_command` and raises `prompt` facts, from a shell's prompt marks."""

import time

import msgspec

from moorage import screen
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensed import LastCommand

MAX_COMMAND_CHARS = 2000


def after_mark(last: LastCommand | None, mark: screen.PromptMark, now: float) -> LastCommand | None:
    running = last is not None and last.finished_at is None
    # With two integrations in one shell, each mark comes twice, and only one may have the text.
    if mark.mark == "output" and (mark.command or not running):
        return LastCommand(text=mark.command and mark.command[:MAX_COMMAND_CHARS], started_at=now)
    if mark.mark == "done" and last is not None and running:
        return msgspec.structs.replace(last, exit_code=mark.exit_code, finished_at=now)
    return last


def start(events: TerminalEvents) -> None:
    events.effect.connect(_record)
    events.ended.connect(lambda terminal: _follow(terminal, screen.PromptMark("done")))


def _record(terminal: Terminal, effect: screen.Effect) -> None:
    if isinstance(effect, screen.PromptMark):
        _follow(terminal, effect)
        text = effect.command and effect.command[:MAX_COMMAND_CHARS]
        terminal.raise_fact("prompt", mark=effect.mark, exit_code=effect.exit_code, text=text)


def _follow(terminal: Terminal, mark: screen.PromptMark) -> None:
    terminal.observe(last_command=after_mark(terminal.observed.last_command, mark, time.time()))
