"""Serves the calls that read, watch and export a conversation."""

import asyncio
import functools
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from moorage.agents.conversations import changes, pages
from moorage.agents.conversations.conversation import Address, Conversation, explain
from moorage.agents.conversations.source import SourceError
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.preferences import Preferences
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.conversations import (
    NO_READER,
    ConversationChange,
    ConversationPage,
    ConversationSettings,
    ExportConversation,
    Message,
    ReadConversation,
    WatchConversation,
)
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# A watched file is checked this often: while its agent runs, and otherwise.
WATCH_SECONDS, ASLEEP_WATCH_SECONDS = 0.3, 1.5
EXPORT_PAGE_MESSAGES = 1000


class ConversationCalls:
    def __init__(
        self, terminals: TerminalRegistry, finder: ConversationFinder, preferences: Preferences
    ) -> None:
        self._terminals = terminals
        self._finder = finder
        self._preferences = preferences

    def register(self, router: Router) -> None:
        router.add(ReadConversation, self._serve_read)
        router.add(WatchConversation, self._serve_watch)
        router.add(ExportConversation, self._serve_export)

    @property
    def _tool_chars(self) -> int:
        return self._preferences.settings.section(ConversationSettings).tool_chars

    async def _serve_read(self, call: ReadConversation, _: Channel) -> ConversationPage:
        if call.before is not None and call.after is not None:
            raise MoorageError("invalid", "give one of before and after, not both")
        if min(call.before or 0, call.after or 0) < 0:
            raise MoorageError("invalid", "a position cannot be negative")
        terminal, size = self._terminals.require(call.terminal), (call.limit, self._tool_chars)

        def read(conversation: Conversation) -> pages.Page:
            if call.after is not None:
                return pages.page_after(conversation, call.after, *size)
            return pages.page_before(conversation, call.before, *size)

        return await self._page(terminal, *self._choose(terminal, call.session), read)

    async def _serve_export(self, call: ExportConversation, channel: Channel) -> ConversationPage:
        terminal, size = self._terminals.require(call.terminal), self._tool_chars
        heading, address = self._choose(terminal, call.session)
        ends: list[int] = []

        def find_ends(conversation: Conversation) -> pages.Page:
            ends.extend(pages.page_ends(conversation, EXPORT_PAGE_MESSAGES, size))
            return pages.Page([])

        result = await self._page(terminal, heading, address, find_ends)
        for start, end in zip([0, *ends], ends, strict=False):
            assert address is not None
            encode = functools.partial(_encoded_between, start=start, end=end, tool_chars=size)
            try:
                await channel.write(await self._finder.read(address, encode))
            except (OSError, SourceError) as error:
                return replace(result, problem=explain(error))
        return result

    async def _serve_watch(self, call: WatchConversation, channel: Channel) -> None:
        terminal = self._terminals.require(call.terminal)
        shown: ConversationPage | None = None
        tail: list[Message] = []
        seen: object = None
        while self._terminals.get(terminal.id) is terminal:
            heading, address = self._choose(terminal, None)
            version = heading, await self._version(terminal, address)
            if version != seen:
                seen = version
                same = shown and (shown.session, shown.sessions) == (
                    heading.session,
                    heading.sessions,
                )
                if address and same and (changed := await self._changes(address, tail)):
                    tail = changed.tail
                    if changed.put or changed.drop:
                        channel.emit(ConversationChange(put=changed.put, drop=changed.drop))
                else:
                    page = await self._serve_read(
                        ReadConversation(terminal.id, limit=call.limit), channel
                    )
                    tail = changes.open_tail(page.messages)
                    if page.messages or page != shown:
                        channel.emit(ConversationChange(page=page))
                    shown = page if not page.messages else replace(page, messages=page.messages[:1])
            await asyncio.sleep(WATCH_SECONDS if terminal.running else ASLEEP_WATCH_SECONDS)

    async def _version(self, terminal: Terminal, address: Address | None) -> object:
        """A value that changes whenever a read might give something else."""
        try:
            return address and await self._finder.read(address, lambda c: c.source.version())
        except (OSError, SourceError) as error:
            return explain(error), self._finder.is_unwritten(terminal)

    async def _changes(self, address: Address, tail: list[Message]) -> changes.Changes | None:
        size = self._tool_chars

        def read(conversation: Conversation) -> changes.Changes | None:
            return changes.changes_since(conversation, tail, size)

        try:
            return await self._finder.read(address, read)
        except (OSError, SourceError):
            return None

    def _choose(
        self, terminal: Terminal, session: str | None
    ) -> tuple[ConversationPage, Address | None]:
        """A page with no messages that names the conversation, and its address if it has one."""
        known, profile = self._finder.all_of(terminal), self._finder.profile_of(terminal)
        if session is not None:
            if (address := next((a for a in known if a.session == session), None)) is None:
                raise MoorageError("not_found", f"that terminal has no conversation {session}")
            agent = address.agent
        elif profile is None:
            raise MoorageError("not_found", "no known agent has run there", cause=NO_READER)
        elif not profile.reader:
            why = f"Moorage cannot read the conversations of {profile.name}"
            hint = "`moorage transcript --last` gives the end of its screen"
            raise MoorageError("not_found", f"{why}; {hint}", cause=NO_READER)
        else:
            address, agent = self._finder.present(terminal), profile.name
        sessions = tuple(each.session for each in known)
        chosen = address.session if address else None
        return ConversationPage(agent=agent, session=chosen, sessions=sessions), address

    async def _page(
        self,
        terminal: Terminal,
        heading: ConversationPage,
        address: Address | None,
        read: Callable[[Conversation], pages.Page],
    ) -> ConversationPage:
        def job(conversation: Conversation) -> ConversationPage:
            return replace(heading, **read(conversation)._asdict(), problem=conversation.problem())

        try:
            return await self._finder.read(address, job, search_again=True) if address else heading
        except (OSError, SourceError) as error:
            is_new = address == self._finder.present(terminal) and self._finder.is_unwritten(
                terminal
            )
            if is_new and isinstance(error, FileNotFoundError):
                return heading
            return replace(heading, problem=explain(error))


def _encoded_between(conversation: Conversation, *, start: int, end: int, tool_chars: int) -> bytes:
    return msgspec.json.Encoder().encode_lines(pages.between(conversation, start, end, tool_chars))
