"""Chooses the rows of history that go into a snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from moorage.screen.ghostty.cells import Row
from moorage.screen.ghostty.lead_in import with_lead_in
from moorage.screen.history.reading import rows_of
from moorage.screen.history.segments import SealedHistory, Segment


class Mark(NamedTuple):
    """Where a segment, or the tail, starts in a window."""

    serial: int
    line: int
    rows_above_screen: int


class Window(NamedTuple):
    rows: Sequence[Row]  # It ends with those of the screen.
    marks: list[Mark]
    has_older: bool
    gap: bool = False  # The history from the last mark on is left out, except for the lead-in.


class _Part(NamedTuple):
    serial: int
    line: int
    rows: Sequence[Row]


def every_row(sealed: SealedHistory, live: Sequence[Row]) -> Iterator[Row]:
    """`live` is the tail and the screen. Only one segment is in memory at a time."""
    for segment in sealed.segments:
        yield from rows_of(sealed, segment)
    yield from live


def newest(sealed: SealedHistory, live: Sequence[Row], height: int, count: int) -> Window:
    """The last `count` rows of history, with their lead-in.

    `live` need not have the whole tail, if it has more of it than that.
    """
    wanted = count + height
    older = _parts(sealed, reversed(sealed.segments), wanted - len(live))
    parts = [*reversed(older), _Part(sealed.next_serial, sealed.next_line, live)]
    rows = [row for part in parts for row in part.rows]
    has_older = len(rows) > wanted or len(older) < len(sealed.segments)
    marks = [mark for mark in _marks(parts, -height) if mark.rows_above_screen <= count]
    return Window(with_lead_in(rows, max(0, len(rows) - wanted)), marks, has_older)


def around(
    sealed: SealedHistory, live: Sequence[Row], height: int, serial: int, count: int
) -> Window:
    """Whole segments: `count` rows or more on each side of the start of the one with this serial.

    If they do not reach the tail, the screen and its lead-in follow them directly.
    """
    segments = sealed.segments
    middle = sum(segment.info.serial < serial for segment in segments)
    above = _parts(sealed, reversed(segments[:middle]), count)
    below = _parts(sealed, segments[middle:], count)
    parts, has_older = [*reversed(above), *below], len(above) < middle
    if middle + len(below) == len(segments):
        parts.append(_Part(sealed.next_serial, sealed.next_line, live))
        return Window([row for p in parts for row in p.rows], _marks(parts, -height), has_older)
    following = segments[middle + len(below)].info
    screen = with_lead_in(live, len(live) - height)
    parts.append(_Part(following.serial, following.first_line, screen))
    rows = [row for part in parts for row in part.rows]
    return Window(rows, _marks(parts, -height), has_older, gap=True)


def _parts(sealed: SealedHistory, segments: Iterable[Segment], count: int) -> list[_Part]:
    """Reads segments until they have `count` rows."""
    parts = []
    for segment in segments:
        if count <= 0:
            break
        parts.append(_Part(segment.info.serial, segment.info.first_line, rows_of(sealed, segment)))
        count -= len(parts[-1].rows)
    return parts


def _marks(parts: Sequence[_Part], rows_above: int) -> list[Mark]:
    marks = []
    for part in reversed(parts):
        rows_above += len(part.rows)
        marks.append(Mark(part.serial, part.line, rows_above))
    return marks[::-1]
