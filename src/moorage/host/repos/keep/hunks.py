"""Takes chosen hunks back out of a file. Pure."""

import io
import re
from collections.abc import Iterable

from moorage.protocol.errors import MoorageError

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")

# A place between lines: how many lines of the old file and of the new file come before it.
Position = tuple[int, int]


def without_hunks(old: bytes, new: bytes, whole_patch: bytes, headers: Iterable[str]) -> bytes:
    """`new` with the lines of each named hunk as they are in `old`.

    `whole_patch` has the whole file as context. A header must start and end on it, so that a
    header from another version of the file is refused.
    """
    old_lines, new_lines = _lines(old), _lines(new)
    positions = _positions(whole_patch)
    spans = {_span(header): header for header in headers}
    result: list[bytes] = []
    done: Position = (0, 0)
    for (start, end), header in sorted(spans.items()):
        if not {start, end} <= positions or start[0] < done[0] or start[1] < done[1]:
            raise _not_a_hunk(header)
        result += new_lines[done[1] : start[1]] + old_lines[start[0] : end[0]]
        done = end
    return b"".join(result + new_lines[done[1] :])


def _lines(content: bytes) -> list[bytes]:
    """Split as git does, at line feeds only."""
    return io.BytesIO(content).readlines()


def _span(header: str) -> tuple[Position, Position]:
    if not (found := _HEADER.match(header.strip())):
        raise _not_a_hunk(header)
    old, old_count, new, new_count = (int(number or 1) for number in found.groups())
    # A range names its first line, but an empty range names the line before it.
    start = old - bool(old_count), new - bool(new_count)
    return start, (start[0] + old_count, start[1] + new_count)


def _positions(whole_patch: bytes) -> set[Position]:
    """The places at which a hunk can start or end: not within a run of changed lines."""
    old = new = 0
    positions = {(0, 0)}
    for line in _lines(whole_patch):
        if line.startswith(b" "):
            positions |= {(old, new), (old + 1, new + 1)}
        old += line.startswith((b" ", b"-"))
        new += line.startswith((b" ", b"+"))
    return positions | {(old, new)}


def _not_a_hunk(header: str) -> MoorageError:
    return MoorageError("invalid", f"{header[:80]!r} is not the header of one of its hunks")
