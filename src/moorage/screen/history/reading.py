"""Reads sealed segments at the terminal's present width."""

import contextlib
from collections.abc import Iterator

from moorage.screen.ghostty import page_sets, records
from moorage.screen.ghostty.cells import Row
from moorage.screen.ghostty.terminal import GhosttyError, GhosttyTerminal
from moorage.screen.history.segments import SealedHistory, Segment
from moorage.screen.snapshot.paint import paint_rows


def rows_of(sealed: SealedHistory, segment: Segment) -> list[Row]:
    info = segment.info
    if not sealed.widths_since(segment) and (pages := records.split(segment.content.pages())):
        return page_sets.rows_of(pages)[info.skipped_rows :][: info.rows]
    with _rewrapped(sealed, segment) as (terminal, rows):
        pages, _ = records.encode(terminal, None).primary_pages()
    return page_sets.rows_of(pages)[rows.start : rows.stop]


def text_of(sealed: SealedHistory, segment: Segment, *, unwrap: bool) -> str:
    """Each line, or without `unwrap` each row, ends in a line feed."""
    info = segment.info
    if unwrap or (info.lines == info.rows and not sealed.widths_since(segment)):
        return segment.content.text().decode(errors="replace")
    with _rewrapped(sealed, segment) as (terminal, rows):
        top = terminal.history_rows
        text = terminal.text(rows[0] - top, rows[-1] - top, unwrap=False) if rows else ""
    return text + "\n" * (len(rows) - text.count("\n"))


def all_text(sealed: SealedHistory, live: str, *, unwrap: bool) -> Iterator[str]:
    """The segments' text and then `live`. Blank lines at the very end are left out."""
    line_feeds = 0
    for segment in sealed.segments:
        text = text_of(sealed, segment, unwrap=unwrap)
        if trimmed := text.rstrip("\n"):
            yield "\n" * line_feeds + trimmed
            line_feeds = 0
        line_feeds += len(text) - len(trimmed)
    if live:
        yield "\n" * line_feeds + live


def with_older_lines(sealed: SealedHistory, live: str, lines: int, *, unwrap: bool) -> str:
    """`live`, after enough sealed text that there are `lines` whole lines."""
    pieces, missing = [live], lines - live.count("\n")
    for segment in reversed(sealed.segments):
        if missing <= 0:
            break
        text = text_of(sealed, segment, unwrap=unwrap)
        pieces.append(text if pieces[-1] else text.rstrip("\n"))
        missing -= pieces[-1].count("\n")
    return "".join(reversed(pieces))


@contextlib.contextmanager
def _rewrapped(sealed: SealedHistory, segment: Segment) -> Iterator[tuple[GhosttyTerminal, range]]:
    """A temporary terminal, and which rows of its history are the segment's."""
    info, pages = segment.info, records.split(segment.content.pages())
    rows = range(info.skipped_rows, info.skipped_rows + info.rows)
    with contextlib.ExitStack() as stack:
        terminal = None
        with contextlib.suppress(GhosttyError):
            terminal = stack.enter_context(page_sets.as_history(pages, info.cols))
        if terminal is None or not pages:
            # Another release of the library may refuse the pages. If they are lost, there is text.
            terminal = stack.enter_context(contextlib.closing(GhosttyTerminal.new(info.cols, 1)))
            painted = paint_rows(page_sets.rows_of(pages)[rows.start : rows.stop]).encode()
            text = segment.content.text().removesuffix(b"\n").replace(b"\n", b"\r\n")
            terminal.write((painted if pages else text) + b"\r\n")
            rows = range(terminal.history_rows)
        yield terminal, page_sets.rewrap(terminal, rows, sealed.widths_since(segment))
