"""Operations on agents' conversations and on what they used. None of them wakes an agent."""

from collections.abc import Callable, Sequence

import msgspec

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Steps, StreamStep, as_tuple, ask, operation, streaming
from moorage.protocol import conversations as calls
from moorage.protocol.conversations import ConversationPage, Message
from moorage.protocol.search import MAX_MATCHES, Query
from moorage.protocol.usage import GetUsage, Usage


class ConversationOperations:
    @operation
    def reply(self, terminal: TerminalRef) -> Steps[calls.Reply | None]:
        """The agent's last reply. For an agent with no reader, it is the end of its screen."""
        return (yield from ask(calls.GetReply(terminal_ref(terminal))))

    @operation
    def transcript(
        self,
        terminal: TerminalRef,
        *,
        session: str | None = None,
        receive: Callable[[Message], object] | None = None,
    ) -> Steps[ConversationPage]:
        """The whole conversation. With `receive`, each message goes there and none is kept."""
        messages: list[Message] = []
        unfinished = bytearray()

        def take(data: bytes) -> None:
            unfinished.extend(data)
            if b"\n" in data:
                end = unfinished.rindex(b"\n") + 1
                for message in msgspec.json.Decoder(Message).decode_lines(unfinished[:end]):
                    (receive or messages.append)(message)
                del unfinished[:end]

        export = calls.ExportConversation(terminal_ref(terminal), session)
        return msgspec.structs.replace((yield from ask(export, receive=take)), messages=messages)

    @operation
    def messages(
        self,
        terminal: TerminalRef,
        *,
        session: str | None = None,
        before: int | None = None,
        after: int | None = None,
        limit: int = 100,
    ) -> Steps[ConversationPage]:
        """One page of the conversation: the last, or the one `before` or `after` a position."""
        read = calls.ReadConversation(terminal_ref(terminal), session, before, after, limit)
        return (yield from ask(read))

    @streaming
    def watch_conversation(
        self, terminal: TerminalRef, *, limit: int = 100
    ) -> StreamStep[calls.ConversationChange]:
        """Yield the last page, and then its changes. After a restart, a new page comes."""
        watch = calls.WatchConversation(terminal_ref(terminal), limit)
        return StreamStep(watch, lambda _: watch)

    @streaming
    def search_conversations(
        self,
        text: str,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        terminals: Sequence[TerminalRef] = (),
        limit: int | None = None,
        limit_each: int = MAX_MATCHES,
    ) -> StreamStep[calls.ConversationHits]:
        """Yield each terminal's matching messages. Closing the generator ends the search."""
        query, among = Query(text, regex, ignore_case), map(terminal_ref, as_tuple(terminals))
        return StreamStep(calls.SearchConversations(query, tuple(among), limit, limit_each))

    @operation
    def usage(self, days: int = 30) -> Steps[Usage]:
        """What the agents of every host used today and on the days before, `days` in all."""
        return (yield from ask(GetUsage(days)))
