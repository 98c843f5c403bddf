"""The calls that show and change agents' queues, and the events that keep the queues moving."""

import asyncio
import time
import uuid

from msgspec.structs import replace

from moorage.agents import queue_policy
from moorage.host.agents.prompt_calls import QUIET_SHELL_SECONDS
from moorage.host.agents.prompt_queue import TerminalQueue, load_queue
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.text_input import check_text
from moorage.host.agents.tracker import RECHECK_SECONDS
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.prompt_queue import (
    EditQueued,
    PauseQueue,
    PromptQueue,
    QueuedPrompt,
    QueuePrompt,
    RemoveQueued,
    ShowQueue,
)
from moorage.protocol.records import Observed
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


class PromptQueues:
    def __init__(self, agents: AgentRegistry, events: TerminalEvents) -> None:
        self._agents = agents
        self._queues: dict[str, TerminalQueue] = {}
        events.changed.connect(self._on_changed)
        events.typed.connect(self._on_input)
        events.removed.connect(self._on_removed)

    def register(self, router: Router) -> None:
        router.add(ShowQueue, self._serve_show)
        router.add(QueuePrompt, self._serve_add)
        router.add(EditQueued, self._serve_edit)
        router.add(RemoveQueued, self._serve_remove)
        router.add(PauseQueue, self._serve_pause)

    def recover(self) -> None:
        """Take up the queues that an earlier host left. Call it once the terminals are back."""
        for terminal in self._agents.terminals.values():
            if (stored := load_queue(terminal)).prompts:
                self._queues[terminal.id] = TerminalQueue(terminal, stored, self._agents)
                self._queues[terminal.id].update()
            else:
                terminal.observe(queue=None)

    def _queue_of(self, terminal_id: str) -> TerminalQueue:
        terminal = self._agents.terminals.require(terminal_id)
        if terminal.id not in self._queues:
            empty = queue_policy.StoredQueue()
            self._queues[terminal.id] = TerminalQueue(terminal, empty, self._agents)
        return self._queues[terminal.id]

    def _on_changed(self, terminal: Terminal, old: Observed) -> None:
        new, queue = terminal.observed, self._queues.get(terminal.id)
        if queue and (old.agent, old.running) != (new.agent, new.running):
            queue.update()

    def _on_input(self, terminal: Terminal, _: bytes) -> None:
        if queue := self._queues.get(terminal.id):
            queue.on_input()

    def _on_removed(self, terminal: Terminal) -> None:
        if queue := self._queues.pop(terminal.id, None):
            queue.close()

    async def _require_agent(self, terminal: Terminal) -> None:
        """An agent that was started a moment ago gets a little time to be recognized."""
        deadline = time.monotonic() + QUIET_SHELL_SECONDS
        while terminal.running and time.monotonic() < deadline:
            if terminal.id in self._agents.trackers or terminal.id in self._agents.starting:
                return
            await asyncio.sleep(RECHECK_SECONDS)
        asleep = not terminal.running and terminal.record.ending not in ("exited", "left")
        if not (asleep and terminal.observed.last_agent_command):
            raise MoorageError("conflict", "no agent runs there, so nothing was queued")

    async def _serve_show(self, call: ShowQueue, _: Channel) -> PromptQueue:
        return self._queue_of(call.terminal).shown

    async def _serve_add(self, call: QueuePrompt, _: Channel) -> QueuedPrompt:
        check_text(call.text)
        await self._require_agent(self._agents.terminals.require(call.terminal))
        queue = self._queue_of(call.terminal)
        old = queue.stored
        if not old.prompts:
            settings = self._agents.preferences.settings.section(LimitSettings)
            old = queue_policy.started(queue.terminal.observed.agent, queue.run, settings)
        prompt = QueuedPrompt(id=f"q{uuid.uuid4().hex[:7]}", text=call.text, at=time.time())
        await queue.change(queue_policy.with_prompts(old, (*old.prompts, prompt)))
        return prompt

    async def _serve_edit(self, call: EditQueued, _: Channel) -> PromptQueue:
        if call.text is not None:
            check_text(call.text)
        queue = self._queue_of(call.terminal)
        await queue.change(queue_policy.edited(queue.stored, call.prompt, call.text, call.position))
        return queue.shown

    async def _serve_remove(self, call: RemoveQueued, _: Channel) -> PromptQueue:
        queue = self._queue_of(call.terminal)
        ids = [queue_policy.changeable(queue.stored, each).id for each in call.prompts]
        await queue.change(queue_policy.without(queue.stored, ids))
        return queue.shown

    async def _serve_pause(self, call: PauseQueue, _: Channel) -> PromptQueue:
        queue = self._queue_of(call.terminal)
        if not call.paused:
            await queue.change(queue_policy.resumed(queue.stored))
        elif queue.stored.prompts:
            await queue.change(replace(queue.stored, paused="user"))
        else:
            raise MoorageError("conflict", "the queue is empty, so there is nothing to pause")
        return queue.shown
