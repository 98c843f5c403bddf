"""Corrects libghostty-vt's replies to a program's queries.

The library describes its own features, but the user sees a view, which has fewer.
"""

import re

# Modes that views have too. The library's report on any other becomes "not recognized".
_SUPPORTED_MODES = frozenset(
    b"4 20 ?1 ?6 ?7 ?9 ?12 ?25 ?45 ?47 ?66 ?1000 ?1002 ?1003 ?1004 ?1006 ?1016 ?1047 ?1048 ?1049 "
    b"?2004 ?2026 ?2031".split()
)
# Always on: the wheel as arrow keys on the alternate screen, and grapheme clustering.
_PERMANENT_MODES = frozenset({b"?1007", b"?2027"})
# DECRPM, the report on one mode, and two of its values.
_MODE_REPORT = re.compile(rb"\x1b\[(\??[0-9]+);[0-9]\$y")
_NOT_RECOGNIZED, _PERMANENTLY_SET = 0, 3
_REPLACED = {
    b"\x1bP>|libghostty\x1b\\": b"\x1bP>|Moorage\x1b\\",
    # From this version on, vim trusts a terminal with mouse reports for wide windows.
    b"\x1b[>1;0;0c": b"\x1b[>1;277;0c",
}
# Replies that start like this are dropped: graphics, OSC (the interpreter answers those), window
# visibility, and the terminfo entries for side margins and reverse video.
_UNSUPPORTED = (
    b"\x1b_",
    b"\x1b]",
    b"\x1b[?999;",
    *(
        b"\x1bP1+r" + name.hex().upper().encode() + b"="
        for name in (b"Clmg", b"Cmg", b"Dsmg", b"Enmg", b"flash")
    ),
)


def corrected_reply(reply: bytes) -> bytes | None:
    """The reply to send in place of the library's, or None if the program should get none."""
    if (report := _MODE_REPORT.fullmatch(reply)) and report[1] not in _SUPPORTED_MODES:
        value = _PERMANENTLY_SET if report[1] in _PERMANENT_MODES else _NOT_RECOGNIZED
        return b"\x1b[%b;%d$y" % (report[1], value)
    return None if reply.startswith(_UNSUPPORTED) else _REPLACED.get(reply, reply)
