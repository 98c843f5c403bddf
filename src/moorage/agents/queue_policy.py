"""The rules of an agent's queue of prompts: its edits, its bounds and its pauses. Pure."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from moorage.protocol.errors import MoorageError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.prompt_queue import MAX_QUEUE_BYTES, MAX_QUEUED_PROMPTS, QueuedPrompt
from moorage.protocol.sensed import Agent, QueuePause

# These pauses end when a later turn finishes well. The user must end the other stored ones.
_ENDED_BY_A_TURN = (None, "error", "interrupted", "limit")


class StoredQueue(Struct, frozen=True, kw_only=True):
    prompts: tuple[QueuedPrompt, ...] = ()
    paused: QueuePause | None = None
    # The terminal's run in which the prompts wait. None while nothing runs in it.
    run: str | None = None
    # The `since` of the last state of the agent that has been taken into account.
    seen: float | None = None
    # The first prompt waits for the reset of a limit that was reached before it was added.
    not_before: float = 0


def started(agent: Agent | None, run: str | None, settings: LimitSettings) -> StoredQueue:
    """A queue with no prompt yet. Of the ends of earlier turns, only a limit holds it back."""
    limit = agent.limit if agent and agent.state == "idle" else None
    queue = StoredQueue(run=run, seen=agent.since if agent else None)
    if limit is None or limit.until is None:
        return queue
    if limit.continues or settings.continue_at_reset:
        return replace(queue, paused="limit")  # The turn that was cut short comes first.
    return replace(queue, not_before=limit.until + settings.continue_gap_seconds)


def with_prompts(queue: StoredQueue, prompts: Collection[QueuedPrompt]) -> StoredQueue:
    if len(prompts) > MAX_QUEUED_PROMPTS:
        raise MoorageError("limit", f"the queue is full at {MAX_QUEUED_PROMPTS} prompts")
    if sum(len(prompt.text.encode()) for prompt in prompts) > MAX_QUEUE_BYTES:
        raise MoorageError("limit", f"the queue is full at {MAX_QUEUE_BYTES:,} bytes")
    return replace(queue, prompts=tuple(prompts)) if prompts else StoredQueue()


def without(queue: StoredQueue, ids: Collection[str]) -> StoredQueue:
    return with_prompts(queue, [prompt for prompt in queue.prompts if prompt.id not in ids])


def changeable(queue: StoredQueue, prompt_id: str) -> QueuedPrompt:
    found = next((prompt for prompt in queue.prompts if prompt.id == prompt_id), None)
    if found is None:
        raise MoorageError("conflict", "that prompt has been delivered or removed already")
    if found.sending:
        raise MoorageError("conflict", "that prompt is being delivered")
    return found


def edited(
    queue: StoredQueue, prompt_id: str, text: str | None, position: int | None
) -> StoredQueue:
    old, prompts = changeable(queue, prompt_id), list(queue.prompts)
    if position is not None and not 1 <= position <= len(prompts):
        raise MoorageError("invalid", f"give a position from 1 to {len(prompts)}")
    index = prompts.index(old) if position is None else max(position - 1, prompts[0].sending)
    prompts.remove(old)
    prompts.insert(index, old if text is None else replace(old, text=text))
    return with_prompts(queue, prompts)


def with_sending(queue: StoredQueue, prompt_id: str | None) -> StoredQueue:
    """Mark that prompt, and no other, as being delivered."""
    prompts = (replace(prompt, sending=prompt.id == prompt_id) for prompt in queue.prompts)
    return replace(queue, prompts=tuple(prompts))


def resumed(queue: StoredQueue) -> StoredQueue:
    return replace(queue, paused=None, not_before=0)


def following(queue: StoredQueue, agent: Agent | None, run: str | None) -> StoredQueue:
    """The queue, paused or not, now that its agent is in this state."""
    if not queue.prompts:
        return queue
    paused = queue.paused
    if queue.run not in (None, run):
        paused = "ended"
    elif agent and agent.since != queue.seen and paused in _ENDED_BY_A_TURN:
        paused = _pause_after(agent, paused)
    elif agent and agent.limit and paused == "error":
        paused = "limit"  # The screen may name the limit a moment after the turn has ended.
    not_before = 0 if agent and agent.state == "working" else queue.not_before
    seen = agent.since if agent else queue.seen
    return replace(queue, paused=paused, run=run, seen=seen, not_before=not_before)


def _pause_after(agent: Agent, paused: QueuePause | None) -> QueuePause | None:
    match agent.state, agent.reason:
        case "exited", _:
            return "ended"
        case "idle", _ if agent.limit:
            return "limit"
        case ("idle", "error") | ("unknown", "stalled"):
            return "error"
        case "idle", "interrupted":
            return "interrupted"
        case "idle", "done":
            return None
    return paused


def pause_of(queue: StoredQueue, agent: Agent | None, now: float) -> QueuePause | None:
    """Why the queue waits for something other than the end of a turn."""
    if not queue.prompts:
        return None
    if queue.paused:
        return queue.paused
    if queue.run is None:
        return "asleep"
    if agent and agent.state == "waiting":
        return "limit" if agent.limit else "question"
    return "limit" if now < queue.not_before else None
