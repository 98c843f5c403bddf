"""The `explain` call: the evidence for an agent's state, and what a wake would do."""

import shlex

from moorage.host.agents.live_work import live_work, why_stays_awake
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.tracker import AgentTracker
from moorage.host.agents.waking import find_resumption
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import Evidence, Explain, Explanation
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, terminals: TerminalRegistry, agents: AgentRegistry) -> None:
    async def explain(call: Explain, _: Channel) -> Explanation:
        terminal = terminals.require(call.terminal)
        why_awake = await why_stays_awake(agents, terminal)
        tracker = agents.trackers.get(terminal.id)
        return Explanation(
            agent=terminal.observed.agent,
            profile=tracker.name if tracker and tracker.name in agents.profiles else None,
            evidence=_evidence(tracker) if tracker else (),
            session=terminal.observed.agent_session,
            wake=await _describe_wake(agents, terminal),
            live_work=await live_work(agents, terminal),
            stays_awake=why_awake,
        )

    router.add(Explain, explain)


def _evidence(tracker: AgentTracker) -> tuple[Evidence, ...]:
    deciding = tracker.machine.deciding_finding()
    rows: list[Evidence] = []
    for finding in tracker.machine.findings():
        decides = finding.source == deciding.source
        shown = deciding if decides else finding
        rows.append(
            Evidence(source=finding.source, state=shown.state, detail=shown.detail, decides=decides)
        )
    return tuple(rows)


async def _describe_wake(agents: AgentRegistry, terminal: Terminal) -> str:
    if resumption := await find_resumption(agents, terminal):
        command = resumption.command
        if resumption.reason_to_ask is None:
            return f"runs {shlex.join(resumption.shown_argv)}"
        if terminal.launch.argv or command.profile.resume_args:
            return f"asks first: {resumption.reason_to_ask}"
    argv = terminal.observed.argv
    return f"asks before it runs {shlex.join(argv)} again" if argv else "starts a shell"
