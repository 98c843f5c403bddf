"""The fleet's rows as the cells of a table. Pure."""

from collections.abc import Sequence

from moorage.cli.printing import Styled, shortened
from moorage.client.fleet_rows import FleetGroup, FleetRow
from moorage.protocol import LOCAL

GROUP_TITLES: dict[FleetGroup, str] = {
    "answer": "Needs an answer",
    "review": "To review",
    "working": "Working",
    "waiting": "Waiting",
    "landed": "Landed",
    "other": "Other terminals",
}
HEADER = ("STATE", "TASK", "BRANCH", "DIFF", "CHECK", "PR", "TOKENS", "MEMORY", "AGE", "LAST")
# In a narrow terminal, the columns go in this order until the rest fit.
_DISPENSABLE = ("TOKENS", "AGE", "PR", "BRANCH", "CHECK", "DIFF")
_WIDEST = {"TASK": 40, "BRANCH": 28}
_STATE_STYLES = {"answer": "yellow", "review": "green", "working": "blue"}


def cells_of(row: FleetRow, now: float) -> tuple[object, ...]:
    host = "" if row.location == LOCAL else f"{row.location}:"
    size = f"+{row.insertions} -{row.deletions}" if row.changed_count else ""
    return (
        Styled(row.state, _STATE_STYLES.get(row.group, "dim")),
        row.title,
        host + (row.branch or ""),
        Styled(f"{size} conflict", "red") if row.conflicts else size,
        Styled(row.check or "", {"passing": "green", "failing": "red"}.get(row.check or "")),
        f"#{row.pull_request.number}" if row.pull_request else "",
        _short_count(row.tokens.input + row.tokens.output) if row.tokens else "",
        f"{row.memory_bytes / 1e6:.0f} MB" if row.memory_bytes else "",
        _short_age(now - row.started_at),
        row.detail,
    )


def fitted(rows: Sequence[FleetRow], now: float, room: int) -> tuple[list[str], list[list[object]]]:
    """The header and the cells, without the columns that are empty or that do not fit."""
    columns = {
        title: [shortened(str(cell), _WIDEST[title]) for cell in cells]
        if title in _WIDEST
        else cells
        for title, *cells in zip(HEADER, *(cells_of(row, now) for row in rows), strict=True)
        if any(map(str, cells))
    }

    def width(title: str) -> int:
        widest = max(len(title), *(len(str(cell)) for cell in columns[title]))
        return 2 + (min(widest, 12) if title in ("LAST", *_WIDEST) else widest)

    for title in _DISPENSABLE:
        if sum(map(width, columns)) + room // 5 > room:
            columns.pop(title, None)
    return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]


def _short_count(count: int) -> str:
    if count < 1000:
        return str(count)
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.1f}M"


def _short_age(seconds: float) -> str:
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // size:.0f}{unit}" for unit, size in units if seconds >= size), "now")
