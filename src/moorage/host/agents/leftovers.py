"""What a terminal showed when its shell's present command began, which is not that command's."""

from moorage import screen
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal


class Leftovers:
    def __init__(self, events: TerminalEvents) -> None:
        self._rows: dict[str, str] = {}
        self._old_titles: set[str] = set()
        events.effect.connect(self._told)
        events.ended.connect(self._forget)

    def last_rows(self, terminal: Terminal) -> str:
        return self._rows.get(terminal.id, "")

    def own_title(self, terminal: Terminal) -> str:
        return "" if terminal.id in self._old_titles else terminal.observed.title

    def _told(self, terminal: Terminal, effect: screen.Effect) -> None:
        match effect:
            case screen.Title():
                self._old_titles.discard(terminal.id)
            case screen.PromptMark("output", below=rows) if terminal.running:
                self._rows[terminal.id] = rows
                self._old_titles.add(terminal.id)

    def _forget(self, terminal: Terminal) -> None:
        self._rows.pop(terminal.id, None)
        self._old_titles.discard(terminal.id)
