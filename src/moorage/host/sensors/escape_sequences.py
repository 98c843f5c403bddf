"""Turns bells, titles, notifications and progress reports into facts and observed fields."""

from moorage import screen
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensed import Progress


def start(events: TerminalEvents) -> None:
    events.effect.connect(_record)


def _record(terminal: Terminal, effect: screen.Effect) -> None:
    match effect:
        case screen.Title(text) if text != terminal.observed.title:
            terminal.observe(title=text)
            terminal.raise_fact("title", title=text)
        case screen.Bell():
            terminal.raise_fact("bell")
        case screen.Notification(title, body):
            terminal.raise_fact("notification", title=title, text=body)
        case screen.ProgressReport(state, percent):
            progress = None if state == "remove" else Progress(state=state, percent=percent)
            if progress != terminal.observed.progress and terminal.running:
                terminal.observe(progress=progress)
                terminal.raise_fact("progress", state=state, percent=percent)
