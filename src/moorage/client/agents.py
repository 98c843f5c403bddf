"""Operations on agents."""

from msgspec.structs import asdict

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Step, Steps, ask, operation, wait
from moorage.protocol import agents as calls
from moorage.protocol.conversations import AgentWithReply, GetReply
from moorage.protocol.sensed import Agent, AgentState


class AgentOperations:
    @operation
    def prompt(
        self, terminal: TerminalRef, text: str, *, wait: bool = False, timeout: float | None = None
    ) -> Steps[Agent | AgentWithReply]:
        """Return once the turn has started; with `wait`, once it ends or the agent asks something.

        It fails if the turn did not start, and never types into a dialog. With `wait`, the result
        also has the `reply`.
        """
        starting = Step(
            calls.Prompt(terminal_ref(terminal), text),
            timeout=timeout,
            waiting_for="the turn to start",
        )
        agent: Agent = yield starting
        if wait and agent.state == "working":
            # The wait is a separate call, so that a restart repeats the wait and not the prompt.
            ending = calls.WaitAgent(terminal_ref(terminal), calls.TURN_OVER, stalled=True)
            agent = yield starting.then_wait(ending, "the turn to end")
        return (yield from _with_reply(terminal, agent)) if wait else agent

    @operation
    def wait_agent(
        self, terminal: TerminalRef, *states: AgentState, timeout: float | None = None
    ) -> Steps[Agent | AgentWithReply]:
        """Wait until the agent is in one of `states`. The default is `idle` or `waiting`.

        The result also has the `reply` of its turn.
        """
        states = states or ("idle", "waiting")
        what = f"the agent to be {' or '.join(states)}"
        agent = yield from wait(calls.WaitAgent(terminal_ref(terminal), states), what, timeout)
        return (yield from _with_reply(terminal, agent))

    @operation
    def question(self, terminal: TerminalRef) -> Steps[calls.Question | None]:
        """What the agent is asking, if anything."""
        return (yield from ask(calls.GetQuestion(terminal_ref(terminal))))

    @operation
    def answer(
        self, terminal: TerminalRef, answer: str, *, to: calls.Question | str | None = None
    ) -> Steps[None]:
        """Answer with a choice's key, or with text.

        `to` is the question that you read, or its `id`. The call then fails if another is shown.
        """
        since, named = (to.since, to.id or None) if isinstance(to, calls.Question) else (None, to)
        yield from ask(calls.Answer(terminal_ref(terminal), answer, since, named))

    @operation
    def explain(self, terminal: TerminalRef) -> Steps[calls.Explanation]:
        """The evidence for an agent's state."""
        return (yield from ask(calls.Explain(terminal_ref(terminal))))

    @operation
    def live_work(self, terminal: TerminalRef) -> Steps[str | None]:
        """A phrase for the work that a close or a sleep would interrupt, or None."""
        return (yield from ask(calls.LiveWork(terminal_ref(terminal))))


def _with_reply(terminal: TerminalRef, agent: Agent) -> Steps[AgentWithReply]:
    # An agent with no `since` stands for a terminal that has ended, and may have been closed.
    if agent.state != "working" and agent.since:
        asking = GetReply(terminal_ref(terminal), agent.since)
        if reply := (yield from ask(asking, repeatable=True)):
            return AgentWithReply(
                **asdict(agent), reply=reply.text, reply_source=reply.source, reply_cut=reply.cut
            )
    return AgentWithReply(**asdict(agent))
