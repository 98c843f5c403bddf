"""Splits a program's output into what libghostty-vt parses and the few sequences handled here.

The library drops some OSC strings that matter to us and acts on others that views do not have, so
it sees only their two ends. The same goes for the control sequences where views differ from it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

# A longer OSC string is ignored. Views have the same bound; it leaves room for a large copy.
MAX_OSC_BYTES = 1024 * 1024
# Private modes that are set through `model.Screen`, or never.
SCREEN_MODES = (47, 1047, 1049)
FIXED_MODES = (40, 69, 1045, 2027, 2033, 2048)

_MAX_PARAMETER_BYTES = 160
_MODE_NUMBERS = b"|".join(b"%d" % mode for mode in SCREEN_MODES + FIXED_MODES)
# This runs over all output, at a sixth of the library's cost, so each branch fails at once on SGR.
_HANDLED = re.compile(
    rb"""\x1b(?: \] | \[ (?=[?!]|2[23][;t]|[0-9]{4}) (?=[0-9;?!]{0,%d}[a-z]) (?:
        \? (?: (?:[0-9]*;)* 0*(?:%b) (?:;[0-9]*)* [hl]
             | [0-9;]* r      # restore saved modes
             | (?:6|996) n )  # report the cursor, or the colour scheme
        | ! p                 # soft reset
        | 2[23] (?:;[0-9;]*)? t  # push or pop the title
        | [0-9]{4,} b         # repeat very often
    ))"""
    % (_MAX_PARAMETER_BYTES, _MODE_NUMBERS),
    re.VERBOSE,
)
_COULD_BE_HANDLED = re.compile(rb"\x1b(?:\[[0-9;?!]{0,%d})?" % _MAX_PARAMETER_BYTES)
_OSC_END = re.compile(rb"[\x07\x18\x1a\x1b]")
_PART_OF_CHARACTER = re.compile(
    rb"(?:[\xc2-\xf4]|(?!\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf])"
    rb"(?:[\xe0-\xf4]|[\xf0-\xf4][\x80-\xbf])[\x80-\xbf])\Z"
)
_CONTROLS = bytes(range(0x20))
_ESC, _BEL = 0x1B, 0x07


class Osc(NamedTuple):
    """The library has seen this string's start, and sees its terminator next."""

    body: bytes
    ended_by_bell: bool


class Control(NamedTuple):
    """A CSI sequence of which the library has seen all but the final byte."""

    parameters: str
    final: str


@dataclass(slots=True)
class Gate:
    # The body so far, while inside an OSC string. One byte over the bound marks it as too long.
    osc: bytearray | None = None
    # The start of what may turn out to be a handled sequence. The library has seen it.
    start: bytes = b""
    # The first bytes of the latest escape sequence, which say what kind it is.
    introducer: bytes = b""
    # An unfinished UTF-8 character. Were the library inside one, it could not be told anything.
    character: bytes = b""

    def split(self, data: bytes) -> Iterator[bytes | Osc | Control]:
        # The library would give DEL a cell.
        data, self.character = self.character + data.replace(b"\x7f", b""), b""
        if data[-1:] >= b"\x80" and (part := _PART_OF_CHARACTER.search(data, len(data) - 3)):
            data, self.character = data[: part.start()], part[0]
        passed = len(self.start)
        data, self.start = self.start + data, b""
        last_escape = data.rfind(_ESC)
        if last_escape >= 0:
            self.introducer = data[last_escape : last_escape + 2]
        search_from = 0
        while True:
            if self.osc is not None:
                end = _OSC_END.search(data, passed)
                stop = end.start() if end else len(data)
                self.osc += data[passed : min(stop, passed + MAX_OSC_BYTES + 1 - len(self.osc))]
                if end is None:
                    return
                body, self.osc = self.osc, None
                if len(body) <= MAX_OSC_BYTES and data[stop] in (_BEL, _ESC):
                    yield Osc(bytes(body).translate(None, _CONTROLS), data[stop] == _BEL)
                search_from = passed = stop
            found = _HANDLED.search(data, search_from) if search_from <= last_escape else None
            if found is None:
                break
            search_from = found.end()
            if found[0] == b"\x1b]":
                yield data[passed:search_from]
                self.osc = bytearray()
            else:
                yield data[passed : search_from - 1]
                yield Control(found[0][2:-1].decode(), chr(found[0][-1]))
            passed = search_from
        if search_from <= last_escape and _COULD_BE_HANDLED.fullmatch(data, last_escape):
            self.start = data[last_escape:]
        if passed < len(data):
            yield data[passed:]

    def withheld(self) -> bytes:
        """What the library has not seen of the unfinished sequence."""
        if self.osc is None:
            return self.character
        # No command starts with a letter, so a view ignores the rest of an overlong string too.
        return bytes(self.osc) + self.character if len(self.osc) <= MAX_OSC_BYTES else b"x"
