"""Gives each turn its reply and tokens: from the agent's conversation, or else from its screen."""

import asyncio
import contextlib
import functools
import math
import time
from collections.abc import Callable

from moorage.agents.conversations import replies
from moorage.agents.conversations.conversation import Conversation
from moorage.agents.conversations.replies import TurnContent, TurnTimes
from moorage.agents.conversations.shortening import shortened_reply
from moorage.agents.conversations.source import SourceError
from moorage.host.agents.registry import AgentRegistry
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.conversations.summaries import ConversationSummaries
from moorage.host.preferences import Preferences
from moorage.host.terminal.terminal import Terminal
from moorage.host.turns.log import TurnLog
from moorage.protocol.conversations import MAX_MESSAGE_CHARS, ConversationSettings, GetReply, Reply
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import Turn
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks
from moorage.screen import Screen

# A turn's start may be seen this long after the agent wrote its prompt.
LATE_START_SECONDS = 10.0
FIRST_RETRY_SECONDS = 0.2
# Two readings of the clock for one event differ by less than this.
CLOCK_SLACK_SECONDS = 0.05


class TurnReplies:
    def __init__(
        self,
        agents: AgentRegistry,
        finder: ConversationFinder,
        summaries: ConversationSummaries,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._agents = agents
        self._finder = finder
        self._summaries = summaries
        self._preferences = preferences
        self._tasks = tasks

    def register(self, router: Router, log_of: Callable[[Terminal], TurnLog]) -> None:
        terminals = self._agents.terminals
        router.add(GetReply, lambda c, _: self._get(log_of(terminals.require(c.terminal)), c.at))

    def record(self, log: TurnLog, number: int, outcome: str | None, moment: float) -> None:
        """Call this as soon as a turn stops, while its end is still on the screen."""
        log.stopped_at[number] = moment
        task = self._tasks.start(self._record(log, number, outcome))
        log.reading_replies.add(task)
        task.add_done_callback(log.reading_replies.discard)

    async def settle(self, log: TurnLog) -> None:
        """Wait until every turn that has stopped has its reply."""
        if log.reading_replies:
            await asyncio.wait(log.reading_replies)

    async def _record(self, log: TurnLog, number: int, outcome: str | None) -> None:
        terminal, turn = log.terminal, log.turns[number]
        settings = self._preferences.settings.section(ConversationSettings)
        # After an interrupt or an exit there may be no reply, and the screen shows none either.
        expected, screen = outcome in ("done", "error"), ""
        if expected:
            with contextlib.suppress(MoorageError):
                screen = await terminal.read_screen(Screen.text)
        patience = settings.reply_wait_seconds if expected else 0
        session, content = await self._wait_for_content(log, turn, patience)
        reply = Reply(text=content.reply) if content.reply else None
        if not reply and not content.is_whole and (end := replies.end_of_screen(screen)):
            reply = Reply(text=end, source="screen")
        message = content.first.id if content.first else None
        log.update(number, tokens=content.tokens, session=session, message=message)
        if reply and not log.removed:
            self._summaries.set_reply(terminal, turn.agent, reply)
            reply = shortened_reply(reply, settings.reply_chars)
            log.update(number, reply=reply.text, reply_source=reply.source, reply_cut=reply.cut)
        if number in log.turns and log.turns[number].ended_at is not None:
            await log.save()  # Otherwise the recorder has yet to save it.

    async def _wait_for_content(
        self, log: TurnLog, turn: Turn, seconds: float
    ) -> tuple[str | None, TurnContent]:
        """The turn's session and content, once the agent has written its end or time is up."""
        terminal, deadline = log.terminal, time.monotonic() + seconds
        if not ((profile := self._finder.profile_of(terminal)) and profile.reader):
            return None, TurnContent()
        session, content = await self._content(log, turn)
        pause = 0.0
        while not content.is_whole and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, left))
            pause = max(FIRST_RETRY_SECONDS, 3 * pause)
            # With nothing written, the turn may have begun a new session, or a new file of it.
            tracker, unwritten = self._agents.trackers.get(terminal.id), content.first is None
            if unwritten and tracker and tracker.session_watcher:
                await tracker.session_watcher.check()
            session, content = await self._content(log, turn, search_again=unwritten)
        return session, content

    async def _content(
        self, log: TurnLog, turn: Turn, *, search_again: bool = False
    ) -> tuple[str | None, TurnContent]:
        if (address := self._finder.present(log.terminal)) is None:
            return None, TurnContent()
        earlier = (log.stop_of(other) or 0 for other in log.turns if other < turn.number)
        not_before = max(turn.started_at - LATE_START_SECONDS, *earlier, 0)
        times = TurnTimes(not_before, turn.started_at, log.stop_of(turn.number) or math.inf)
        read = functools.partial(_turn_content, times)
        try:
            content = await self._finder.read(address, read, search_again=search_again)
        except (OSError, SourceError):
            content = TurnContent()
        return address.session, content

    async def _get(self, log: TurnLog, at: float | None) -> Reply | None:
        await self.settle(log)
        reply = await (self._last(log) if at is None else self._of_turn(log, at))
        return reply and shortened_reply(reply, MAX_MESSAGE_CHARS)

    async def _last(self, log: TurnLog) -> Reply | None:
        replied = (turn for turn in reversed(log.turns.values()) if turn.reply)
        stored = _stored_reply(turn) if (turn := next(replied, None)) else None
        address = self._finder.present(log.terminal)
        if address and not (stored and stored.source == "screen"):
            with contextlib.suppress(OSError, SourceError):
                if text := await self._finder.read(address, replies.last_reply, search_again=True):
                    return Reply(text=text)
        return stored

    async def _of_turn(self, log: TurnLog, at: float) -> Reply | None:
        begun = [turn for turn in log.turns.values() if turn.started_at <= at]
        if not begun:
            return None
        # A queued prompt can begin the next turn at the very moment when one stops.
        open_then = (t for t in begun if (log.stop_of(t.number) or at) >= at - CLOCK_SLACK_SECONDS)
        turn = next(open_then, begun[-1])
        if turn.reply_cut or log.stop_of(turn.number) is None:
            _, content = await self._content(log, turn)
            if content.reply:
                return Reply(text=content.reply)
        return _stored_reply(turn)


def _turn_content(times: TurnTimes, conversation: Conversation) -> TurnContent:
    return replies.turn_content(conversation.newest_first(), times)


def _stored_reply(turn: Turn) -> Reply | None:
    if not (turn.reply and turn.reply_source):
        return None
    return Reply(text=turn.reply, source=turn.reply_source, cut=turn.reply_cut)
