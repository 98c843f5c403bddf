"""Streams changes of terminals, new facts and warnings to the hub, in batches."""

import asyncio
import contextlib
from pathlib import Path

from moorage.host.fact_log import FactLog
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.facts import CHATTY_KINDS, Fact
from moorage.protocol.hosts import HostedTerminal, HostUpdate, Mirror
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

# Frequent changes, such as a spinner in a title, are sent at most this often.
CHATTY_SECONDS = 0.5
# Other changes wait only this long, so that those with one cause share an update.
URGENT_SECONDS = 0.005
FACTS_PER_UPDATE = 500


def register(
    router: Router,
    terminals: TerminalRegistry,
    events: TerminalEvents,
    facts: FactLog,
    warnings: Warnings,
    answering: Signal[[]],
) -> None:
    async def mirror(call: Mirror, channel: Channel) -> None:
        stream = _UpdateStream(terminals, facts, warnings, channel)
        stream.send_all(call.after if call.epoch == facts.epoch else 0)
        with contextlib.ExitStack() as connected:
            for subscription in (
                events.changed.connected(lambda terminal, _: stream.mark_changed(terminal)),
                events.started.connected(stream.mark_changed_urgently),
                events.ended.connected(stream.mark_changed_urgently),
                events.removed.connected(stream.mark_changed_urgently),
                facts.raised.connected(stream.add_fact),
                warnings.changed.connected(stream.schedule),
                answering.connected(stream.flush),
            ):
                connected.enter_context(subscription)
            await channel.result()

    router.add(Mirror, mirror)


def _hosted(terminal: Terminal) -> HostedTerminal:
    ending = None if terminal.observed.running else terminal.record.ending
    return HostedTerminal(terminal.observed, terminal.lifetime, ending)


class _UpdateStream:
    def __init__(
        self, terminals: TerminalRegistry, facts: FactLog, warnings: Warnings, channel: Channel
    ) -> None:
        self._terminals = terminals
        self._fact_log = facts
        self._warnings = warnings
        self._channel = channel
        self._loop = asyncio.get_running_loop()
        self._changed: set[str] = set()
        self._facts: list[Fact] = []
        self._timer: asyncio.TimerHandle | None = None
        self._due = self._sent_at = 0.0

    def send_all(self, after: int) -> None:
        terminals = [_hosted(terminal) for terminal in self._terminals.values()]
        self._facts = self._fact_log.since(after)
        self._send(terminals, [], home=str(Path.home()))

    def mark_changed(self, terminal: Terminal) -> None:
        if terminal.id in self._terminals:
            self._changed.add(terminal.id)
            self.schedule()

    def mark_changed_urgently(self, terminal: Terminal) -> None:
        self._changed.add(terminal.id)
        self.schedule(urgent=True)

    def add_fact(self, fact: Fact) -> None:
        self._facts.append(fact)
        self.schedule(urgent=fact.kind not in CHATTY_KINDS)

    def schedule(self, urgent: bool = False) -> None:
        if self._timer is not None and not urgent:
            return
        now = self._loop.time()
        due = max(now + URGENT_SECONDS, 0 if urgent else self._sent_at + CHATTY_SECONDS)
        if self._timer is None or due < self._due:
            if self._timer is not None:
                self._timer.cancel()
            self._due, self._timer = due, self._loop.call_later(due - now, self.flush)

    def flush(self) -> None:
        if self._timer is None:
            return
        self._timer.cancel()
        self._timer, self._sent_at = None, self._loop.time()
        terminals, changed, self._changed = self._terminals, self._changed, set()
        present = [_hosted(terminals[key]) for key in changed if key in terminals]
        self._send(present, [key for key in changed if key not in terminals])

    def _send(
        self, terminals: list[HostedTerminal], removed: list[str], home: str | None = None
    ) -> None:
        facts, self._facts = self._facts, []
        epoch = self._fact_log.epoch
        self._channel.emit(
            HostUpdate(
                epoch=epoch,
                home=home,
                terminals=terminals,
                removed=removed,
                facts=facts[:FACTS_PER_UPDATE],
                warnings=self._warnings.all(),
            )
        )
        for start in range(FACTS_PER_UPDATE, len(facts), FACTS_PER_UPDATE):
            self._channel.emit(HostUpdate(epoch=epoch, facts=facts[start:][:FACTS_PER_UPDATE]))
