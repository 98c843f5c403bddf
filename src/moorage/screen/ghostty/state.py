"""Reads the whole state of a terminal from the TERMINAL and SCREEN records of its encoding.

The library has no getters for most of this state. In the layouts below, `x` skips a field that we
do not use.
"""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from moorage.screen.ghostty import records
from moorage.screen.ghostty.cells import (
    NO_LINK,
    STYLE_BYTES,
    Hyperlink,
    Row,
    Style,
    read_link,
    read_page,
    read_style,
)

_TERMINAL_HEADER = struct.Struct(
    "<2H"  # columns, rows
    "8x"  # size in pixels
    "2H"  # top and bottom margins
    "4x"  # left and right margins
    "?"  # whether output goes to the status line
    "H"  # which screen is active
    "2x"  # number of screens
    "I"  # last character printed
    "4x"  # cursor defaults, and how the shell redraws its prompt
    "?"  # xterm's modifyOtherKeys
    "B"  # index into _MOUSE_TRACKING
    "4x"  # other mouse settings, and password input
    "Q"  # one bit for each of _MODE_BITS
    "56x"  # saved and default modes, colours, limits on history
)  # One bit for each column follows, which is set at a tab stop.
_SCREEN_HEADER = struct.Struct(
    "<12x"  # which screen, its pages, its rows of history
    "2H"  # cursor column and row
    "B"  # cursor shape
    "B"  # _CURSOR_* flags
    f"{STYLE_BYTES}s"  # cursor style
    "4x"  # next id for a link that has none
    "H"  # character sets
    "B"  # kind of protection last used
    "B"  # index of the top of the kitty keyboard stack
    "8s"  # that stack
    "2x"  # how clicks in a prompt are handled
    "?"  # whether a saved cursor follows
)  # Then come the saved cursor, if any, and the open link.
_SAVED_CURSOR = struct.Struct(
    "<2H"  # column and row
    f"{STYLE_BYTES}s"  # style
    "B"  # _SAVED_* flags
    "H"  # character sets
)

_CURSOR_PENDING_WRAP, _CURSOR_PROTECTED = 1, 2
_SAVED_PROTECTED, _SAVED_PENDING_WRAP, _SAVED_ORIGIN = 1, 2, 4
# The first byte of a SCREEN or HISTORY record says which screen it belongs to.
_PRIMARY, _ALTERNATE = 0, 1
_NO_CHARACTER = 0xFFFFFFFF
_ISO_PROTECTION = 1
# The hollow block, which `GhosttyTerminal.new` makes the default.
_DEFAULT_SHAPE = 3

# Modes in the order of their bits, spelled as in the sequences that set them.
_MODE_BITS = (  # noqa: SIM905
    "2 4 12 20 ?1 ?3 ?4 ?5 ?6 ?7 ?8 ?9 ?12 ?25 ?40 ?45 ?47 ?66 ?67 ?69 ?1000 ?1002 ?1003 ?1004 "
    "?1005 ?1006 ?1007 ?1015 ?1016 ?1035 ?1036 ?1039 ?1045 ?1047 ?1048 ?1049 ?2004 ?2026 ?2027 "
    "?2031"
).split()
_ORIGIN_MODE = "?6"
_MOUSE_TRACKING = (None, "?9", "?1000", "?1002", "?1003")

# The word of character sets has two bits for each of G0 to G3, then two for the slot in use.
_G0_TO_G3_SHIFTS = (0, 2, 4, 6)
_ACTIVE_SLOT_SHIFT, _TWO_BITS = 8, 0b11
# This field holds 0 for no single shift, and otherwise the slot plus one.
_SINGLE_SHIFT_SHIFT, _SINGLE_SHIFT_MASK = 12, 0b111
# The final byte that designates each of the library's sets: UTF-8, ASCII, British, line drawing.
_CHARSET_FINALS = "BBA0"


class Charsets(NamedTuple):
    # The final byte that designates each of G0 to G3.
    slots: str = "BBBB"
    # The slot in use.
    shifted: int = 0
    # The slot for the next character only.
    single_shift: int | None = None


class CursorState(NamedTuple):
    x: int
    y: int
    # True after printing in the last column: the next character starts a new row.
    pending_wrap: bool
    style: Style
    # Whether new characters are protected from selective erasing.
    protected: bool
    charsets: Charsets
    # Origin mode, in which positions count from the top margin.
    origin: bool


@dataclass(slots=True)
class BufferState:
    """The state of the primary or the alternate screen."""

    cursor: CursorState
    saved: CursorState | None
    # 0 for a bar, 1 for a block, 2 for an underline, or None for the user's own choice.
    shape: int | None
    # The link that new characters become part of.
    link: Hyperlink | None
    # True if protection was last set by SPA (`ESC V`), which guards against every kind of erasing.
    iso_protection: bool
    # The stack of kitty keyboard flags. The last entry is in force.
    keyboard: list[int]
    # As much history as was encoded, and then the rows of the screen.
    rows: list[Row] = field(default_factory=list)


