"""The full-screen list: it draws the rows, moves the cursor, and ends with the user's choice."""

import functools
import itertools
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from prompt_toolkit.application import Application
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import FormattedTextControl, Layout, Window

from moorage.cli.printing import printable, shortened, table_lines
from moorage.cli.top.table import GROUP_TITLES, fitted
from moorage.client.fleet import FleetMirror
from moorage.client.fleet_rows import FleetRow

ACTION_KEYS = {"enter": "attach", "a": "answer", "p": "prompt", "d": "diff", "s": "start"}
HELP = "Enter attach · n next waiting · a answer · p prompt · d diff · s start now · q quit"
# The summary, the header, a message and the help.
FRAME_LINES = 4


class Chosen(NamedTuple):
    action: str
    row: FleetRow


class FleetScreen:
    def __init__(self, mirror: FleetMirror) -> None:
        self.message = ""
        self._mirror = mirror
        self._rows: list[FleetRow] = []  # As last drawn, so that a key acts on what was seen.
        self._cursor: str | None = None  # A row's id, which the cursor follows as rows move.
        self._first_line = 0
        self.app: Application[Chosen | None] = Application(
            Layout(Window(FormattedTextControl(self._draw, show_cursor=False))),
            key_bindings=self._bindings(),
            full_screen=True,
            min_redraw_interval=0.05,
        )

    def _bindings(self) -> KeyBindings:
        keys = KeyBindings()

        def bind(names: str, act: Callable[[], None]) -> None:
            for name in names.split():
                keys.add(name)(lambda _: self._press(act))

        bind("down j", lambda: self._move(1))
        bind("up k", lambda: self._move(-1))
        bind("pagedown", lambda: self._move(self._room()))
        bind("pageup", lambda: self._move(-self._room()))
        bind("end G", lambda: self._move(len(self._rows)))
        bind("home g", lambda: self._move(-len(self._rows)))
        bind("n", self._go_to_next_waiting)
        bind("q c-c", lambda: self.app.exit(result=None))
        for key, action in ACTION_KEYS.items():
            bind(key, functools.partial(self._choose, action))
        return keys

    def _press(self, act: Callable[[], None]) -> None:
        self.message = ""
        act()

    def _index(self) -> int:
        return next((at for at, row in enumerate(self._rows) if row.id == self._cursor), 0)

    def _room(self) -> int:
        return max(1, self.app.output.get_size().rows - FRAME_LINES)

    def _move(self, by: int) -> None:
        if self._rows:
            self._cursor = self._rows[max(0, min(self._index() + by, len(self._rows) - 1))].id

    def _go_to_next_waiting(self) -> None:
        after = self._index() + 1
        in_turn = self._rows[after:] + self._rows[:after]
        if row := next((row for row in in_turn if row.group == "answer"), None):
            self._cursor = row.id
        else:
            self.message = "Nobody needs an answer."

    def _choose(self, action: str) -> None:
        if self._rows:
            self.app.exit(result=Chosen(action, self._rows[self._index()]))

    def _draw(self) -> StyleAndTextTuples:
        place, self._rows = self._index(), self._mirror.rows()
        if self._rows and all(row.id != self._cursor for row in self._rows):
            self._cursor = self._rows[min(place, len(self._rows) - 1)].id
        width, room = self.app.output.get_size().columns - 1, self._room()
        header, *body = self._lines(width, room)
        lines = [
            ("bold", shortened(self._summary(), width)),
            header,
            *body,
            *[("", "")] * (room - len(body)),
            ("ansiyellow", shortened(printable(self.message), width)),
            ("ansibrightblack", shortened(HELP, width)),
        ]
        return [
            part
            for at, (style, text) in enumerate(lines)
            for part in to_formatted_text(ANSI("\n" * (at > 0) + text), style)
        ]

    def _lines(self, width: int, room: int) -> list[tuple[str, str]]:
        """The header and the visible lines, each with its style."""
        if not self._rows:
            return [("", ""), ("", "There are no tasks. `moorage run` starts one.")]
        entries: list[FleetRow | str] = []
        for group, rows in itertools.groupby(self._rows, lambda row: row.group):
            members = list(rows)
            entries += [f"{GROUP_TITLES[group]} ({len(members)})", *members]
        cursor = entries.index(self._rows[self._index()])
        lowest = min(cursor - 1, len(entries) - room)
        self._first_line = max(0, cursor - room + 1, min(self._first_line, lowest))
        visible = entries[self._first_line :][:room]
        shown = [entry for entry in visible if isinstance(entry, FleetRow)]
        header, *texts = table_lines(*fitted(shown, time.time(), width - 2), width - 2)
        lines = [("", f"  {header}")]
        for entry in visible:
            if isinstance(entry, str):
                lines.append(("bold", entry))
            elif entry.id == self._cursor:
                lines.append(("reverse", f"> {texts.pop(0)}"))
            else:
                lines.append(("", f"  {texts.pop(0)}"))
        return lines

    def _summary(self) -> str:
        counts = Counter(row.group for row in self._rows)
        parts = [f"{GROUP_TITLES[group]} {count}" for group, count in counts.items()]
        memory = sum(row.memory_bytes for row in self._rows)
        return " · ".join(["Moorage", *parts, f"{memory / 1e6:,.0f} MB"])
