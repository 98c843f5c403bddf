"""Everything a terminal holds, read from its encoded form: the library has no getters for most."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from moorage.screen import records
from moorage.screen.cells import Hyperlink, Row, Style, read_link, read_page, read_style

# Modes in the order of their bits, spelled as in the sequences that set them.
_MODES = (  # noqa: SIM905
    "2 4 12 20 ?1 ?3 ?4 ?5 ?6 ?7 ?8 ?9 ?12 ?25 ?40 ?45 ?47 ?66 ?67 ?69 ?1000 ?1002 ?1003 ?1004 "
    "?1005 ?1006 ?1007 ?1015 ?1016 ?1035 ?1036 ?1039 ?1045 ?1047 ?1048 ?1049 ?2004 ?2026 ?2027 "
    "?2031"
).split()
_MOUSE_MODES = (None, "?9", "?1000", "?1002", "?1003")
_NO_CHARACTER = 0xFFFFFFFF
_ISO_PROTECTION = 1


class Charsets(NamedTuple):
    # The final byte that designates each of G0 to G3.
    slots: str = "BBBB"
    shifted: int = 0
    single_shift: int | None = None


class Cursor(NamedTuple):
    x: int
    y: int
    pending_wrap: bool
    style: Style
    protected: bool
    charsets: Charsets
    origin: bool


@dataclass(slots=True)
class Grid:
    """The primary or the alternate screen."""

    cursor: Cursor
    saved: Cursor | None
    # Bar, block, underline, or None for the user's own choice.
    shape: int | None
    link: Hyperlink | None
    iso_protection: bool
    # Kitty keyboard flags, from the bottom of the stack to those in force.
    keyboard: list[int]
    # The screen's rows, below as much history as was encoded.
    rows: list[Row] = field(default_factory=list)


@dataclass(slots=True)
class State:
    cols: int
    rows: int
    margins: tuple[int, int]
    modes: frozenset[str]
    mouse: str | None
    modify_other_keys: bool
    status_line: bool
    tab_stops: list[int]
    # What REP would repeat; 0 for nothing.
    last_character: int
    primary: Grid
    alternate: Grid | None
    on_alternate: bool
    unfinished: bytes

    @property
    def showing(self) -> Grid:
        return self.alternate if self.on_alternate and self.alternate else self.primary


def read_state(encoded: records.Encoded) -> State:
    payloads = [(tag, bytes(encoded.data[start:end])) for tag, start, end in encoded.records]
    terminal = payloads[0][1]
    bits = int.from_bytes(terminal[39:47], "little")
    modes = frozenset(mode for bit, mode in enumerate(_MODES) if bits >> bit & 1)
    grids: dict[int, Grid] = {}
    unfinished = b""
    in_history = False
    for tag, payload in payloads:
        if tag == records.SCREEN:
            grid = grids[payload[0]] = _read_grid(payload, origin="?6" in modes)
        elif tag == records.HISTORY:
            grid, in_history = grids[payload[0]], True
        elif tag == records.PAGE:
            at = 0 if in_history else len(grid.rows)
            grid.rows[at:at] = read_page(payload)
        elif tag == records.UNFINISHED:
            unfinished = payload
    cols, rows, top, bottom, status_line, showing, last = struct.unpack_from(
        "<2H8x2H4xBH2xI", terminal
    )
    tabs = int.from_bytes(terminal[103 : 103 + (cols + 7) // 8], "little")
    return State(
        cols=cols,
        rows=rows,
        margins=(top, bottom),
        modes=modes,
        mouse=_MOUSE_MODES[terminal[34]],
        modify_other_keys=bool(terminal[33]),
        status_line=bool(status_line),
        tab_stops=[x for x in range(cols) if tabs >> x & 1],
        last_character=0 if last == _NO_CHARACTER else last,
        primary=grids[0],
        alternate=grids.get(1),
        on_alternate=bool(showing),
        unfinished=unfinished,
    )


def _read_grid(data: bytes, *, origin: bool) -> Grid:
    x, y, shape, flags = struct.unpack_from("<12x2H2B", data)
    style, charsets = read_style(data, 18), _read_charsets(data, 38)
    cursor = Cursor(x, y, bool(flags & 1), style, bool(flags & 2), charsets, origin)
    saved, at = None, 53
    if data[52]:
        x, y, flags = struct.unpack_from("<2H16xB", data, at)
        style, charsets = read_style(data, at + 4), _read_charsets(data, at + 21)
        saved = Cursor(x, y, bool(flags & 2), style, bool(flags & 1), charsets, bool(flags & 4))
        at += 23
    # The stack is a ring of eight: entries above its top are older ones that it wrapped over.
    top, ring = data[41] + 1, data[42:50]
    return Grid(
        cursor=cursor,
        saved=saved,
        shape=shape if shape < 3 else None,
        link=read_link(data, at)[0] if data[at] else None,
        iso_protection=data[40] == _ISO_PROTECTION,
        keyboard=list(ring[top:] + ring[:top] if any(ring[top:]) else ring[:top]),
    )


def _read_charsets(data: bytes, at: int) -> Charsets:
    bits = data[at] | data[at + 1] << 8
    slots = "".join("BBA0"[bits >> 2 * slot & 3] for slot in range(4))
    single = bits >> 12 & 7
    return Charsets(slots, bits >> 8 & 3, single - 1 if single else None)
