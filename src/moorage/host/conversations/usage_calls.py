"""Serves this host's part of `usage`."""

import bisect
import time

from msgspec.structs import asdict

from moorage.agents.conversations.tally import PERIOD_SECONDS, Amount
from moorage.host.conversations.counting import Counter
from moorage.host.conversations.summaries import ConversationSummaries
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.usage import AgentLimits, ConversationUsage, GetHostUsage, HostUsage
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, terminals: TerminalRegistry, summaries: ConversationSummaries) -> None:
    async def usage(call: GetHostUsage, _: Channel) -> HostUsage:
        await summaries.refresh(*filter(_may_be_uncounted, terminals.values()))
        return await summaries.with_counter(lambda counter: _report(counter, call.day_starts))

    router.add(GetHostUsage, usage)


def _may_be_uncounted(terminal: Terminal) -> bool:
    """An ephemeral terminal's counts are lost at a restart, and an earlier release made none."""
    observed = terminal.observed
    uncounted = terminal.lifetime == "ephemeral" or observed.conversation is None
    return bool(observed.last_agent_command) and (terminal.running or uncounted)


def _report(counter: Counter, day_starts: list[float]) -> HostUsage:
    rows: list[ConversationUsage] = []
    limits: dict[str, AgentLimits] = {}
    now = time.time()
    for account in counter.accounts_since(day_starts[0]):
        tally, agent = account.tally, account.owner.agent
        days: dict[int, Amount] = {}
        for period, amount in tally.periods.items():
            if (day := bisect.bisect_right(day_starts, period * PERIOD_SECONDS) - 1) >= 0:
                days[day] = days.get(day, Amount()) + amount
        owner = asdict(account.owner)
        rows += [ConversationUsage(day=day, **owner, **asdict(used)) for day, used in days.items()]
        if tally.limits and (agent not in limits or limits[agent].at < tally.limits_at):
            at = tally.limits_at
            # A window that has reset since says nothing about the present.
            windows = [w for w in tally.limits if (w.resets_at or at + 60 * w.minutes) > now]
            limits[agent] = AgentLimits(agent=agent, at=at, windows=tuple(windows))
    return HostUsage(
        rows=rows,
        limits=[each for each in limits.values() if each.windows],
        problems=[counter.problem] if counter.problem else [],
    )
