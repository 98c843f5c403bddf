"""The rows of history that decide how a change of width rewraps the screen below them.

A view holds these even when it holds no other history.
"""

from collections.abc import Sequence

from moorage.screen.cells import Row
from moorage.screen.state import State

MAX_LEAD_IN_ROWS = 64


def with_lead_in(rows: Sequence[Row], top: int) -> Sequence[Row]:
    """The rows from `top` down, below as much of their lead-in as a view is sent."""
    return rows[max(_start_of_line_above(rows, top), top - MAX_LEAD_IN_ROWS) :]


def lead_in_length(state: State) -> int:
    """How many rows of history count, if the width changes now."""
    rows, saved = state.primary.rows, state.primary.saved
    top = len(rows) - state.rows
    # The library places a saved cursor by where the line above it ends.
    start = _start_of_line_above if saved and saved.y == 0 < saved.x else _start_of_line
    return top - start(rows, top)


def _start_of_line_above(rows: Sequence[Row], y: int) -> int:
    y = _start_of_line(rows, y)
    with_text = (above for above in reversed(range(y)) if not _is_blank(rows[above]))
    return _start_of_line(rows, next(with_text, y))


def _start_of_line(rows: Sequence[Row], y: int) -> int:
    # Rewrapping drops a blank row that continues a line, and joins the rows on either side.
    while y and ((above := rows[y - 1]).wraps or (above.continues and _is_blank(above))):
        y -= 1
    return y


def _is_blank(row: Row) -> bool:
    return not (row.data or row.prompt or row.wraps)
