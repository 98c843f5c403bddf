"""The calls with which clients drive agents and ask about them."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.records import Observed
from moorage.protocol.sensed import Agent, AgentState
from moorage.protocol.settings import Section

# The states in which an agent's turn has ended or needs the user.
TURN_OVER: tuple[AgentState, ...] = ("idle", "waiting", "exited")
# The cause of the refusal of an answer whose question is no longer shown.
QUESTION_CHANGED = "question_changed"
# The cause of the refusal of a prompt, of which nothing was typed, because a question is open.
QUESTION_OPEN = "question_open"


class Prompt(Call[Agent], tag="agent.prompt"):
    """Give an agent a prompt, and return once its turn has started.

    It waits for an agent that is starting or working to become idle, and wakes one that Eco put
    to sleep. It fails, having typed nothing, if the agent is asking something. With `wait` it
    returns when the turn ends or the agent asks something; `reason` is then `done`, `error` or
    `interrupted` for an idle agent, and the kind of question for a waiting one.
    """

    terminal: str
    text: str
    wait: bool = False


class SubmitPrompt(Call[Agent], tag="host.prompt"):
    """The host's part of `Prompt`: type the text into the agent, and see its turn start."""

    route: ClassVar[Route] = Route.HOST
    id: str
    text: str


class AwaitStart(Call[None], tag="host.await_start"):
    """Return once a starting agent accepts input, or after `agents.ready_seconds`."""

    route: ClassVar[Route] = Route.HOST
    id: str


class WaitAgent(Call[Agent], tag="agent.wait"):
    """Return once the agent is in one of `states`. Fails if it exits or sleeps first.

    With `stalled`, the wait also ends if the agent stalls: it still reports that it is working, but
    has been silent for `agents.stall_seconds`.
    """

    terminal: str
    states: tuple[AgentState, ...]
    stalled: bool = False


class Choice(Struct, frozen=True, omit_defaults=True):
    """One option of a dialog. `key` is what to give `Answer` to pick it."""

    key: str
    label: str
    detail: str = ""  # Its description, or the rest of a label that takes several rows.
    takes_text: bool = False  # An answer that names no choice is typed into this one.


class Question(Struct, frozen=True, kw_only=True):
    """The dialog that an agent shows. `since` is the time when it appeared."""

    since: float
    text: str
    choices: tuple[Choice, ...] = ()
    # Names this question. It changes with the text and the choices, and when they are asked again.
    id: str = ""
    cut: bool = False  # The terminal may hold more of it. `text` then has a line of `…`.


class GetQuestion(Call[Question | None], tag="agent.question"):
    """What the agent is asking, or null if it is not waiting."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class Answer(Call[None], tag="agent.answer"):
    """Answer with a choice's key, or with text if the question or one of its choices takes text.

    With `question`, the call fails unless the question with that `id` is still shown. With `since`,
    it fails unless the question with that `since` is.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    answer: str
    since: float | None = None
    question: str | None = None


class Evidence(Struct, frozen=True, kw_only=True):
    """What one source says about an agent's state."""

    source: Literal["status", "title", "screen", "process"]
    state: AgentState | None  # Null if this source says nothing.
    detail: str
    # True for the source that determined the state.
    decides: bool = False


class Explanation(Struct, frozen=True, kw_only=True):
    """Why an agent is in its state, and what a wake or Eco would do with its terminal."""

    agent: Agent | None
    profile: str | None = None
    evidence: tuple[Evidence, ...] = ()  # Strongest first.
    session: str | None = None
    wake: str  # What a wake would do.
    live_work: str | None = None
    stays_awake: str | None = None  # Why Eco would not put the terminal to sleep.


class Explain(Call[Explanation], tag="agent.explain"):
    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class LiveWork(Call[str | None], tag="terminal.live_work"):
    """The work that a close or a sleep would interrupt, such as `claude is working`, or null."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class SuspendIdle(Call[Observed], tag="host.suspend_idle"):
    """Put an idle agent to sleep for Eco. Fails with `conflict` if anything would be lost."""

    route: ClassVar[Route] = Route.HOST
    id: str


class AgentSettings(Section, frozen=True):
    """How the states of agents are read, and how prompts are given."""

    name: ClassVar[str] = "agents"
    sent_to_remote_hosts: ClassVar[bool] = True
    settle_seconds: Annotated[
        float, Meta(ge=0, le=60, description="How long an agent must stay idle to end a turn.")
    ] = 0.6
    stall_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=3600,
            description="An agent that reports that it is working, but is silent at its input "
            "box for this long, counts as stalled.",
        ),
    ] = 5
    start_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=60,
            description="A new agent gets its first prompt once it has been quiet at its input box "
            "for this long, or idle for five times as long.",
        ),
    ] = 1
    ready_seconds: Annotated[
        float,
        Meta(ge=0, le=3600, description="How long a prompt waits for an agent in unknown state."),
    ] = 30
    submit_seconds: Annotated[
        float, Meta(ge=1, le=3600, description="How long a prompt's turn may take to start.")
    ] = 10
    help_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=60,
            description="How long the first start of an agent's version waits to learn which "
            "flags it accepts. After that it starts with none added.",
        ),
    ] = 5
    retry_check_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=3600,
            description="How often the screen of a working agent is read for a retry or a limit.",
        ),
    ] = 5


class EcoSettings(Section, frozen=True):
    """Eco puts idle agents to sleep, and wakes each when you open it or a script sends to it."""

    name: ClassVar[str] = "eco"
    sent_to_remote_hosts: ClassVar[bool] = True
    enabled: Annotated[bool, Meta(description="Put idle, unseen agents to sleep.")] = False
    after_minutes: Annotated[
        float,
        Meta(gt=0, le=525_600, description="How long an agent must have been idle and unseen."),
    ] = 30
