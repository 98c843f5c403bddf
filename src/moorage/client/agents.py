"""Operations on agents."""

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Step, Steps, ask, operation, wait
from moorage.protocol import agents as calls
from moorage.protocol.sensed import Agent, AgentState


class AgentOperations:
    @operation
    def prompt(
        self, terminal: TerminalRef, text: str, *, wait: bool = False, timeout: float | None = None
    ) -> Steps[Agent]:
        """Return once the turn has started; with `wait`, once it ends or the agent asks something.

        It fails if the turn did not start, and never types into a dialog.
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
        return agent

    @operation
    def wait_agent(
        self, terminal: TerminalRef, *states: AgentState, timeout: float | None = None
    ) -> Steps[Agent]:
        """Wait until the agent is in one of `states`. The default is `idle` or `waiting`."""
        states = states or ("idle", "waiting")
        what = f"the agent to be {' or '.join(states)}"
        return (yield from wait(calls.WaitAgent(terminal_ref(terminal), states), what, timeout))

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
