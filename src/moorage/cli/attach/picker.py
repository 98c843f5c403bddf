"""The list from which `moorage attach` lets the user pick a terminal. Waiting agents come first."""

import os

from moorage.cli.attach import outer
from moorage.cli.listing import state_of, tty_table
from moorage.cli.printing import table_lines
from moorage.protocol.records import Terminal

_ORDER = ("waiting", "idle", "working")
_MOVES = {b"\x1b[A": -1, b"\x1bOA": -1, b"k": -1, b"\x1b[B": 1, b"\x1bOB": 1, b"j": 1}
_HELP = "Up and Down choose, Enter attaches, Esc leaves"


def pick(terminals: list[Terminal]) -> Terminal | None:
    """Show the list on the alternate screen, and return the choice. None if the user cancels."""

    def urgency(terminal: Terminal) -> int:
        state = state_of(terminal)
        return _ORDER.index(state) if state in _ORDER else len(_ORDER) + (not terminal.running)

    terminals, chosen = sorted(terminals, key=urgency), 0
    with outer.raw():
        outer.write(b"\x1b[?1049h\x1b[?25l")
        try:
            while True:
                _draw(terminals, chosen)
                keys = os.read(outer.KEYBOARD, 1024)
                if keys in (b"", b"\x1b", b"q", b"\x03", b"\x04"):
                    return None
                moved = sum(step * keys.count(key) for key, step in _MOVES.items())
                chosen = (chosen + moved) % len(terminals)
                if keys.endswith(b"\r"):
                    return terminals[chosen]
        finally:
            outer.write(b"\x1b[?25h\x1b[?1049l")


def _draw(terminals: list[Terminal], chosen: int) -> None:
    size = outer.size()
    header, *rows = table_lines(*tty_table(terminals), size.cols - 2)
    room = max(1, size.rows - 3)
    first = chosen // room * room
    shown = [f"{'>' if at == chosen else ' '} {row}" for at, row in enumerate(rows)]
    lines = [f"  {header}", *shown[first : first + room], "", _HELP]
    outer.write(("\x1b[?7l\x1b[H" + "\x1b[K\r\n".join(lines) + "\x1b[J\x1b[?7h").encode())
