"""Sealed history: a list of segments, and the changes of width that they have missed. Pure."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

from msgspec import Struct

# A segment is rewrapped to each of the last so many widths in turn, as a view that held it was.
# Going straight to the last differs only in oddities, such as a wrapped row that is blank.
MAX_WIDTH_CHANGES = 4
# Until a segment is stored, its size counts against the limit as if it compressed this well.
_ASSUMED_COMPRESSION = 8
# More lines than a tail and a screen have, so that the number of an erased line is not used again.
_LINES_SKIPPED_BY_CLEARING = 1_000_000


class HistoryLimits(NamedTuple):
    """At least `lines` rows are kept, unless they would take more than `size` bytes to store."""

    lines: int
    size: int = 1 << 62


class SegmentInfo(Struct, frozen=True, array_like=True):
    """This is stored, so add new fields at the end, with a default."""

    serial: int  # Counts a terminal's segments.
    # The number of its first line. Wrapped rows are one line, so a line keeps its number for good.
    first_line: int
    lines: int  # How many lines end in it.
    cols: int
    skipped_rows: int  # So many rows at the start of its pages are not a part of it.
    rows: int
    open_end: bool  # Its last line is too long for one segment, and goes on in the next.


class Content(Protocol):
    @property
    def stored_bytes(self) -> int: ...
    def pages(self) -> bytes:
        """Its cells, as a page set. Empty if they are lost."""

    def text(self) -> bytes:
        """Its lines in UTF-8, each with its line feed."""


@dataclass(frozen=True, slots=True)
class RawContent:
    page_set: bytes
    lines: bytes

    @property
    def size(self) -> int:
        return len(self.page_set) + len(self.lines)

    @property
    def stored_bytes(self) -> int:
        return self.size // _ASSUMED_COMPRESSION

    def pages(self) -> bytes:
        return self.page_set

    def text(self) -> bytes:
        return self.lines


@dataclass(slots=True, eq=False)
class Segment:
    info: SegmentInfo
    # It starts raw. Whoever stores it puts the stored form here, from any thread.
    content: Content


@dataclass(frozen=True, slots=True)
class SealedHistory:
    """It is immutable, so it can be read on any thread while the terminal goes on."""

    segments: tuple[Segment, ...] = ()
    # The serial and the first line that the next segment will have. The tail starts at that line.
    next_serial: int = 1
    next_line: int = 1
    # `next_serial` at each change of width, and the new width.
    width_changes: tuple[tuple[int, int], ...] = ()

    @property
    def first_line(self) -> int:
        return self.segments[0].info.first_line if self.segments else self.next_line

    @property
    def rows(self) -> int:
        """Each segment's rows are counted at the width that it was sealed at."""
        return sum(segment.info.rows for segment in self.segments)

    def widths_since(self, segment: Segment) -> list[int]:
        return [cols for serial, cols in self.width_changes if serial > segment.info.serial]

    def with_width(self, cols: int) -> Self:
        changes = (*self.width_changes, (self.next_serial, cols))
        return replace(self, width_changes=changes[-MAX_WIDTH_CHANGES:])

    def with_segment(self, segment: Segment) -> Self:
        info = segment.info
        return replace(
            self,
            segments=(*self.segments, segment),
            next_serial=info.serial + 1,
            next_line=info.first_line + info.lines,
        )

    def within(self, limits: HistoryLimits, tail_rows: int = 0) -> Self:
        """Without the oldest segments, as far as the limits allow or require.

        Only sealing counts the tail, so that a screen has the same history after it is loaded.
        """
        rows, size, first = tail_rows, 0, len(self.segments)
        for segment in reversed(self.segments):
            size += segment.content.stored_bytes
            if rows >= limits.lines or size > limits.size:
                break
            rows, first = rows + segment.info.rows, first - 1
        return replace(self, segments=self.segments[first:])

    def cleared(self) -> Self:
        return type(self)((), self.next_serial + 1, self.next_line + _LINES_SKIPPED_BY_CLEARING)
