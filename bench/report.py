"""A benchmark's rows, their targets, and the table that they make. Pure."""

import statistics
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Better = Literal["higher", "lower"]


class Target(Struct, frozen=True):
    """`ratio` is ours over the peer's, `excess` ours less the peer's, and `value` ours alone."""

    of: Literal["ratio", "excess", "value"]
    bound: float


class Row(Struct, frozen=True, kw_only=True):
    """Samples of one measure. A row without a target only informs."""

    measure: str
    unit: str
    ours: Sequence[float]
    peer: str = ""
    theirs: Sequence[float] = ()
    # The peer is Moorage itself, with less to do.
    scaling: bool = False
    better: Better = "lower"
    target: Target | None = None

    @property
    def ratio(self) -> float | None:
        theirs = statistics.median(self.theirs) if self.theirs else 0
        return statistics.median(self.ours) / theirs if theirs else None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        figure = statistics.median(self.ours)
        bound = self.target.bound
        if self.target.of == "ratio":
            bound *= statistics.median(self.theirs)
        elif self.target.of == "excess":
            bound += statistics.median(self.theirs)
        return figure >= bound if self.better == "higher" else figure <= bound


def percentile(samples: Sequence[float], share: float) -> float:
    return sorted(samples)[min(len(samples) - 1, int(len(samples) * share))]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def figure(samples: Sequence[float], unit: str) -> str:
    """The median, and the range of the samples."""
    median = f"{number(statistics.median(samples))} {unit}"
    if min(samples) == max(samples):
        return median
    return f"{median} ({number(min(samples))}–{number(max(samples))})"


def target_text(row: Row) -> str:
    if row.target is None:
        return ""
    sign, bound = "≥" if row.better == "higher" else "≤", number(row.target.bound)
    wanted = {"ratio": f"{bound}×", "excess": f"peer + {bound} {row.unit}"}
    return f"{sign} {wanted.get(row.target.of, f'{bound} {row.unit}')}"


def table(rows: Sequence[Row]) -> str:
    lines = ["| Measure | Moorage | Peer | Ratio | Target | Met |", "| --- " * 6 + "|"]
    for row in rows:
        cells = (
            row.measure,
            figure(row.ours, row.unit),
            f"{row.peer}: {figure(row.theirs, row.unit)}" if row.theirs else "",
            "" if row.ratio is None else f"{number(row.ratio)}×",
            target_text(row),
            {True: "yes", False: "**no**", None: ""}[row.met],
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
