"""One terminal's queue of prompts: storing it, and delivering each prompt once.

The queue is one of the terminal's blobs, so an ephemeral terminal's stays in memory. Just before a
prompt is typed, a `_Delivery` is put in memory that the keeper holds. From that, the next host can
tell whether the prompt's turn has begun, or whether its text still waits for Enter.
"""

import asyncio
import logging
import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from moorage.agents import queue_policy
from moorage.agents.queue_policy import StoredQueue
from moorage.host.agents import resume_store
from moorage.host.agents.prompt_calls import UNSENT_TEXT, Shown, shown_by, submit, wait_until_ready
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.tracker import AgentTracker
from moorage.host.debouncer import Debouncer
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import AgentSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.prompt_queue import PAUSE_PHRASES, PromptQueue
from moorage.protocol.sensed import QueueSummary
from moorage.rpc.clock import uptime

# No prompt is typed this soon after a key, since the user may be starting one of their own.
TYPING_SECONDS = 1.5
# The longest sleep before a limit's reset is checked again. Timers stop while a laptop sleeps.
CLOCK_CHECK_SECONDS = 60.0

_QUEUE, _DELIVERY = "queue.1", "queue-delivery.1"

log = logging.getLogger(__name__)


class _Delivery(Struct):
    prompt: str
    run: str
    turns: int  # How many turns the agent had begun before.
    before: Shown


def load_queue(terminal: Terminal) -> StoredQueue:
    try:
        return msgspec.json.decode(terminal.blobs.read(_QUEUE), type=StoredQueue)
    except FileNotFoundError:
        pass
    except (OSError, msgspec.MsgspecError) as error:
        log.warning("cannot read the queue of %s: %s", terminal.id, type(error).__name__)
        if isinstance(error, msgspec.MsgspecError):
            terminal.blobs.set_aside(_QUEUE)
    return StoredQueue()


