"""Summing what conversations used, for each agent, terminal, task, project and day. Pure."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from moorage.protocol.conversation_summary import ConversationSummary
from moorage.protocol.spending import Tokens
from moorage.protocol.usage import ConversationUsage, HostUsage, Usage, UsageGroup


class OpenTerminal(NamedTuple):
    name: str | None
    conversation: ConversationSummary | None


class _Row(NamedTuple):
    location: str
    used: ConversationUsage


def summed(
    by_host: Mapping[str, HostUsage], days: Sequence[str], terminals: Mapping[str, OpenTerminal]
) -> Usage:
    """`days` names each day of the rows. `terminals` holds the open ones, by id."""
    rows = [
        _Row(location, used)
        for location, usage in by_host.items()
        for used in usage.rows
        if 0 <= used.day < len(days)
    ]
    rows.sort(key=lambda row: row.used.day)  # The latest row names its group.

    def terminal(row: _Row) -> UsageGroup:
        used = row.used
        name = used.title or used.branch or _base_name(used.project) or used.agent
        group = UsageGroup(name=name, location=row.location, agent=used.agent)
        if (found := terminals.get(used.terminal)) is None:
            return group
        now = found.conversation or ConversationSummary(agent=used.agent)
        return replace(
            group,
            name=found.name or name,
            terminal=used.terminal,
            context_tokens=now.context_tokens,
            context_window=now.context_window,
        )

    def task(row: _Row) -> UsageGroup:
        name = row.used.branch or _base_name(row.used.worktree)
        return UsageGroup(name=name, location=row.location, path=row.used.worktree)

    def project(row: _Row) -> UsageGroup:
        name = _base_name(row.used.project) or "unknown"
        return UsageGroup(name=name, location=row.location, path=row.used.project)

    in_tasks = [row for row in rows if row.used.worktree not in (None, row.used.project)]
    by_day = _groups(rows, lambda r: r.used.day, lambda r: UsageGroup(name=days[r.used.day]))
    return Usage(
        today=days[-1],
        total=_with_sums(UsageGroup(name="total"), rows),
        agents=_groups(rows, lambda r: r.used.agent, lambda r: UsageGroup(name=r.used.agent)),
        terminals=_groups(rows, lambda r: r.used.terminal, terminal),
        tasks=_groups(in_tasks, lambda r: (r.location, r.used.worktree), task),
        projects=_groups(rows, lambda r: (r.location, r.used.project), project),
        days=sorted(by_day, key=lambda group: group.name),
        limits=[
            replace(limits, location=location)
            for location, usage in by_host.items()
            for limits in usage.limits
        ],
        problems=[problem for usage in by_host.values() for problem in usage.problems],
    )


def _groups(
    rows: Sequence[_Row], key: Callable[[_Row], object], describe: Callable[[_Row], UsageGroup]
) -> list[UsageGroup]:
    members: dict[object, list[_Row]] = {}
    for row in rows:
        members.setdefault(key(row), []).append(row)
    groups = (_with_sums(describe(each[-1]), each) for each in members.values())
    return sorted(groups, key=lambda group: (-group.input_tokens - group.output_tokens, group.name))


def _with_sums(group: UsageGroup, rows: Sequence[_Row]) -> UsageGroup:
    tokens = sum((row.used.tokens for row in rows), Tokens())
    costs = [row.used.cost for row in rows if row.used.cost is not None]
    everyone = {(row.used.terminal, row.used.agent) for row in rows}
    with_cost = {(row.used.terminal, row.used.agent) for row in rows if row.used.cost is not None}
    return replace(
        group,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cached_tokens=tokens.cached,
        cost=round(sum(costs), 6) if costs else None,
        cost_is_partial=bool(costs) and with_cost != everyone,
    )


def _base_name(path: str | None) -> str:
    return PurePosixPath(path or "").name
