"""`moorage usage`: the tokens, cost and limits of agents."""

import sys
import time

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import Styled, print_error, print_json, print_table, print_text
from moorage.client import Client
from moorage.protocol import LOCAL
from moorage.protocol.usage import MAX_DAYS, AgentLimits, UsageGroup

_GROUPINGS = ("agent", "terminal", "task", "project", "day")
_WINDOW_UNITS = (("day", 1440), ("hour", 60), ("minute", 1))


@click.command(
    "usage",
    epilog=examples("moorage usage --days 1", "moorage usage --by task", "moorage usage --json"),
)
@click.option(
    "--by",
    type=click.Choice(_GROUPINGS),
    default="agent",
    show_default=True,
    help="What each row is. JSON has all of these.",
)
@click.option(
    "--days",
    type=click.IntRange(1, MAX_DAYS),
    default=30,
    show_default=True,
    metavar="N",
    help="Today and the days before it.",
)
@json_option
def command(by: str, days: int, as_json: bool) -> None:
    """Show the tokens that agents used on every host, and the cost and limits that they report."""
    with Client() as client:
        usage = client.usage(days)
    for problem in usage.problems:
        print_error(problem)
    if as_json:
        print_json(usage)
        return
    groups, for_people = getattr(usage, f"{by}s"), sys.stdout.isatty()
    if for_people and not groups:
        print_text(f"No use is recorded for any {by} in that time.\n")
        return
    header = [by.upper(), "IN", "CACHED", "OUT", "COST"]
    rows = [_row(group, for_people) for group in groups]
    if by == "terminal":
        header.append("CONTEXT")
        rows = [[*row, _context(group)] for row, group in zip(rows, groups, strict=True)]
    if for_people and len(groups) > 1 and by != "task":
        total = [Styled(cell or "", "bold") for cell in _row(usage.total, for_people)]
        rows.append(total + [""] * (len(header) - len(total)))
    print_table(header, rows)
    if for_people and usage.limits:
        print_text("\n")
        windows = [row for limits in usage.limits for row in _limit_rows(limits)]
        print_table(("LIMIT", "WINDOW", "USED", "RESETS"), windows)


def _row(group: UsageGroup, for_people: bool) -> list[object]:
    counts = (group.input_tokens, group.cached_tokens, group.output_tokens)
    name = _on_host(group.name, group.location)
    if not for_people:
        return [name, *counts, group.cost]
    cost = None if group.cost is None else f"${group.cost:,.2f}{'+' * group.cost_is_partial}"
    return [name, *(f"{count:,}" for count in counts), cost]


def _context(group: UsageGroup) -> str | None:
    if group.context_tokens and group.context_window:
        return f"{group.context_tokens:,} ({group.context_tokens / group.context_window:.0%})"
    return f"{group.context_tokens:,}" if group.context_tokens else None


def _limit_rows(limits: AgentLimits) -> list[tuple[object, ...]]:
    return [
        (
            _on_host(limits.agent, limits.location),
            next(f"{w.minutes // n}-{unit}" for unit, n in _WINDOW_UNITS if w.minutes % n == 0),
            f"{w.used_percent:.0f}%",
            w.resets_at and time.strftime("%a %H:%M", time.localtime(w.resets_at)),
        )
        for w in limits.windows
    ]


def _on_host(name: str, location: str | None) -> str:
    return name if location in (None, LOCAL) else f"{name} on {location}"