class TerminalQueue:
    def __init__(self, terminal: Terminal, stored: StoredQueue, agents: AgentRegistry) -> None:
        self.terminal = terminal
        self._agents = agents
        self._on_disk = stored
        last = resume_store.recall(terminal, _DELIVERY, _Delivery)
        unfinished = last and stored.prompts and stored.prompts[0].id == last.prompt
        self._delivery = last if unfinished else None
        sending = self._delivery.prompt if self._delivery else None
        self.stored = queue_policy.with_sending(stored, sending)
        self._shown = PromptQueue()
        self._revision = time.time()
        self._has_draft = self._removed = False
        self._deliverer = Debouncer(self._deliver, agents.tasks)

    @property
    def run(self) -> str | None:
        return self.terminal.record.run if self.terminal.running else None

    @property
    def shown(self) -> PromptQueue:
        paused = queue_policy.pause_of(self.stored, self.terminal.observed.agent, time.time())
        draft = self._has_draft and self.stored.prompts
        return PromptQueue(
            prompts=self.stored.prompts, paused=paused or ("draft" if draft else None)
        )

    async def change(self, new: StoredQueue) -> None:
        """Apply a user's change, and return once it is stored. If it cannot be, it is undone."""
        old = self.stored
        self.update(new)
        new = self.stored
        if cause := await self._save():
            if self.stored == new:
                self.update(old)
            raise MoorageError("failed", f"cannot store the queue: {cause}")

    def update(self, new: StoredQueue | None = None) -> None:
        """Bring the queue in line with its agent's state, and publish, store and deliver it."""
        before, queue = self.stored, self.stored if new is None else new
        agent, tracker = self.terminal.observed.agent, self._agents.trackers.get(self.terminal.id)
        if delivery := self._delivery:
            if delivery.run != self.run or (agent and agent.state == "exited"):
                self._delivery, queue = None, queue_policy.with_sending(queue, None)
            elif tracker and tracker.machine.current.turns > delivery.turns:
                self._delivery, queue = None, queue_policy.without(queue, [delivery.prompt])
        self.stored = queue_policy.following(queue, agent, self.run)
        self._has_draft &= agent is not None and agent.state == "idle"
        if (shown := self.shown) != self._shown:
            self._shown, self._revision = shown, max(time.time(), self._revision + 0.001)
        summary = QueueSummary(
            count=len(shown.prompts), paused=shown.paused, changed_at=self._revision
        )
        self.terminal.observe(queue=summary if shown.prompts else None)
        if self.stored != before:
            self._agents.tasks.start(self._save())
        if self.stored.prompts:
            self._deliverer.run_within(0)

    def on_input(self) -> None:
        if self._has_draft:
            self._deliverer.run_within(TYPING_SECONDS)

    def close(self) -> None:
        self._removed = True
        self._deliverer.stop()

    async def _save(self) -> str | None:
        """Returns why the queue could not be stored, if so."""
        # The lock keeps the saves in order, and keeps one from bringing back a deleted folder.
        async with self.terminal.lock:
            queue, blobs = queue_policy.with_sending(self.stored, None), self.terminal.blobs
            if self._removed or queue == self._on_disk:
                return None
            try:
                if queue.prompts:
                    await asyncio.to_thread(blobs.put, _QUEUE, msgspec.json.encode(queue))
                else:
                    await asyncio.to_thread(blobs.delete, _QUEUE)
            except OSError as error:
                return error.strerror or type(error).__name__
            self._on_disk = queue
            return None

    def _may_deliver(self) -> bool:
        queue, agent = self.stored, self.terminal.observed.agent
        idle = agent is not None and agent.state == "idle"
        return bool(queue.prompts) and idle and not queue_policy.pause_of(queue, agent, time.time())

    async def _deliver(self) -> None:
        terminal, agents = self.terminal, self._agents
        if (wait := self.stored.not_before - time.time()) > 0:
            self._deliverer.run_within(min(wait, CLOCK_CHECK_SECONDS))
        if not self._may_deliver():
            return
        settings = agents.preferences.settings.section(AgentSettings)
        async with agents.prompt_locks.setdefault(terminal.id, asyncio.Lock()):
            # The last prompt must be off the stored queue before its `_Delivery` is replaced.
            await self._save()
            try:
                tracker = await wait_until_ready(terminal, agents, settings.ready_seconds)
            except MoorageError as error:
                # After any other refusal, the agent's next change of state brings another try.
                self._set_draft(error.cause == UNSENT_TEXT)
                return
            shown = await shown_by(tracker)
            self._set_draft(False)
            if (wait := tracker.machine.typed_at + TYPING_SECONDS - uptime()) > 0 and (
                tracker.machine.current.typed_since_submit
            ):
                self._deliverer.run_within(wait)
            elif self._may_deliver():
                await self._type_first(tracker, shown, settings.submit_seconds)

    def _set_draft(self, has_draft: bool) -> None:
        if has_draft != self._has_draft:
            self._has_draft = has_draft
            self.update()
            if has_draft:  # The end of the last turn gave no notice, since another was to follow.
                text = f"Its queue is paused, because {PAUSE_PHRASES['draft']}."
                self.terminal.raise_fact("attention", reason="notification", text=text)

    async def _type_first(self, tracker: AgentTracker, shown: Shown, timeout: float) -> None:
        terminal, prompt = self.terminal, self.stored.prompts[0]
        # If the host before this one began the delivery, an unchanged screen shows that it got no
        # further than that.
        earlier, turns = self._delivery, tracker.machine.current.turns
        pasted_on = earlier.before if earlier and earlier.before != shown else None
        self._delivery = _Delivery(prompt.id, terminal.record.run, turns, pasted_on or shown)
        self.update(queue_policy.with_sending(self.stored, prompt.id))
        resume_store.remember(terminal, _DELIVERY, self._delivery)
        try:
            await submit(tracker, prompt.text, timeout, pasted_on)
        except MoorageError as error:
            if self._delivery is None:
                return  # Its turn has begun after all, or the agent has ended.
            self._delivery = None
            terminal.private_blobs.delete(_DELIVERY)
            self.update(replace(queue_policy.with_sending(self.stored, None), paused="failed"))
            text = f"Its queue is paused, because {error.message}"
            terminal.raise_fact("attention", agent=tracker.name, reason="error", text=text)
        else:
            self._delivery = None
            self.update(queue_policy.without(self.stored, [prompt.id]))
