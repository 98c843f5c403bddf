"""Filters for the bytes that pass between an attached program and the outer terminal. Pure.

The host has already answered every query in the output. If the outer terminal answered one too, the
program would get a second reply as input. So only known drawing sequences pass.
"""

import re
from collections.abc import Iterator
from typing import Literal

from moorage.protocol.keyboard import ENCODED_KEY, PASTE, plain_keys

InputEvent = Literal["focus", "blur", "detach"]

# An unfinished control string that grows past this is dropped, as it is in the screen model.
MAX_UNFINISHED_BYTES = 1 << 20

_CSI = rb"\x1b\[(?P<parameters>[0-?]*)(?P<final>[ -/]*[@-~])"
_STRING = rb"\x1b(?P<introducer>[\]P_^X])(?P<body>[^\x07\x18\x1a\x1b]*)"
_SEQUENCE = re.compile(
    rb"(?P<unfinished>(?:\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x18\x1a\x1b]*\x1b?|[ -/]*)|\xc2)\Z)"
    rb"|%b|%b(?P<end>\x07|\x1b\\)?|\x1b(?P<escape>[ -/]*[0-~])|[\x05\x1b]|\xc2[\x80-\x9f]"
    % (_CSI, _STRING)
)
_DRAWING_FINALS = frozenset([bytes([final]) for final in b"@ABCDEFGHIJKLMPSTXZ`abdefghlmrsu"])
_DRAWING_ESCAPES = re.compile(rb"[78=>DEHMNOno|}~]|[()*+].|#8")
_ALLOWED_PRIVATE_CSI = frozenset({b">u", b"<u", b"=u", b">m", b"?J", b"?K", b" q", b'"q', b"!p"})
# The DEC private modes that pass. Those for focus, colour scheme and size reports are left out,
# since the host sends these reports. So is the 132-column mode, since the PTY sets the width.
_ALLOWED_MODES = frozenset(
    b"1 6 7 9 12 25 45 47 66 1000 1002 1003 1006 1007 1047 1048 1049 2004 2026".split()
)
_ALLOWED_OSC = frozenset(b"0 1 2 8 9 777 104 110 111 112 133".split())
# These OSC commands pass only when they set a value. With a `?` they are queries.
_SET_OR_QUERY_OSC = frozenset(b"4 10 11 12 52".split())

_FOCUS: dict[bytes, InputEvent] = {b"\x1b[I": "focus", b"\x1b[O": "blur"}

# Resets every mode that a program may have changed. A full reset (RIS) would be shorter, but many
# terminals clear their history on it.
RESET = (
    b"\x18\x1b[?2026l\x1b]8;;\x1b\\\x1b[m\x1b(B\x1b)B\x0f\x1b>\x1b[0 q\x1b[>4m\x1b[<99u\x1b[4;20l"
    b"\x1b[?1;9;45;1000;1002;1003;1006;2004l\x1b[?7;25h\x1b7\x1b[r\x1b8"
    b"\x1b]104\x1b\\\x1b]110\x1b\\\x1b]111\x1b\\\x1b]112\x1b\\"
)


class OutputFilter:
    """Filters a program's output, which may arrive split at any byte."""

    def __init__(self) -> None:
        self._unfinished = b""
        self._modes: set[bytes] = set()

    def filter(self, data: bytes) -> bytes:
        """The part of `data` to draw. An unfinished sequence is kept for the next call."""
        data, self._unfinished = self._unfinished + data, b""
        return _SEQUENCE.sub(self._filter_sequence, data)

    def reset(self) -> bytes:
        """The bytes that return the outer terminal to its default modes and primary screen."""
        # Leaving a screen or a mode that was never entered would move the cursor.
        entered = [mode for mode in (b"1049", b"1047", b"47", b"6") if mode in self._modes]
        self._unfinished, self._modes = b"", set()
        left = b"".join(b"\x1b[?%bl" % mode for mode in entered)
        return RESET + left + (RESET if left else b"")

    def _filter_sequence(self, found: re.Match[bytes]) -> bytes:
        if unfinished := found["unfinished"]:
            # Replace an oversized string with an open APC, so that its remainder is dropped too.
            self._unfinished = unfinished if len(unfinished) <= MAX_UNFINISHED_BYTES else b"\x1b_"
            return b""
        if found["final"]:
            return self._filter_csi(found[0], found["parameters"], found["final"])
        if found["introducer"] == b"]" and found["end"]:
            number = found["body"].partition(b";")[0]
            sets = number in _SET_OR_QUERY_OSC and b"?" not in found["body"]
            return found[0] if sets or number in _ALLOWED_OSC else b""
        if found["escape"] == b"c":
            return self.reset() + b"\x1b[H\x1b[2J"
        return found[0] if _DRAWING_ESCAPES.fullmatch(found["escape"] or b"") else b""

    def _filter_csi(self, whole: bytes, parameters: bytes, final: bytes) -> bytes:
        prefix = parameters[:1] if parameters[:1] in b"<=>?" else b""
        if prefix != b"?" or final not in (b"h", b"l"):
            return (
                whole
                if prefix + final in _DRAWING_FINALS or prefix + final in _ALLOWED_PRIVATE_CSI
                else b""
            )
        modes = [mode for mode in parameters[1:].split(b";") if mode in _ALLOWED_MODES]
        self._modes = self._modes.union(modes) if final == b"h" else self._modes.difference(modes)
        return b"\x1b[?%b%b" % (b";".join(modes), final) if modes else b""


class LineGuard:
    """Withholds the Enter that would run a line of which a part was lost."""

    def __init__(self) -> None:
        self._mid_line = False
        self._broken = False
        # True from a loss until the next key. The start of the lost line may have arrived.
        self._just_lost = False

    def lost(self) -> None:
        """Note that the latest input did not arrive."""
        self._broken |= self._mid_line
        self._just_lost = True

    def allowed(self, data: bytes) -> bool:
        """Note that `data` is about to be sent. False if it must be withheld."""
        keys = plain_keys(data)
        broken = self._broken or (self._just_lost and keys == b"\r")
        if keys:
            self._just_lost = False
            self._mid_line = not keys.endswith((b"\r", b"\x03", b"\x15"))
            self._broken &= self._mid_line and b"\r" not in keys
        return not (broken and b"\r" in keys)


def control_key(name: str) -> int | None:
    """The byte that a key such as `ctrl-]` sends, or None if `name` is not a control key."""
    found = re.fullmatch(r"(?:ctrl[-+]|\^)([a-z\\\]^_])", name.lower())
    return ord(found[1]) & 0x1F if found else None


def read_input(data: bytes, detach: int) -> Iterator[bytes | InputEvent]:
    """Split input into bytes for the program and events: focus, blur and the `detach` key."""
    key, start = bytes([detach]), 0
    for found in re.finditer(rb"%b|\x1b\[[IO]|%b|%b" % (PASTE, ENCODED_KEY, re.escape(key)), data):
        if found[0] in _FOCUS or plain_keys(found[0]) == key:
            if found.start() > start:
                yield data[start : found.start()]
            start = found.end()
            yield _FOCUS.get(found[0], "detach")
    if start < len(data):
        yield data[start:]
