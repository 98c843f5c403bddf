"""Adds the agent's reply to each notice of a turn's end."""

import asyncio
import contextlib

from msgspec.structs import replace

from moorage.agents.conversations.shortening import shortened_reply
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collection
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.attention import Notice
from moorage.protocol.conversations import ConversationSettings, GetReply
from moorage.protocol.errors import MoorageError
from moorage.rpc.tasks import Tasks

# A host gets this much longer than `reply_wait_seconds`. Then the user is alerted without a reply.
ANSWER_SECONDS = 5.0


class NoticeReplies:
    def __init__(
        self,
        notices: Collection[Notice],
        settings: LiveSettings,
        terminals: TerminalCatalog,
        tasks: Tasks,
    ) -> None:
        self._notices = notices
        self._settings = settings
        self._terminals = terminals
        self._tasks = tasks
        self._fetching: set[asyncio.Task[Notice]] = set()
        # A hub may have stopped before a reply came, and an ephemeral terminal's is not stored.
        for notice in notices.values():
            if notice.reply is None:
                self.add_to(notice)

    def add_to(self, notice: Notice) -> asyncio.Task[Notice]:
        """Update the notice in the inbox, if it is still there. The result is the new notice."""
        task = self._tasks.start(self._with_reply(notice))
        self._fetching.add(task)
        task.add_done_callback(self._fetching.discard)
        return task

    async def settle(self) -> None:
        if self._fetching:
            await asyncio.wait(self._fetching)

    async def _with_reply(self, notice: Notice) -> Notice:
        if notice.kind not in ("done", "error", "check"):
            return notice
        settings, reply = self._settings.current.section(ConversationSettings), None
        with contextlib.suppress(MoorageError, TimeoutError):
            async with asyncio.timeout(settings.reply_wait_seconds + ANSWER_SECONDS):
                link = self._terminals.link(notice.terminal)
                reply = await link.call(GetReply(notice.terminal, notice.at))
        if reply is None or self._notices.get(notice.id) != notice:
            return notice
        reply = shortened_reply(reply, settings.reply_chars)
        notice = replace(notice, reply=reply.text, reply_source=reply.source, reply_cut=reply.cut)
        self._notices.put(notice.id, notice)
        return notice
