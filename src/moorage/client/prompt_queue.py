"""Operations on an agent's queue of prompts. A prompt is named by its record or its id."""

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Steps, ask, operation
from moorage.protocol import prompt_queue as calls
from moorage.protocol.prompt_queue import PromptQueue, QueuedPrompt


class QueueOperations:
    @operation
    def queue_prompt(self, terminal: TerminalRef, text: str) -> Steps[QueuedPrompt]:
        """Store a prompt and return at once. The agent gets it when its earlier turns are done."""
        return (yield from ask(calls.QueuePrompt(terminal_ref(terminal), text)))

    @operation
    def queue(self, terminal: TerminalRef) -> Steps[PromptQueue]:
        """The prompts that wait for an agent, and why they are paused, if so."""
        return (yield from ask(calls.ShowQueue(terminal_ref(terminal))))

    @operation
    def edit_queued(
        self,
        terminal: TerminalRef,
        prompt: QueuedPrompt | str,
        *,
        text: str | None = None,
        position: int | None = None,
    ) -> Steps[PromptQueue]:
        """Change a queued prompt's text, or its position, which counts from 1."""
        edit = calls.EditQueued(terminal_ref(terminal), _id_of(prompt), text, position)
        return (yield from ask(edit))

    @operation
    def remove_queued(
        self, terminal: TerminalRef, *prompts: QueuedPrompt | str
    ) -> Steps[PromptQueue]:
        """Take prompts out of the queue. It fails, and removes none, if one has been delivered."""
        ids = tuple(map(_id_of, prompts))
        return (yield from ask(calls.RemoveQueued(terminal_ref(terminal), ids)))

    @operation
    def pause_queue(self, terminal: TerminalRef) -> Steps[PromptQueue]:
        """Deliver no more prompts until `resume_queue`."""
        return (yield from ask(calls.PauseQueue(terminal_ref(terminal))))

    @operation
    def resume_queue(self, terminal: TerminalRef) -> Steps[PromptQueue]:
        """Go on after a pause, an error, an interrupt or a limit."""
        return (yield from ask(calls.PauseQueue(terminal_ref(terminal), paused=False)))


def _id_of(prompt: QueuedPrompt | str) -> str:
    return prompt if isinstance(prompt, str) else prompt.id
