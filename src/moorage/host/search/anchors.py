"""Recognizes a found line again after more output has come. Pure.

New output leaves a line's number alone, and dropping old history only lowers it. So the line is
the last one, at or above its old number, that has the same lines before it.
"""

import zlib
from collections.abc import Sequence

from moorage.protocol.search import MAX_LINE_CHARS, FoundLine, LinePosition

CONTEXT_LINES = 64


def anchor_of(lines: Sequence[str], index: int) -> int:
    context = "\n".join(lines[max(0, index - CONTEXT_LINES) : index + 1])
    return zlib.crc32(context.encode(errors="replace"))


def locate(text: str, found: FoundLine) -> LinePosition | None:
    lines, wanted, old_index = text.split("\n"), found.text.strip(), found.line - 1
    twins = [index for index, line in enumerate(lines) if wanted in line]
    anchored = (
        i for i in reversed(twins) if i <= old_index and anchor_of(lines, i) == found.anchor
    )
    index = next(anchored, None)
    # A full-screen program may have redrawn the lines before it. Then only a unique line is safe.
    if index is None and len(twins) == 1 and twins[0] <= old_index:
        index = twins[0]
    if index is None:
        return None
    above = twins.index(index)
    return LinePosition(
        line=index + 1,
        twins_above=above,
        twins_below=len(twins) - above - 1,
        previous=lines[index - 1].strip()[:MAX_LINE_CHARS] if index else "",
    )
