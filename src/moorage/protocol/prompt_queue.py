"""An agent's queue: prompts that wait on its host, and are delivered one for each turn."""

from typing import ClassVar

from msgspec import Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.sensed import QueuePause

MAX_QUEUED_PROMPTS = 50
MAX_QUEUE_BYTES = 1 << 20

# What each pause means, and what ends it. The app has the same words.
PAUSE_PHRASES: dict[QueuePause, str] = {
    "user": "you paused it",
    "question": "the agent is asking something",
    "draft": "there is unsent text in the agent's input box",
    "asleep": "the terminal is asleep",
    "error": "the last turn stopped with an error",
    "interrupted": "the last turn was interrupted",
    "limit": "the agent has reached a limit",
    "ended": "the agent ended or slept before its work was done",
    "failed": "the first prompt may not have arrived, so look at the terminal",
}


class QueuedPrompt(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    at: float
    sending: bool = False  # It is being typed into the agent, and can no longer be changed.


class PromptQueue(Struct, frozen=True, kw_only=True):
    """The prompts in the order of delivery, and why none is being delivered, if so."""

    prompts: tuple[QueuedPrompt, ...] = ()
    paused: QueuePause | None = None


class ShowQueue(Call[PromptQueue], tag="queue.show"):
    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class QueuePrompt(Call[QueuedPrompt], tag="queue.add"):
    """Add a prompt to the end of the queue, and return once it is stored.

    An idle agent gets it at once, and one that Eco put to sleep is woken.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    text: str


class EditQueued(Call[PromptQueue], tag="queue.edit"):
    """Change a prompt's text, or its `position`, which counts from 1.

    `prompt` is its id. The call fails with `conflict` once the prompt has left the queue.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    prompt: str
    text: str | None = None
    position: int | None = None


class RemoveQueued(Call[PromptQueue], tag="queue.remove"):
    """Remove the prompts with these ids. If one has left the queue, none is removed."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    prompts: tuple[str, ...]


class PauseQueue(Call[PromptQueue], tag="queue.pause"):
    """Pause the queue, or let it go on after a pause, an error, an interrupt or a limit."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    paused: bool = True
