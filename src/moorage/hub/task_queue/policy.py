"""Decides which queued tasks start now, and why each of the others waits. Pure."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from moorage.protocol.resources import HostResources
from moorage.protocol.runs import Waiting
from moorage.protocol.sensed import Agent

# Set aside this much more than an agent has been seen to take.
MARGIN = 1.1
# A usage limit that names no time of reset holds the queue for this long.
UNKNOWN_LIMIT_SECONDS = 900

ITS_TURN = Waiting("turn", "Starting soon")
PAUSED = Waiting("slot", "The queue is paused: fleet.max_working is 0")


class Need(NamedTuple):
    """The memory that a task is expected to take."""

    size: int
    measured: bool


class Candidate(NamedTuple):
    id: str
    location: str
    need: Need
    held: Waiting | None = None  # Why it cannot start, however much room there is.


class Room(NamedTuple):
    """The memory that new tasks may take on one host."""

    free: int
    why_not: Waiting  # For a task that does not fit.
    # Nothing is at work and the budget is mostly free, so one task may start to be measured.
    may_try: bool = False


class Decision(NamedTuple):
    start: list[str]
    waiting: dict[str, Waiting]
    # For each host, the bytes to free so that the tasks that only wait for memory can start.
    lacking: dict[str, int]


def need_of(peaks: Sequence[int], guess: int) -> Need:
    """Nine in ten of the recent runs took no more than this. One huge build does not count."""
    if not peaks:
        return Need(guess, measured=False)
    return Need(int(sorted(peaks)[round(0.9 * (len(peaks) - 1))] * MARGIN), measured=True)


def is_limited(agent: Agent | None, now: float) -> bool:
    """True if another task of this agent would only be stopped by the same usage limit."""
    if not (agent and agent.limit and agent.limit.kind == "limited"):
        return False
    return now < (agent.limit.until or agent.since + UNKNOWN_LIMIT_SECONDS)


def room_on(
    sample: HostResources, at_work: Sequence[tuple[int, Need]], *, budget: int, eco: bool
) -> Room:
    """`at_work` has each working task's present size and its need, into which it may still grow."""
    growth = sum(max(0, need.size - size) for size, need in at_work)
    spare = sample.available_bytes - sample.reserve_bytes - growth
    used = sum(use.memory_bytes for use in sample.terminals.values())
    advice = "" if eco or at_work else "; close or sleep finished agents, or turn on Eco"
    if sample.short:
        return Room(min(spare, 0), Waiting("memory", f"Memory is short{advice}"))
    if not budget or spare < budget - used - growth:
        return Room(spare, Waiting("memory", f"Waiting until the machine can spare memory{advice}"))
    text = f"Waiting for room in the memory budget of {budget / 1e6:,.0f} MB{advice}"
    return Room(budget - used - growth, Waiting("memory", text), not at_work and used < budget / 2)


def decide(
    queue: Iterable[Candidate], *, working: int, max_working: int, rooms: Mapping[str, Room]
) -> Decision:
    """Go through the queue in order. A small task does not overtake one that waits for memory."""
    decision = Decision([], {}, {})
    free = {location: room.free for location, room in rooms.items()}
    slots = max_working - working
    no_slot = Waiting("slot", f"Waiting for a free slot ({max_working} at work at most)")
    # The tasks that would start if there were memory. No more is freed than they need.
    unfit = 0
    for task in queue:
        place = task.location
        if task.held:
            decision.waiting[task.id] = task.held
        elif slots <= 0:
            decision.waiting[task.id] = no_slot if max_working else PAUSED
        elif (room := rooms.get(place)) is None:
            decision.waiting[task.id] = ITS_TURN
        elif place not in decision.lacking and _fits(task.need, room, free[place]):
            decision.start.append(task.id)
            free[place] -= task.need.size
            slots -= 1
        else:
            decision.waiting[task.id] = room.why_not
            if unfit < slots or place not in decision.lacking:
                unfit += 1
                free[place] -= task.need.size
                decision.lacking[place] = -free[place]
    return decision


def _fits(need: Need, room: Room, free: int) -> bool:
    return need.size <= free or (room.may_try and not need.measured and free == room.free)