@dataclass(slots=True)
class ModelState:
    """All that the library holds for one terminal."""

    cols: int
    rows: int
    # The first and last rows of the scrolling region, from 0.
    margins: tuple[int, int]
    # The modes that are on, such as "4" and "?25".
    modes: frozenset[str]
    # The mouse tracking mode in force. Several may be on, and the one set last wins.
    mouse: str | None
    modify_other_keys: bool
    status_line: bool
    tab_stops: list[int]
    # The code point that REP (`CSI b`) would repeat, or 0.
    last_character: int
    primary: BufferState
    # None until a program first uses the alternate screen.
    alternate: BufferState | None
    on_alternate: bool
    # The start of the escape sequence that the library is parsing.
    unfinished: bytes

    @property
    def active(self) -> BufferState:
        return self.alternate if self.on_alternate and self.alternate else self.primary


def read_state(encoded: records.EncodedTerminal) -> ModelState:
    payloads = [(tag, bytes(encoded.data[start:end])) for tag, start, end in encoded.records]
    _tag, terminal = payloads[0]
    cols, rows, top, bottom, status_line, active, last, modify_other_keys, mouse, mode_bits = (
        _TERMINAL_HEADER.unpack_from(terminal)
    )
    modes = frozenset(mode for bit, mode in enumerate(_MODE_BITS) if mode_bits >> bit & 1)
    tabs_end = _TERMINAL_HEADER.size + (cols + 7) // 8
    tab_bits = int.from_bytes(terminal[_TERMINAL_HEADER.size : tabs_end], "little")
    buffers: dict[int, BufferState] = {}
    unfinished = b""
    in_history = False
    for tag, payload in payloads:
        if tag == records.SCREEN:
            buffer = buffers[payload[0]] = _read_buffer(payload, origin=_ORIGIN_MODE in modes)
        elif tag == records.HISTORY:
            buffer, in_history = buffers[payload[0]], True
        elif tag == records.PAGE:
            # The pages of a screen come oldest first, and those of history newest first.
            at = 0 if in_history else len(buffer.rows)
            buffer.rows[at:at] = read_page(payload)
        elif tag == records.UNFINISHED:
            unfinished = payload
    return ModelState(
        cols=cols,
        rows=rows,
        margins=(top, bottom),
        modes=modes,
        mouse=_MOUSE_TRACKING[mouse],
        modify_other_keys=modify_other_keys,
        status_line=status_line,
        tab_stops=[x for x in range(cols) if tab_bits >> x & 1],
        last_character=0 if last == _NO_CHARACTER else last,
        primary=buffers[_PRIMARY],
        alternate=buffers.get(_ALTERNATE),
        on_alternate=active == _ALTERNATE,
        unfinished=unfinished,
    )


def _read_buffer(data: bytes, *, origin: bool) -> BufferState:
    x, y, shape, flags, style, charsets, protection, stack_top, stack, has_saved = (
        _SCREEN_HEADER.unpack_from(data)
    )
    link_at = _SCREEN_HEADER.size + (_SAVED_CURSOR.size if has_saved else 0)
    return BufferState(
        cursor=CursorState(
            x=x,
            y=y,
            pending_wrap=bool(flags & _CURSOR_PENDING_WRAP),
            style=read_style(style, 0),
            protected=bool(flags & _CURSOR_PROTECTED),
            charsets=_read_charsets(charsets),
            origin=origin,
        ),
        saved=_read_saved_cursor(data) if has_saved else None,
        shape=None if shape == _DEFAULT_SHAPE else shape,
        link=None if data[link_at] == NO_LINK else read_link(data, link_at)[0],
        iso_protection=protection == _ISO_PROTECTION,
        keyboard=_read_keyboard_stack(stack, stack_top),
    )


def _read_saved_cursor(data: bytes) -> CursorState:
    x, y, style, flags, charsets = _SAVED_CURSOR.unpack_from(data, _SCREEN_HEADER.size)
    return CursorState(
        x=x,
        y=y,
        pending_wrap=bool(flags & _SAVED_PENDING_WRAP),
        style=read_style(style, 0),
        protected=bool(flags & _SAVED_PROTECTED),
        charsets=_read_charsets(charsets),
        origin=bool(flags & _SAVED_ORIGIN),
    )


def _read_keyboard_stack(ring: bytes, top: int) -> list[int]:
    """The stack is a ring. Entries past its top are in use only if it has wrapped around."""
    newer, older = ring[: top + 1], ring[top + 1 :]
    return list(older + newer if any(older) else newer)


def _read_charsets(bits: int) -> Charsets:
    slots = "".join(_CHARSET_FINALS[bits >> shift & _TWO_BITS] for shift in _G0_TO_G3_SHIFTS)
    single = bits >> _SINGLE_SHIFT_SHIFT & _SINGLE_SHIFT_MASK
    return Charsets(slots, bits >> _ACTIVE_SLOT_SHIFT & _TWO_BITS, single - 1 if single else None)
