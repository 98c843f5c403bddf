"""Gives prompts to agents, and waits for an agent to reach a state."""

import asyncio
import contextlib
import re

from moorage.hub.agents.eco import Eco
from moorage.hub.agents.recipients import recipient_in
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.facts import FactHistory
from moorage.protocol.agents import QUESTION_OPEN, TURN_OVER, Prompt, SubmitPrompt, WaitAgent
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.prompt_queue import QueuePrompt
from moorage.protocol.sensed import Agent, AgentState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def without_controls(line: str) -> str:
    """Replace control characters, which would act as keys in the agent's terminal."""
    return _CONTROLS.sub(" ", line)


class AgentPrompts:
    def __init__(self, terminals: TerminalCatalog, facts: FactHistory, eco: Eco) -> None:
        self._terminals = terminals
        self._facts = facts
        self._eco = eco

    def register(self, router: Router) -> None:
        router.add(Prompt, self._serve_prompt, scoped=True)
        router.add(WaitAgent, self._serve_wait, scoped=True)

    async def submit(self, terminal: str, text: str) -> Agent:
        """Give a prompt to a terminal's agent, first waking it if Eco put it to sleep."""
        await self._eco.wake_if_slept_by_eco(terminal)
        return await self._terminals.link(terminal).call(SubmitPrompt(terminal, text))

    async def submit_first(self, terminal: str, text: str) -> Agent:
        """Give a new agent its prompt, once the user has answered what it asks as it starts."""
        while True:
            try:
                return await self.submit(terminal, text)
            except MoorageError as error:
                if error.cause != QUESTION_OPEN:
                    raise
            await _wait_for_state(self._terminals, self._facts, terminal, ("idle",), stalled=False)

    async def enqueue(self, terminal: str, text: str) -> None:
        """Add a prompt to the queue of a terminal's agent, and wake the agent if it sleeps."""
        await self._terminals.link(terminal).call(QueuePrompt(terminal, text))
        authored = self._terminals.authored.get(terminal)
        # Eco wakes its own. If a wake needs the user's consent, the queue shows as paused.
        if authored and authored.state == "sleeping" and authored.slept_by != "eco":
            with contextlib.suppress(MoorageError):
                await self._terminals.wake(terminal)

    def agent_in(self, location: str, worktree: str, prefer: str | None = None) -> str | None:
        """The terminal of the agent that works in a worktree, whether it was launched or typed."""
        halves = (self._terminals.halves(half.id) for half in self._terminals.within(location))
        return recipient_in(halves, worktree, prefer)

    async def submit_to_worktree(
        self, location: str, worktree: str, text: str, *, prefer: str | None = None
    ) -> str:
        """Queue a prompt for a worktree's agent, and return the agent's terminal.

        Control characters become spaces, since the text may quote files, logs or strangers.
        """
        terminal = self.agent_in(location, worktree, prefer)
        if terminal is None:
            raise MoorageError("not_found", f"no agent runs in {worktree}; start one there first")
        await self.enqueue(terminal, "\n".join(map(without_controls, text.splitlines())))
        return terminal

    async def _serve_prompt(self, call: Prompt, channel: Channel) -> Agent:
        terminal = self._terminals.resolve(call.terminal, channel.scope).id
        agent = await self.submit(terminal, call.text)
        if call.wait and agent.state == "working":
            return await _wait_for_state(
                self._terminals, self._facts, terminal, TURN_OVER, stalled=True
            )
        return agent

    async def _serve_wait(self, call: WaitAgent, channel: Channel) -> Agent:
        if not call.states:
            raise MoorageError("invalid", "name a state to wait for")
        terminal = self._terminals.resolve(call.terminal, channel.scope).id
        await self._terminals.link(terminal).ready()
        return await _wait_for_state(
            self._terminals, self._facts, terminal, call.states, stalled=call.stalled
        )


async def _wait_for_state(
    terminals: TerminalCatalog,
    facts: FactHistory,
    terminal: str,
    states: tuple[AgentState, ...],
    *,
    stalled: bool,
) -> Agent:
    """Wait until the agent is in one of `states` or, with `stalled`, until it stalls.

    Raises if that can no longer happen, because the terminal sleeps or its program has ended.
    """
    reached: asyncio.Future[Agent] = asyncio.get_running_loop().create_future()
    name = None  # Of the agent, once it has been seen running.

    def finish_if_wanted(agent: Agent) -> None:
        if not reached.done() and (
            agent.state in states or (stalled and agent.reason == "stalled")
        ):
            reached.set_result(agent)

    def check() -> None:
        nonlocal name
        authored, observed = terminals.authored.get(terminal), terminals.observed.get(terminal)
        running_before = name is not None
        if observed and observed.agent:
            name = observed.agent.name if observed.agent.state != "exited" else name
            finish_if_wanted(observed.agent)
        command = observed and (observed.last_agent_command or observed.argv)
        label = name or (command[0].rpartition("/")[2] if command else "shell")
        if authored is not None and authored.state == "sleeping":
            if authored.slept_by == "eco":
                finish_if_wanted(Agent(name=label, state="idle", since=authored.slept_at or 0))
            fail("the terminal is asleep; wake it first")
        elif authored is None or not (observed and observed.running):
            finish_if_wanted(Agent(name=label, state="exited"))
            fail("the program has ended" if authored else "the terminal was closed")
        elif running_before and observed.agent and observed.agent.state == "exited":
            fail(f"{label} has ended")

    def fail(why: str) -> None:
        if not reached.done():
            reached.set_exception(MoorageError("conflict", why))

    def on_terminal_changed(key: str, *_: object) -> None:
        if key == terminal:
            # Check on the next turn of the loop, when the whole host update has been applied.
            asyncio.get_running_loop().call_soon(check)

    def on_fact(fact: Fact) -> None:
        """A state that began and ended within one host update shows up only as a fact."""
        if fact.terminal == terminal and fact.kind == "agent" and fact.state in states:
            state = states[states.index(fact.state)]
            current = (observed := terminals.observed.get(terminal)) and observed.agent
            from_fact = Agent(name=fact.agent or "", state=state, reason=fact.reason, since=fact.at)
            finish_if_wanted(current if current and current.state == state else from_fact)

    check()
    with (
        terminals.authored.changed.connected(on_terminal_changed),
        terminals.observed.changed.connected(on_terminal_changed),
        facts.added.connected(on_fact),
    ):
        return await reached
