"""Finds a screen's "lead-in": the rows of history that affect how the library rewraps the screen.

They are mostly the start of a long line that ends on the screen. A view holds them even when it
holds no other history, so that after a resize it shows the same as the model.
"""

from collections.abc import Sequence

from moorage.screen.ghostty.cells import Row
from moorage.screen.ghostty.state import ModelState

# A view is sent at most this much. With a longer lead-in, it needs a new snapshot after a resize.
MAX_LEAD_IN_ROWS = 64


def with_lead_in(rows: Sequence[Row], top: int) -> Sequence[Row]:
    """The rows from index `top` on, preceded by their lead-in, up to MAX_LEAD_IN_ROWS of it."""
    return rows[max(_start_of_line_above(rows, top), top - MAX_LEAD_IN_ROWS) :]


def lead_in_length(state: ModelState) -> int:
    """How many rows of history would affect the screen if its width changed now."""
    rows, saved = state.primary.rows, state.primary.saved
    top = len(rows) - state.rows
    # Where the library moves a cursor saved on the top row depends on the line above it too.
    start = _start_of_line_above if saved and saved.y == 0 < saved.x else _start_of_line
    return top - start(rows, top)


def ends_line(row: Row) -> bool:
    # Rewrapping drops a blank row that continues a line, and joins the rows on either side.
    return not (row.wraps or (row.continues and _is_blank(row)))


def _start_of_line_above(rows: Sequence[Row], y: int) -> int:
    """The first row of the nearest line with text above the line that holds row `y`."""
    y = _start_of_line(rows, y)
    with_text = (above for above in reversed(range(y)) if not _is_blank(rows[above]))
    return _start_of_line(rows, next(with_text, y))


def _start_of_line(rows: Sequence[Row], y: int) -> int:
    while y and not ends_line(rows[y - 1]):
        y -= 1
    return y


def _is_blank(row: Row) -> bool:
    return not (row.data or row.prompt or row.wraps)
