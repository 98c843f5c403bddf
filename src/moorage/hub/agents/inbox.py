"""The inbox: turns facts into notices, and alerts the user to each notice once.

Which fact gives which notice is decided in `moorage.agents.inbox`.
"""

import contextlib
import time
from collections import deque
from collections.abc import Awaitable

from msgspec.structs import replace

from moorage.agents import inbox
from moorage.hub.agents.notice_command import NoticeCommand
from moorage.hub.agents.notice_replies import NoticeReplies
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.facts import FactHistory
from moorage.hub.terminals.presence import Presences
from moorage.protocol.agents import GetQuestion
from moorage.protocol.attention import (
    NOTICES,
    AttentionSettings,
    ListNotices,
    MarkRead,
    Notice,
    Presence,
    WatchNotices,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.frames import Kind
from moorage.protocol.privacy import redacted
from moorage.protocol.records import OUT_OF_MEMORY, Authored
from moorage.rpc.channel import Channel, decode
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

# A page that connects within this time still gets the notices that no page received. After a
# restart a hidden tab can take this long, because the browser slows its timers.
PAGE_RECONNECT_SECONDS = 90.0
MAX_UNDELIVERED = 50


class NoticeInbox:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        terminals: TerminalCatalog,
        facts: FactHistory,
        presences: Presences,
        command: NoticeCommand,
        tasks: Tasks,
    ) -> None:
        self._collections = collections
        self._settings = settings
        self._terminals = terminals
        self._presences = presences
        self._command = command
        self._tasks = tasks
        self.alerted: Signal[[Notice]] = Signal()  # Emits each notice once, when it is complete.
        self._notices = collections.stored(NOTICES, self._for_disk)
        # The clients that alert the user to new notices.
        self._pages: set[Channel] = set()
        # Notices that came while no page was open, each with the time at which it came.
        self._undelivered: deque[tuple[float, Notice]] = deque(maxlen=MAX_UNDELIVERED)
        for notice in list(self._notices.values()):
            if notice.terminal not in terminals.authored:
                self._notices.drop(notice.id)
        self._replies = NoticeReplies(self._notices, settings, terminals, tasks)
        facts.added.connect(self._on_fact)
        terminals.authored.changed.connect(self._on_authored_changed)
        presences.looked_at.connect(self._mark_read)

    def register(self, router: Router) -> None:
        router.add(MarkRead, self._serve_mark_read, scoped=True)
        router.add(ListNotices, self._serve_list, scoped=True)
        router.add(WatchNotices, self._serve_attend, scoped=True)

    def post(self, notice: Notice, *, always: bool = False) -> bool:
        """Add a notice that comes from no fact. False if its terminal is muted or is looked at."""
        authored = self._terminals.authored.get(notice.terminal)
        heeded = authored and not (authored.muted or self._presences.is_looked_at(authored.id))
        if heeded or (authored and always):
            self._add(notice)
        return notice.id in self._notices

    def amend(self, notice: Notice) -> None:
        """Replace a notice, if it is still in the inbox, without alerting the user again."""
        if notice.id in self._notices:
            self._notices.put(notice.id, notice)

    def withdraw(self, notice_id: str) -> None:
        self._notices.drop(notice_id)

    def _on_fact(self, fact: Fact) -> None:
        if fact.kind not in ("agent", "attention", "bell", "notification", "exit"):
            return
        terminal = fact.terminal
        for old in inbox.outdated_by(fact, self._notices_of(terminal)):
            self._notices.drop(old.id)
        authored = self._terminals.authored[terminal]
        observed = self._terminals.observed.get(terminal)
        has_agent = bool(observed and observed.agent and observed.agent.state != "exited")
        goes_on = bool(observed and observed.queue and not observed.queue.paused)
        notice = inbox.notice_for(fact, has_agent=has_agent, goes_on=goes_on)
        settings = self._settings.current.section(AttentionSettings)
        if notice is None or authored.muted or (notice.kind == "bell" and not settings.bells):
            return
        if notice.kind == "exit" and observed and observed.out_of_memory:
            notice = replace(notice, text=OUT_OF_MEMORY)
        if inbox.is_about_limit(notice, observed.agent if observed else None):
            return
        if authored.state == "sleeping" and notice.kind in ("question", "exit"):
            return
        if self._presences.is_looked_at(terminal):
            if notice.kind == "question":  # The user may leave without answering.
                self._notices.put(notice.id, replace(notice, read=True))
            return
        self._add(notice)

    def _add(self, notice: Notice) -> None:
        if (displaced := inbox.admit(notice, self._notices_of(notice.terminal))) is None:
            return
        for old in displaced:
            self._notices.drop(old.id)
        self._notices.put(notice.id, notice)
        # The task runs after the whole host update is applied, so a question that the same update
        # answers raises no alert.
        self._tasks.start(self._deliver(self._replies.add_to(notice)))

    def _on_authored_changed(
        self, terminal: str, old: Authored | None, new: Authored | None
    ) -> None:
        if old is None:
            return
        for notice in self._notices_of(terminal):
            slept_or_woke = new is not None and new.state != old.state
            if new is None or new.muted or (slept_or_woke and notice.kind in ("question", "exit")):
                self._notices.drop(notice.id)
        if new is not None and old.muted and not new.muted:
            self._tasks.start(self._restore_question(terminal))

    async def _restore_question(self, terminal: str) -> None:
        """Put a terminal's open question back in the inbox, which had none while it was muted."""
        with contextlib.suppress(MoorageError):  # It has ended, or its host is out of reach.
            await self._terminals.link(terminal).ready()
            question = await self._terminals.link(terminal).call(GetQuestion(terminal))
            listed = any(notice.kind == "question" for notice in self._notices_of(terminal))
            if question and not listed and not self._terminals.resolve(terminal).muted:
                notice = Notice(
                    id=f"{terminal}:{question.id}",
                    terminal=terminal,
                    kind="question",
                    at=question.since,
                    text=question.text,
                    read=self._presences.is_looked_at(terminal),
                )
                self._notices.put(notice.id, notice)

    def _mark_read(self, terminal: str) -> None:
        """Drop a terminal's notices. A question stays, marked as read, until it is answered."""
        for notice in self._notices_of(terminal):
            if notice.kind == "question":
                self._notices.put(notice.id, replace(notice, read=True))
            else:
                self._notices.drop(notice.id)

    async def _serve_mark_read(self, call: MarkRead, channel: Channel) -> None:
        if call.terminal is not None:
            self._mark_read(self._terminals.resolve(call.terminal, channel.scope).id)
            return
        for terminal in {notice.terminal for notice in self._notices_within(channel.scope)}:
            self._mark_read(terminal)

    async def _serve_list(self, _: ListNotices, channel: Channel) -> list[Notice]:
        await self._replies.settle()
        return sorted(self._notices_within(channel.scope), key=lambda notice: notice.at)

    async def _serve_attend(self, call: WatchNotices, channel: Channel) -> None:
        if channel.scope is not None:
            # A client on a remote host gets no notices, and its presence is ignored.
            async for _ in channel.frames():
                pass
            return
        if call.tells:
            self._pages.add(channel)
            self._deliver_missed(channel)
        try:
            with self._presences.client() as update:
                async for kind, payload in channel.frames():
                    if kind == Kind.ITEM:
                        update(decode(payload, Presence))
        finally:
            self._pages.discard(channel)

    async def _deliver(self, completed: Awaitable[Notice]) -> None:
        """Send a new notice to the open pages, and run the user's command if it applies."""
        notice = await completed
        if self._notices.get(notice.id) != notice:
            return
        self._collections.commit_and_publish()
        self.alerted.emit(notice)
        for page in self._pages:
            with contextlib.suppress(MoorageError):
                page.emit(notice)
        settings = self._settings.current.section(AttentionSettings)
        # For each value of `command_when`, whether a page has made the command unnecessary.
        reached = {"no_page": bool(self._pages), "away": self._presences.user_is_here}
        if settings.command.strip() and not reached.get(settings.command_when):
            await self._command.run(notice, settings)
        elif not self._pages:
            self._undelivered.append((time.monotonic(), notice))

    def _deliver_missed(self, page: Channel) -> None:
        while self._undelivered:
            at, notice = self._undelivered.popleft()
            fresh = time.monotonic() - at < PAGE_RECONNECT_SECONDS
            if fresh and self._notices.get(notice.id) == notice:
                page.emit(notice)

    def _notices_of(self, terminal: str) -> list[Notice]:
        return [notice for notice in self._notices.values() if notice.terminal == terminal]

    def _notices_within(self, scope: str | None) -> list[Notice]:
        terminals = {authored.id for authored in self._terminals.within(scope)}
        return [notice for notice in self._notices.values() if notice.terminal in terminals]

    def _for_disk(self, notice: Notice) -> Notice:
        authored = self._terminals.authored.get(notice.terminal)
        durable = authored is not None and authored.lifetime == "durable"
        return notice if durable else redacted(notice)
