"""Splits a program's output into what libghostty-vt parses and the few sequences handled here.

The library drops some OSC strings that matter to us and acts on others that views do not have, so
it sees only their two ends. The same goes for the control sequences where views differ from it.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from moorage.screen.spelling import MAX_PARAMETER_BYTES, spelled_plainly, unfinished_start

# A longer OSC string is ignored. Views have the same bound; it leaves room for a large copy.
MAX_OSC_BYTES = 1024 * 1024
# Private modes that are set through the interpreter, or never.
SCREEN_MODES = (47, 1047, 1049)
FIXED_MODES = (40, 69, 1045, 2027, 2033, 2048)
# After a CSI sequence's parameters: the end of one that sets margins.
MARGINS_END = rb"r(?<=[0-9;]r)"

_MODE_NUMBERS = b"|".join(b"%d" % mode for mode in SCREEN_MODES + FIXED_MODES)
_PARTS = {b"modes": _MODE_NUMBERS, b"most": MAX_PARAMETER_BYTES, b"odd": rb"[^ -~\x18\x1a\x1b]"}
# This runs over all output, so it skips a sequence's parameters once and never goes back, and it
# rules out the commonest final bytes first.
_PATTERN = rb"""\x1b(?: \] | \[ [0-9;]*+ (?![A-IK-Ym]) (?:
    \? (?<=\[\?) (?!25[hl]|2026[hl]) (?=[0-9;]{0,%(most)d}+[hlnrJ])
        (?: (?:[0-9]*+;)*? 0*+(?:%(modes)b) (?:;[0-9;]*+)? [hl]
          | [0-9;]*+ r      # restore saved modes
          | 0*+22;? J
          | 0*+(?:6|996) n  # report the cursor, or the colour scheme
        )
    | !p (?<=\[!p)          # soft reset
    | t                     # push or pop the title, among others
    | b (?: (?<=[0-9]{4}b) | (?<=[0-9]{4};b) )  # repeat very often
    | J (?: (?<=22J) | (?<=22;J) )  # erase into history
    | Z                     # back tab
    %(margins)b
    | [ -?]*+ %(odd)b       # from here on: what may be one of those, spelled oddly
    | \? [0-9;]{%(most)d}
) | [^\[] (?: (?<=%(odd)b) | (?<=[ -/P]) [ -?]*+ %(odd)b | (?<=[X^_]) [^\x1b]*? [\x80-\x9f] ) )"""
_HANDLED, _HANDLED_OR_MARGINS = (
    re.compile(_PATTERN % {**_PARTS, b"margins": margins}, re.VERBOSE)
    for margins in (b"", b"|" + MARGINS_END)
)
# A quicker test for long output, which mostly has only colours: with these bytes deleted and these
# made alike, each sequence that is handled, or may be spelled oddly, starts the same way.
_PARAMETERS = b"[0123456789:;("
_SIGNS = bytes({*b"]tbrJZPX^_", *range(0x40), *range(0x80, 0x100)} - {0x1B})
_TELLING = bytes.maketrans(_SIGNS, b"?" * len(_SIGNS))
_SIGN = re.compile(rb"\x1b\?")
_LONG_BYTES = 512
_PLAIN = re.compile(rb"\x1b(?:\]|\[[ -?]{0,%d}[@-~])" % MAX_PARAMETER_BYTES)
_OSC_END = re.compile(rb"[\x07\x18\x1a\x1b]")
_PART_OF_CHARACTER = re.compile(
    rb"(?:[\xc2-\xf4]|(?!\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf])"
    rb"(?:[\xe0-\xf4]|[\xf0-\xf4][\x80-\xbf])[\x80-\xbf])\Z"
)
_CONTROLS = bytes(range(0x20))
_BEL, _ESC, _DEL = 0x07, 0x1B, 0x7F


class Osc(NamedTuple):
    """The library has seen this string's start, and sees its terminator next."""

    body: bytes
    ended_by_bell: bool


class Control(NamedTuple):
    """A CSI sequence of which the library has seen all but the final byte."""

    parameters: str
    final: str


Piece = bytes | Osc | Control


@dataclass(slots=True)
class Gate:
    # The body so far, while inside an OSC string. One byte over the bound marks it as too long.
    osc: bytearray | None = None
    # The start of an unfinished sequence, which may prove a handled one. The library has seen it.
    start: bytes = b""
    # An unfinished UTF-8 character. Were the library inside one, it could not be told anything.
    character: bytes = b""
    # Margins may be set. Whoever finds that they are not clears this.
    margins: bool = False

    def split(self, data: bytes) -> list[Piece]:
        passed = len(self.start)
        data, last_escape = self._with_whole_ends(data)
        pieces: list[Piece] = []
        at, respelled = 0, False
        long = self.osc is None and last_escape >= _LONG_BYTES
        plain = long and not _SIGN.search(data.translate(_TELLING, _PARAMETERS))
        while not plain:
            if self.osc is not None:
                at = passed = self._take_osc(self.osc, data, passed, pieces)
            handled = _HANDLED if self.margins else _HANDLED_OR_MARGINS
            if at > last_escape or (found := handled.search(data, at)) is None:
                break
            sequence, at = found[0], found.end()
            if not _PLAIN.fullmatch(sequence):
                if not respelled:
                    at, data, respelled = found.start(), spelled_plainly(data, found.start()), True
                    last_escape = data.rfind(_ESC)
            elif sequence == b"\x1b]":
                pieces.append(data[passed:at])
                self.osc, passed = bytearray(), at
            elif sequence.endswith(b"r") and b"?" not in sequence:
                self.margins = True
            else:
                control = Control(sequence[2:-1].decode(), chr(sequence[-1]))
                pieces += (data[passed : at - 1], control)
                passed = at
        if passed < len(data):
            pieces.append(data[passed:])
        return pieces

    def withheld(self) -> bytes:
        """What the library has not seen of the unfinished sequence."""
        if self.osc is None:
            return self.character
        # No command starts with a letter, so a view ignores the rest of an overlong string too.
        return bytes(self.osc) + self.character if len(self.osc) <= MAX_OSC_BYTES else b"x"

    def _with_whole_ends(self, data: bytes) -> tuple[bytes, int]:
        """From where the last read was cut, up to any unfinished character; and its last ESC."""
        if _DEL in data:
            # The library would give it a cell.
            data = data.replace(b"\x7f", b"")
        if self.start or self.character:
            data, self.start, self.character = self.start + self.character + data, b"", b""
        if (last_escape := data.rfind(_ESC)) >= 0 and not _PLAIN.match(data, last_escape):
            data = spelled_plainly(data, last_escape)
            last_escape = data.rfind(_ESC)
            self.start = unfinished_start(data, last_escape)
        if data and data[-1] > _DEL and (part := _PART_OF_CHARACTER.search(data, len(data) - 3)):
            data, self.character = data[: part.start()], part[0]
            # An earlier character that this one breaks off ends now, as it does in a view.
            data += b"\0" if _PART_OF_CHARACTER.search(data, len(data) - 3) else b""
        return data, last_escape

    def _take_osc(self, body: bytearray, data: bytes, start: int, pieces: list[Piece]) -> int:
        """Returns where the string's terminator is, or the end of `data`."""
        end = _OSC_END.search(data, start)
        stop = end.start() if end else len(data)
        body += data[start : min(stop, start + MAX_OSC_BYTES + 1 - len(body))]
        if end:
            self.osc = None
            if len(body) <= MAX_OSC_BYTES and data[stop] in (_BEL, _ESC):
                pieces.append(Osc(bytes(body).translate(None, _CONTROLS), data[stop] == _BEL))
        return stop
