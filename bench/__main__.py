"""Runs the benchmarks and prints their table."""

import argparse
import importlib
import re
import sys
import time
from collections.abc import Container
from pathlib import Path

import msgspec

from bench.chart import chart
from bench.peers import Missing
from bench.report import Row, table

FOLDER = Path(__file__).parent
RESULTS = FOLDER / "results.json"
PAGE = FOLDER.parent / "docs" / "performance.md"
GROUPS = (
    "throughput",
    "latency",
    "browser",
    "browser_memory",
    "idle",
    "history",
    "agents",
    "conversations",
    "scripting",
    "turns",
    "worktrees",
    "tasks",
    "fleet_view",
    "review",
    "remote",
)
MISSING_STATUS = 3


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group is named {', '.join(sorted(unknown))}")
    if options.quick and options.write:
        parser.error("the figures of a quick run mean nothing, so they are not written")
    if options.write and (lacking := _lacking([*_earlier(), *(options.groups or GROUPS)])):
        parser.error(f"the page would lose {lacking}, which this checkout has not run")
    status = 0
    for group in options.groups or GROUPS:
        began = time.monotonic()
        try:
            rows = importlib.import_module(f"bench.{group}").measure(options.quick)
        except Missing as error:
            print(f"{group} was not run: {error}", file=sys.stderr)
            status = MISSING_STATUS
            continue
        print(f"\n{group} took {time.monotonic() - began:.0f} s\n{table(rows)}", flush=True)
        if not options.quick:  # After each group, so that an interrupted run loses little.
            RESULTS.write_bytes(msgspec.json.encode(_earlier() | {group: rows}))
    if options.write:
        write(_earlier())
    return status


def write(measured: dict[str, list[Row]]) -> None:
    if lacking := _lacking(measured):
        print(f"the page is left as it was, until there are figures of {lacking}", file=sys.stderr)
        return
    rows = [row for group in GROUPS for row in measured[group]]
    between_marks = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end -->)", re.DOTALL)
    PAGE.write_text(between_marks.sub(lambda _: f"\n{table(rows)}\n\n", PAGE.read_text()))
    PAGE.with_suffix(".svg").write_text(chart(rows))


def _earlier() -> dict[str, list[Row]]:
    """Each group's figures from its last run in this checkout."""
    if not RESULTS.exists():
        return {}
    return msgspec.json.decode(RESULTS.read_bytes(), type=dict[str, list[Row]])


def _lacking(groups: Container[str]) -> str:
    return ", ".join(group for group in GROUPS if group not in groups)


sys.exit(main())
