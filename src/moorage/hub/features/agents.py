"""Prompts for agents, waiting on their states, and the profiles that clients may know of."""

import asyncio

from moorage.agents import profiles
from moorage.hub.core import Hub
from moorage.hub.features.eco import wake_if_eco
from moorage.protocol.agents import TURN_OVER, Prompt, SubmitPrompt, WaitAgent
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.profiles import KNOWN_AGENTS, KnownAgent, ProfileSettings
from moorage.protocol.sensed import Agent, AgentState
from moorage.rpc.channel import Channel


def install(hub: Hub) -> None:
    known = hub.collections.live(KNOWN_AGENTS)

    def list_profiles() -> None:
        in_force = profiles.in_force(hub.settings.current.tables(ProfileSettings))
        for name in known.keys() - in_force.keys():
            known.drop(name)
        for name, each in in_force.items():
            resumable = bool(each.resume_args)
            known.put(name, KnownAgent(resumable=resumable, cache_seconds=each.cache_seconds))

    async def prompt(call: Prompt, channel: Channel) -> Agent:
        authored = hub.terminals.resolve(call.terminal, channel.scope)
        await wake_if_eco(hub, authored)
        agent = await hub.terminals.link(authored.id).call(SubmitPrompt(authored.id, call.text))
        if call.wait and agent.state == "working":
            return await _reached(hub, authored.id, TURN_OVER, stalled=True)
        return agent

    async def wait(call: WaitAgent, channel: Channel) -> Agent:
        if not call.states:
            raise MoorageError("invalid", "name a state to wait for")
        terminal = hub.terminals.resolve(call.terminal, channel.scope).id
        await hub.terminals.link(terminal).ready()
        return await _reached(hub, terminal, call.states, stalled=call.stalled)

    list_profiles()
    hub.settings.changed.connect(list_profiles)
    hub.router.add(Prompt, prompt, scoped=True)
    hub.router.add(WaitAgent, wait, scoped=True)


async def _reached(
    hub: Hub, terminal: str, states: tuple[AgentState, ...], *, stalled: bool
) -> Agent:
    terminals = hub.terminals
    reached: asyncio.Future[Agent] = asyncio.get_running_loop().create_future()
    name = None

    def offer(agent: Agent) -> None:
        if not reached.done() and (
            agent.state in states or (stalled and agent.reason == "stalled")
        ):
            reached.set_result(agent)

    def check() -> None:
        nonlocal name
        authored, seen = terminals.authored.get(terminal), terminals.observed.get(terminal)
        running_before = name is not None
        if seen and seen.agent:
            name = seen.agent.name if seen.agent.state != "exited" else name
            offer(seen.agent)
        command = seen and (seen.last_agent_command or seen.argv)
        called = name or (command[0].rpartition("/")[2] if command else "shell")
        if authored is not None and authored.state == "sleeping":
            if authored.slept_by == "eco":
                offer(Agent(name=called, state="idle", since=authored.slept_at or 0))
            fail("the terminal is asleep; wake it first")
        elif authored is None or not (seen and seen.running):
            offer(Agent(name=called, state="exited"))
            fail("the program has ended" if authored else "the terminal was closed")
        elif running_before and seen.agent and seen.agent.state == "exited":
            fail(f"{called} has ended")

    def fail(why: str) -> None:
        if not reached.done():
            reached.set_exception(MoorageError("conflict", why))

    def changed(key: str, *_: object) -> None:
        if key == terminal:
            # Later, when both halves and the facts that came with them have been taken in.
            asyncio.get_running_loop().call_soon(check)

    def told(fact: Fact) -> None:
        """A state that came and went within one update shows only as a fact."""
        if fact.terminal == terminal and fact.kind == "agent" and fact.state in states:
            state = states[states.index(fact.state)]
            now = (seen := terminals.observed.get(terminal)) and seen.agent
            passed = Agent(name=fact.agent or "", state=state, reason=fact.reason, since=fact.at)
            offer(now if now and now.state == state else passed)

    check()
    with (
        terminals.authored.changed.connected(changed),
        terminals.observed.changed.connected(changed),
        hub.facts.told.connected(told),
    ):
        return await reached
