"""The inbox: turning facts into notices, and telling the user of each once."""

import contextlib
import time
from collections import deque

from msgspec.structs import replace

from moorage.agents import inbox
from moorage.hub.core import Hub
from moorage.hub.features.attention.command import NoticeCommand
from moorage.protocol.attention import (
    NOTICES,
    Attend,
    AttentionSettings,
    ListNotices,
    MarkRead,
    Notice,
    Presence,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.frames import Kind
from moorage.protocol.records import Authored
from moorage.rpc.channel import Channel, decode

# A page is away this long after a restart, if its tab is hidden and the browser slows its timers.
PAGE_RETURN_SECONDS = 90.0
MAX_UNTOLD = 50


class _Inbox:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._notices = hub.collections.stored(NOTICES, self._for_disk)
        self._pages: set[Channel] = set()
        self._untold: deque[tuple[float, Notice]] = deque(maxlen=MAX_UNTOLD)
        self._command = NoticeCommand(hub)
        for notice in list(self._notices.values()):
            if notice.terminal not in hub.terminals.authored:
                self._notices.drop(notice.id)

    def take_fact(self, fact: Fact) -> None:
        if fact.kind not in ("agent", "attention", "bell", "notification", "exit"):
            return
        hub, terminal = self._hub, fact.terminal
        for old in inbox.outdated_by(fact, self._of(terminal)):
            self._notices.drop(old.id)
        authored, seen = hub.terminals.authored[terminal], hub.terminals.observed.get(terminal)
        has_agent = bool(seen and seen.agent and seen.agent.state != "exited")
        notice = inbox.notice_for(fact, has_agent=has_agent)
        settings = hub.settings.current.section(AttentionSettings)
        if notice is None or authored.muted or (notice.kind == "bell" and not settings.bells):
            return
        if authored.state == "sleeping" and notice.kind in ("question", "exit"):
            return
        if hub.presences.is_looked_at(terminal):
            if notice.kind == "question":  # The user may yet walk away from it.
                self._notices.put(notice.id, replace(notice, read=True))
            return
        if (displaced := inbox.admit(notice, self._of(terminal))) is None:
            return
        for old in displaced:
            self._notices.drop(old.id)
        self._notices.put(notice.id, notice)
        # Once the whole update is in: a question that has been answered already is no news.
        hub.tasks.start(self._tell(notice))

    def follow(self, terminal: str, old: Authored | None, new: Authored | None) -> None:
        if old is None:
            return
        for notice in self._of(terminal):
            ended = new is not None and new.state != old.state
            if new is None or new.muted or (ended and notice.kind in ("question", "exit")):
                self._notices.drop(notice.id)

    def read(self, terminal: str) -> None:
        for notice in self._of(terminal):
            if notice.kind == "question":
                self._notices.put(notice.id, replace(notice, read=True))
            else:
                self._notices.drop(notice.id)

    async def mark_read(self, call: MarkRead, channel: Channel) -> None:
        if call.terminal is not None:
            self.read(self._hub.terminals.resolve(call.terminal, channel.scope).id)
            return
        for terminal in {notice.terminal for notice in self._within(channel.scope)}:
            self.read(terminal)

    async def listing(self, _: ListNotices, channel: Channel) -> list[Notice]:
        return sorted(self._within(channel.scope), key=lambda notice: notice.at)

    async def attend(self, call: Attend, channel: Channel) -> None:
        if channel.scope is not None:
            # Another machine is told no notices, and has no say in who is looked at.
            async for _ in channel.frames():
                pass
            return
        if call.tells:
            self._pages.add(channel)
            self._tell_untold(channel)
        try:
            with self._hub.presences.client() as update:
                async for kind, payload in channel.frames():
                    if kind == Kind.ITEM:
                        update(decode(payload, Presence))
        finally:
            self._pages.discard(channel)

    async def _tell(self, notice: Notice) -> None:
        if self._notices.get(notice.id) != notice:
            return
        self._hub.store.commit()
        self._hub.collections.flush()
        for page in self._pages:
            with contextlib.suppress(MoorageError):
                page.emit(notice)
        settings = self._hub.settings.current.section(AttentionSettings)
        reached = {"no_page": bool(self._pages), "away": self._hub.presences.user_is_here}
        if settings.command.strip() and not reached.get(settings.command_when):
            await self._command.run(notice, settings)
        elif not self._pages:
            self._untold.append((time.monotonic(), notice))

    def _tell_untold(self, page: Channel) -> None:
        while self._untold:
            at, notice = self._untold.popleft()
            fresh = time.monotonic() - at < PAGE_RETURN_SECONDS
            if fresh and self._notices.get(notice.id) == notice:
                page.emit(notice)

    def _of(self, terminal: str) -> list[Notice]:
        return [notice for notice in self._notices.values() if notice.terminal == terminal]

    def _within(self, scope: str | None) -> list[Notice]:
        terminals = {authored.id for authored in self._hub.terminals.within(scope)}
        return [notice for notice in self._notices.values() if notice.terminal in terminals]

    def _for_disk(self, notice: Notice) -> Notice:
        authored = self._hub.terminals.authored.get(notice.terminal)
        durable = authored is not None and authored.lifetime == "durable"
        return notice if durable else replace(notice, title="", text="")


def install(hub: Hub) -> None:
    notices = _Inbox(hub)
    hub.facts.told.connect(notices.take_fact)
    hub.terminals.authored.changed.connect(notices.follow)
    hub.presences.looked_at.connect(notices.read)
    hub.router.add(MarkRead, notices.mark_read, scoped=True)
    hub.router.add(ListNotices, notices.listing, scoped=True)
    hub.router.add(Attend, notices.attend, scoped=True)
