"""The account that `explain` gives of an agent's state, and of what a wake would do."""

import shlex
from typing import Any

from moorage.agents import arguments
from moorage.host.agents.ending import live_work, stays_awake
from moorage.host.agents.resuming import resumption
from moorage.host.agents.roster import Roster
from moorage.host.agents.tracker import Tracker
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import Evidence, Explain, Explanation
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, terminals: TerminalRegistry, roster: Roster) -> None:
    async def explain(call: Explain, _: Channel) -> Explanation:
        terminal = terminals.require(call.terminal)
        why_awake = await stays_awake(roster, terminal)
        tracker = roster.trackers.get(terminal.id)
        return Explanation(
            agent=terminal.observed.agent,
            profile=tracker.name if tracker and tracker.name in roster.profiles else None,
            evidence=_evidence(tracker) if tracker else (),
            session=terminal.observed.agent_session,
            wake=await _wake(roster, terminal),
            live_work=await live_work(roster, terminal),
            stays_awake=why_awake,
        )

    router.add(Explain, explain)


def _evidence(tracker: Tracker) -> tuple[Evidence, ...]:
    deciding = tracker.machine.finding()
    rows: list[Evidence] = []
    for finding in tracker.machine.findings():
        decides = finding.source == deciding.source
        source: Any = finding.source
        shown = deciding if decides else finding
        rows.append(
            Evidence(source=source, state=shown.state, detail=shown.detail, decides=decides)
        )
    return tuple(rows)


async def _wake(roster: Roster, terminal: Terminal) -> str:
    if found := await resumption(roster, terminal):
        kept, command, obstacle = found
        if obstacle is None:
            return f"runs {shlex.join(arguments.repeated(command, kept.session))}"
        if terminal.launch.argv or command.profile.resume_args:
            return f"asks first: {obstacle}"
    argv = terminal.observed.argv
    return f"asks before it runs {shlex.join(argv)} again" if argv else "starts a shell"
