"""The rows that have a peer and a target, as an SVG bar chart. Pure."""

import statistics
from collections.abc import Sequence
from html import escape

from bench.report import Row, number

WIDTH, BAR_LEFT, BAR_WIDTH, ROW_HEIGHT, TOP = 800, 210, 470, 62, 12
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.measure { font-weight: 600 } .ground { fill: #fff } .ours { fill: #0969da } .peer { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .ground { fill: #0d1117 } .ours { fill: #4493f8 } .peer { fill: #57606a }
}
"""


def chart(rows: Sequence[Row]) -> str:
    drawn = [row for row in rows if row.target and row.theirs and not row.scaling]
    height = 2 * TOP + ROW_HEIGHT * len(drawn)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<title>Moorage beside its peers</title><style>{_STYLE}</style>",
        f'<rect class="ground" width="{WIDTH}" height="{height}"/>',
    ]
    for index, row in enumerate(drawn):
        parts += _pair(row, TOP + ROW_HEIGHT * index)
    return "\n".join([*parts, "</svg>\n"])


def _pair(row: Row, top: int) -> list[str]:
    ours, theirs = statistics.median(row.ours), statistics.median(row.theirs)
    heading = escape(f"{row.measure.replace('`', '')} ({row.better} is better)")
    parts = [f'<text class="measure" x="12" y="{top + 12}">{heading}</text>']
    for y, kind, name, value in (
        (top + 19, "ours", "Moorage", ours),
        (top + 36, "peer", row.peer.replace("`", ""), theirs),
    ):
        width = max(1, round(BAR_WIDTH * value / (max(ours, theirs) or 1)))
        label = escape(f"{number(value)} {row.unit}")
        parts += [
            f'<text x="{BAR_LEFT - 8}" y="{y + 12}" text-anchor="end">{escape(name)}</text>',
            f'<rect class="{kind}" x="{BAR_LEFT}" y="{y}" width="{width}" height="14" rx="2"/>',
            f'<text x="{BAR_LEFT + width + 6}" y="{y + 12}">{label}</text>',
        ]
    return parts
