"""Turns libghostty-vt's answers about itself into answers about Moorage's views."""

import re

from moorage.screen.colors import Theme

_SUPPORTED_MODES = frozenset(
    b"4 20 ?1 ?6 ?7 ?9 ?12 ?25 ?45 ?47 ?66 ?1000 ?1002 ?1003 ?1004 ?1006 ?1016 ?1047 ?1048 ?1049 "
    b"?2004 ?2026 ?2031".split()
)
# The wheel as arrow keys on the alternate screen, and grapheme clustering.
_PERMANENT_MODES = frozenset({b"?1007", b"?2027"})
_MODE_REPORT = re.compile(rb"\x1b\[(\??[0-9]+);[0-9]\$y")
_REPLACED = {
    b"\x1bP>|libghostty\x1b\\": b"\x1bP>|Moorage\x1b\\",
    # From this version on, vim trusts a terminal with mouse reports for wide windows.
    b"\x1b[>1;0;0c": b"\x1b[>1;277;0c",
}
# Graphics, window visibility, and the terminfo entries for side margins and reverse video.
_UNSUPPORTED = (
    b"\x1b_",
    b"\x1b]",
    b"\x1b[?999;",
    *(
        b"\x1bP1+r" + name.hex().upper().encode() + b"="
        for name in (b"Clmg", b"Cmg", b"Dsmg", b"Enmg", b"flash")
    ),
)


def as_views_would(reply: bytes) -> bytes | None:
    """None when there should be no answer."""
    if (report := _MODE_REPORT.fullmatch(reply)) and report[1] not in _SUPPORTED_MODES:
        return b"\x1b[%b;%d$y" % (report[1], 3 if report[1] in _PERMANENT_MODES else 0)
    return None if reply.startswith(_UNSUPPORTED) else _REPLACED.get(reply, reply)


def color_scheme(theme: Theme) -> bytes:
    return b"\x1b[?997;%dn" % (1 if theme.dark else 2)
