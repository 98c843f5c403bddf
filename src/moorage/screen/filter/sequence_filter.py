"""Splits a program's output into what libghostty-vt parses and the few sequences that we handle.

We take every OSC string, because the library drops some that matter to us and acts on others that
views lack. We also take the CSI sequences on which the library and views differ.

The library still sees the start of each such sequence. That way nothing has to be held back when a
read ends before it is known whether the sequence is one of ours.
"""

import re
from typing import NamedTuple

import msgspec

from moorage.screen import modes
from moorage.screen.filter.respelling import MAX_PARAMETER_BYTES, respell, unfinished_start
from moorage.screen.ghostty.sequence_workarounds import DEL
from moorage.screen.ghostty.wrap_crash_workaround import MARGINS_END

# A longer OSC string is ignored. Views have the same bound. It leaves room for a large clipboard.
MAX_OSC_BYTES = 1024 * 1024

_PARTS = {
    b"modes": b"|".join(b"%d" % mode for mode in modes.ALTERNATE_SCREEN + modes.FIXED),
    b"most": MAX_PARAMETER_BYTES,
    # A byte that is not printable ASCII, and does not cancel a sequence either.
    b"odd": rb"[^ -~\x18\x1a\x1b]",
}
# Matches the start of any OSC string, a full reset, each CSI sequence that the interpreter handles,
# and each sequence that needs respelling. It runs over all output, so it never backtracks over
# parameters, and it rules out the commonest sequences first.
_PATTERN = rb"""\x1b(?: \] | c | \[ [0-9;]*+ (?![A-IK-Ym]) (?:
    \? (?<=\[\?) (?!25[hl]|2026[hl]) (?=[0-9;]{0,%(most)d}+[hlnrJ])
        (?: (?:[0-9]*+;)*? 0*+(?:%(modes)b) (?:;[0-9;]*+)? [hl]  # set or reset one of those modes
          | [0-9;]*+ r      # restore saved modes
          | 0*+(?:22|3);? J  # erase into history, or erase history
          | 0*+(?:6|996) n  # report the cursor, or the colour scheme
        )
    | !p (?<=\[!p)          # soft reset
    | t                     # push or pop the title, among others
    | b (?: (?<=[0-9]{4}b) | (?<=[0-9]{4};b) )  # repeat, with a count of four digits or more
    | J (?: (?<=22J) | (?<=22;J) | (?<=3J) | (?<=3;J) )  # those two again
    | Z                     # back tab
    | g                     # clear tab stops
    %(margins)b
    | [ -?]*+ %(odd)b       # this and all below: sequences that need respelling
    | \? [0-9;]{%(most)d}
) | [^\[] (?: (?<=%(odd)b) | (?<=[ -/P]) [ -?]*+ %(odd)b | (?<=[X^_]) [^\x1b]*? [\x80-\x9f] ) )"""
# The second also finds sequences that set margins. It is used until one has been seen.
_HANDLED, _HANDLED_OR_MARGINS = (
    re.compile(_PATTERN % {**_PARTS, b"margins": margins}, re.VERBOSE)
    for margins in (b"", b"|" + MARGINS_END)
)
# A faster check, since output mostly has no sequences but colours. After deleting
# _PARAMETER_BYTES and turning each of _SUSPECT_BYTES into "?", anything that _PATTERN could match
# starts with `ESC ?`. Each of _MOVING_BYTES becomes "!", to tell whether the output is plain.
_PARAMETER_BYTES = b"[0123456789:;("
_SUSPECT_BYTES = bytes({*b"]tbgrJZPX^_c", *range(0x40), *range(0x80, 0x100)} - {0x1B})
_MOVING_BYTES = bytes({*range(0x40, 0x80)} - {*b"mKAB", *_SUSPECT_BYTES})
_MARK_SUSPECTS = bytes.maketrans(
    _SUSPECT_BYTES + _MOVING_BYTES, b"?" * len(_SUSPECT_BYTES) + b"!" * len(_MOVING_BYTES)
)
_MARKED, _MARKED_SUSPECT = re.compile(rb"\x1b[?!]"), re.compile(rb"\x1b\?")
# The start of an OSC string, a full reset or a whole CSI sequence, in its plain spelling.
_PLAIN = re.compile(rb"\x1b(?:[]c]|\[[ -?]{0,%d}[@-~])" % MAX_PARAMETER_BYTES)
# BEL or ESC ends an OSC string. CAN or SUB cancels it.
_OSC_END = re.compile(rb"[\x07\x18\x1a\x1b]")
# The valid start of a UTF-8 character, at the very end of the data. It has at most three bytes.
_PART_OF_CHARACTER = re.compile(
    rb"(?:[\xc2-\xf4]|(?!\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf])"
    rb"(?:[\xe0-\xf4]|[\xf0-\xf4][\x80-\xbf])[\x80-\xbf])\Z"
)
_CONTROLS = bytes(range(0x20))
_BEL, _ESC = 0x07, 0x1B


class Osc(NamedTuple):
    """An OSC string's body. The library gets the `ESC ]` before it and the terminator after."""

    body: bytes
    ended_by_bell: bool


