"""Agents' conversations, read on their hosts from their own files. No call here wakes an agent."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.conversation_summary import ErrorKind, ReplySource
from moorage.protocol.search import MatchCount, Query
from moorage.protocol.sensed import Agent
from moorage.protocol.settings import Section

MessageKind = Literal["prompt", "reply", "tool", "error", "note"]
PageSize = Annotated[int, Meta(ge=1, le=1000)]

# A prompt or a reply that is longer than this loses its middle.
MAX_MESSAGE_CHARS = 500_000
# The cause of the refusal to read the conversation of an agent whose profile has no reader.
NO_READER = "no_reader"


class ConversationSettings(Section, frozen=True):
    """How agents' conversations are read."""

    name: ClassVar[str] = "conversations"
    sent_to_remote_hosts: ClassVar[bool] = True
    reply_chars: Annotated[
        int,
        Meta(
            ge=200,
            le=30_000,
            description="A longer reply loses its middle in a notice and in the list of turns.",
        ),
    ] = 20_000
    tool_chars: Annotated[
        int,
        Meta(
            ge=200,
            le=MAX_MESSAGE_CHARS,
            description="A tool's longer input or output loses its middle in a transcript.",
        ),
    ] = 8000
    read_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=3600,
            description="How often the tokens and errors of a working agent are read.",
        ),
    ] = 10
    reply_wait_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=60,
            description="After a turn, how long its reply may take to reach the agent's files. "
            "Then the end of the screen is used.",
        ),
    ] = 2


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One item of a conversation. A `note` tells of something else, such as a compaction.

    A text that is too long has a line in its middle that says how much is left out.
    """

    kind: MessageKind
    id: str = ""  # Unique in its conversation, and the same at every read.
    position: int = 0  # A later message has a higher one. The calls for pages take these.
    at: float | None = None
    text: str = ""  # Markdown for a reply. For a tool, one line: its command, path or the like.
    cut: int = 0  # How many characters are left out of `text`, `input` and `output`.
    tool: str | None = None  # The tool's name.
    input: str | None = None  # The tool's arguments, usually as JSON.
    output: str | None = None  # Null until the tool has ended.
    failed: bool = False  # The tool failed, or was refused.
    error: ErrorKind | None = None  # This and the next two are as in `AgentError`.
    status: int | None = None
    until: float | None = None


class ConversationPage(Struct, frozen=True, kw_only=True):
    """Neighbouring messages, oldest first."""

    agent: str
    session: str | None = None  # Null until the agent has begun a conversation.
    # The terminal's conversations, oldest first. Each `/clear` adds one.
    sessions: tuple[str, ...] = ()
    messages: list[Message] = []
    before: int | None = None  # Give this as `before` for the earlier page. Null at the start.
    after: int | None = None  # Give this as `after` for the later page. Null at the end.
    problem: str | None = None  # What could not be read, as a sentence for the user.


class ReadConversation(Call[ConversationPage], tag="conversation.read"):
    """The last messages, or those whose positions are just below `before` or above `after`.

    `session` defaults to the terminal's latest. The call fails with the cause `no_reader` if the
    agent's profile has none; `GetReply` and the turns then still have the end of its screen.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    session: str | None = None
    before: int | None = None
    after: int | None = None
    limit: PageSize = 100


class ConversationChange(Struct, frozen=True, kw_only=True):
    """With `page`, start again from that. Otherwise set `put` by id, and remove `drop`."""

    page: ConversationPage | None = None
    put: list[Message] = []
    drop: list[str] = []


class WatchConversation(Stream[ConversationChange], tag="conversation.watch"):
    """Stream the last page, and then its changes. A new session or a rewrite gives a new page."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    limit: PageSize = 100


class ExportConversation(Call[ConversationPage], tag="conversation.export"):
    """Send a whole conversation as DATA, a `Message` in JSON on each line, oldest first.

    The result has no messages. It names the conversation, and says what could not be read.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    session: str | None = None


class Reply(Struct, frozen=True, kw_only=True):
    """What an agent said last in a turn. `cut` is as in `Message`."""

    text: str
    source: ReplySource = "conversation"
    cut: int = 0


class AgentWithReply(Agent, frozen=True, kw_only=True):
    """An agent at the end of a wait, with the `Reply` of its turn if it gave one."""

    reply: str | None = None
    reply_source: ReplySource | None = None
    reply_cut: int = 0


class GetReply(Call[Reply | None], tag="conversation.reply"):
    """The agent's last reply, or null if it has given none.

    With `at`, it is the reply of the turn that had begun by that time, such as the `since` of an
    idle agent or the `at` of a notice. If that turn is not over, it is what was said so far.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    at: float | None = None


class FoundMessage(Struct, frozen=True, kw_only=True):
    """A message with a match. `text[start:end]`, in code points, is the first in its first line.

    `ReadConversation` with `session`, and `before` set to `position + 1`, ends with the message.
    """

    session: str
    message: str  # Its id.
    position: int
    kind: MessageKind
    at: float | None = None
    line: int  # The number of its first matching line, from 1.
    text: str  # That line.
    start: int
    end: int
    cut: bool = False  # The line is very long, and `text` is the part around the match.
    lines: int = 1  # How many of the message's lines match.


class ConversationHits(Struct, frozen=True, kw_only=True):
    """The matches in one terminal's conversations, oldest first."""

    terminal: str
    messages: list[FoundMessage] = []
    more: bool = False  # Older messages were not searched, because of a limit.
    error: str | None = None  # Why some or all of it could not be searched.


class SearchConversations(Stream[ConversationHits], tag="conversation.search"):
    """Search the conversations of `terminals`, or of all. The limits are as in `Search`."""

    query: Query
    terminals: tuple[str, ...] = ()
    limit: MatchCount | None = None
    limit_each: MatchCount = 1000


class SearchHostConversations(Stream[ConversationHits], tag="host.conversation_search"):
    """One host's part of a `SearchConversations`."""

    route: ClassVar[Route] = Route.HOST
    query: Query
    ids: tuple[str, ...]
    limit: int
    limit_each: int
