"""Operations on agents."""

from moorage.client.here import Which, named
from moorage.client.steps import Step, Steps, ask, operation, wait
from moorage.protocol import agents as calls
from moorage.protocol.sensed import Agent, AgentState


class AgentOperations:
    @operation
    def prompt(
        self, terminal: Which, text: str, *, wait: bool = False, timeout: float | None = None
    ) -> Steps[Agent]:
        """Return once the turn has started; with `wait`, once it ends or the agent asks something.

        It fails if the turn did not start, and never types into a dialog.
        """
        starting = Step(
            calls.Prompt(named(terminal), text), timeout=timeout, waiting_for="the turn to start"
        )
        agent: Agent = yield starting
        if wait and agent.state == "working":
            # A call of its own, which can be made again after a restart.
            ending = calls.WaitAgent(named(terminal), calls.TURN_OVER, stalled=True)
            agent = yield starting.then_wait(ending, "the turn to end")
        return agent

    @operation
    def wait_agent(
        self, terminal: Which, *states: AgentState, timeout: float | None = None
    ) -> Steps[Agent]:
        """Wait for one of these states. With none: until it is idle or asks something."""
        states = states or ("idle", "waiting")
        what = f"the agent to be {' or '.join(states)}"
        return (yield from wait(calls.WaitAgent(named(terminal), states), what, timeout))

    @operation
    def question(self, terminal: Which) -> Steps[calls.Question | None]:
        """What the agent is asking, if anything."""
        return (yield from ask(calls.GetQuestion(named(terminal))))

    @operation
    def answer(
        self, terminal: Which, answer: str, *, to: calls.Question | None = None
    ) -> Steps[None]:
        """Give a choice's key, or text. With `to`, only if that very question is still open."""
        yield from ask(calls.Answer(named(terminal), answer, to.since if to else None))

    @operation
    def explain(self, terminal: Which) -> Steps[calls.Explanation]:
        """The evidence for an agent's state."""
        return (yield from ask(calls.Explain(named(terminal))))

    @operation
    def live_work(self, terminal: Which) -> Steps[str | None]:
        """What a close or a sleep would cut short, if anything."""
        return (yield from ask(calls.LiveWork(named(terminal))))