class Csi(NamedTuple):
    """A CSI sequence for the interpreter. The library gets all of it but the final byte."""

    parameters: str
    final: str


class FullReset:
    """Follows `ESC c`, which the library gets whole."""


Piece = bytes | Osc | Csi | FullReset


class SequenceFilter(msgspec.Struct):
    """Holds what one read leaves unfinished for the next. It is stored with a saved screen."""

    # The body so far, while inside an OSC string. One byte over the bound marks it as too long.
    osc_body: bytearray | None = msgspec.field(default=None, name="osc")
    # The start of an unfinished sequence. The library has seen it already. It is scanned again with
    # the next read, because it may turn out to be one that we handle.
    unfinished_start: bytes = msgspec.field(default=b"", name="start")
    # The start of a UTF-8 character. It is held back, because any sequence that we wrote to the
    # library between two reads would break the character.
    unfinished_character: bytes = msgspec.field(default=b"", name="character")
    # True if scroll margins may be active. The interpreter resets it when it finds none.
    may_have_margins: bool = msgspec.field(default=False, name="margins")

    def split(self, data: bytes) -> tuple[list[Piece], bool]:
        """Split one read into bytes for the library and sequences for the interpreter, in order.

        Also returns True if it is plain: no sequence in it scrolls, or moves the cursor sideways.
        """
        # `data[:passed]` has been dealt with, and `data[:at]` has been searched.
        passed = len(self.unfinished_start)
        data, last_escape = self._join_and_trim(data)
        pieces: list[Piece] = []
        at, respelled = 0, False
        plain = skip = self.osc_body is None
        if skip and last_escape >= 0:
            marked = data.translate(_MARK_SUSPECTS, _PARAMETER_BYTES)
            if first := _MARKED.search(marked):
                plain, skip = False, not _MARKED_SUSPECT.search(marked, first.start())
        while not skip:
            if self.osc_body is not None:
                at = passed = self._take_osc(self.osc_body, data, passed, pieces)
            handled = _HANDLED if self.may_have_margins else _HANDLED_OR_MARGINS
            if at > last_escape or (found := handled.search(data, at)) is None:
                break
            sequence, at = found[0], found.end()
            if not _PLAIN.fullmatch(sequence):
                # Respell the rest of the read, once, and search again from the same place.
                if not respelled:
                    at, data, respelled = found.start(), respell(data, found.start()), True
                    last_escape = data.rfind(_ESC)
            elif sequence == b"\x1b]":
                pieces.append(data[passed:at])
                self.osc_body, passed = bytearray(), at
            elif sequence == b"\x1bc":
                pieces += (data[passed:at], FullReset())
                passed = at
            elif sequence.endswith(b"r") and b"?" not in sequence:
                self.may_have_margins = True
            else:
                csi = Csi(sequence[2:-1].decode(), chr(sequence[-1]))
                pieces += (data[passed : at - 1], csi)
                passed = at
        if passed < len(data):
            pieces.append(data[passed:])
        return pieces, plain

    def withheld(self) -> bytes:
        """The end of the output that the library has not seen. A snapshot must end with it."""
        if self.osc_body is None:
            return self.unfinished_character
        if len(self.osc_body) > MAX_OSC_BYTES:
            # No OSC command starts with a letter, so this makes a view ignore the string too.
            return b"x"
        return bytes(self.osc_body) + self.unfinished_character

    def _join_and_trim(self, data: bytes) -> tuple[bytes, int]:
        """Prepend what the last read left unfinished, and note what this one leaves.

        Returns the data without any unfinished character, and the offset of its last ESC, or -1.
        """
        if DEL in data:
            data = data.replace(b"\x7f", b"")
        if self.unfinished_start or self.unfinished_character:
            data = self.unfinished_start + self.unfinished_character + data
            self.unfinished_start = self.unfinished_character = b""
        if (last_escape := data.rfind(_ESC)) >= 0 and not _PLAIN.match(data, last_escape):
            data = respell(data, last_escape)
            last_escape = data.rfind(_ESC)
            self.unfinished_start = unfinished_start(data, last_escape)
        if data and data[-1] > DEL and (part := _PART_OF_CHARACTER.search(data, len(data) - 3)):
            data, self.unfinished_character = data[: part.start()], part[0]
            # If the held-back bytes interrupt an earlier character, a view shows that one as
            # malformed now. NUL makes the library do the same.
            data += b"\0" if _PART_OF_CHARACTER.search(data, len(data) - 3) else b""
        return data, last_escape

    def _take_osc(self, body: bytearray, data: bytes, start: int, pieces: list[Piece]) -> int:
        """Add to the string's body. Returns the offset of its terminator, or the end of `data`."""
        end = _OSC_END.search(data, start)
        stop = end.start() if end else len(data)
        body += data[start : min(stop, start + MAX_OSC_BYTES + 1 - len(body))]
        if end:
            self.osc_body = None
            if len(body) <= MAX_OSC_BYTES and data[stop] in (_BEL, _ESC):
                pieces.append(Osc(bytes(body).translate(None, _CONTROLS), data[stop] == _BEL))
        return stop
