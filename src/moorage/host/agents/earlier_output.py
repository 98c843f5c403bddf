"""Remembers what each terminal showed before its shell's current command began.

An earlier agent can leave its title and dialog behind. They are no evidence about the next one.
"""

from moorage import screen
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal


class EarlierOutput:
    def __init__(self, events: TerminalEvents) -> None:
        self._rows: dict[str, str] = {}
        self._stale_titles: set[str] = set()  # Terminals whose current command has set no title.
        events.effect.connect(self._on_effect)
        events.ended.connect(self._forget)

    def last_rows(self, terminal: Terminal) -> str:
        """The rows that end with the command line of the current command."""
        return self._rows.get(terminal.id, "")

    def own_title(self, terminal: Terminal) -> str:
        """The terminal's title if the current command set it, and otherwise nothing."""
        return "" if terminal.id in self._stale_titles else terminal.observed.title

    def _on_effect(self, terminal: Terminal, effect: screen.Effect) -> None:
        match effect:
            case screen.Title():
                self._stale_titles.discard(terminal.id)
            case screen.PromptMark("output", below=rows) if terminal.running:
                self._rows[terminal.id] = rows
                self._stale_titles.add(terminal.id)

    def _forget(self, terminal: Terminal) -> None:
        self._rows.pop(terminal.id, None)
        self._stale_titles.discard(terminal.id)
