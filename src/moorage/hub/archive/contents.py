"""Fetches a task's conversation and diff from its host, before they are gone."""

import contextlib
from collections.abc import AsyncIterator

import msgspec
from msgspec.structs import replace

from moorage.hub.archive.planning import Subject
from moorage.hub.hosts.links import HostLink
from moorage.hub.repos.run_records import RunRecords
from moorage.protocol.archive import MAX_CONVERSATION_BYTES, MAX_DIFF_BYTES, ArchivedWork
from moorage.protocol.changes import Comparison, ReadDiff
from moorage.protocol.checkouts import ShowCheckoutReview
from moorage.protocol.conversations import (
    NO_READER,
    ConversationPage,
    GetReply,
    Message,
    ReadConversation,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import ListTurns


async def fetch_work(
    link: HostLink, runs: RunRecords, subject: Subject, other_agents: list[str]
) -> ArchivedWork:
    """`other_agents` are the other terminals that the task's clean-up closes."""
    observed = subject.terminal.observed if subject.terminal else None
    own = [subject.id] if observed and observed.conversation else []
    messages, left_out = await _conversations(link, [*own, *other_agents])
    diff = bytearray()
    if comparison := await _comparison(link, runs, subject):
        with (await link.ready()).open(ReadDiff(link.location, comparison)) as channel:
            async for _, data in channel.frames():
                if len(diff := diff + data) > MAX_DIFF_BYTES:
                    left_out.append("The end of the diff is left out, because it is too long.")
                    break
    return ArchivedWork(
        prompt=runs.with_full_prompt(subject.run.id).prompt if subject.run else "",
        messages=messages,
        diff=diff[:MAX_DIFF_BYTES].decode(errors="replace"),
        left_out=tuple(left_out),
    )


async def _conversations(link: HostLink, terminals: list[str]) -> tuple[list[Message], list[str]]:
    """Read from the end, until all is read or there is enough. The first terminal's come last."""
    messages, left_out, size = list[Message](), list[str](), 0
    for terminal in terminals:
        async for page in _pages_backwards(link, terminal):
            if size >= MAX_CONVERSATION_BYTES:
                too_long = "The start of the conversation is left out, because it is too long."
                return messages, [*left_out, too_long]
            messages[:0] = page.messages
            size += len(msgspec.json.encode(page.messages))
            if page.problem and page.problem not in left_out:
                left_out.append(page.problem)
    return messages, left_out


async def _pages_backwards(link: HostLink, terminal: str) -> AsyncIterator[ConversationPage]:
    """The pages of the terminal's conversations, of which each `/clear` begins one."""
    try:
        page = await link.call(ReadConversation(terminal))
    except MoorageError as error:
        if error.cause != NO_READER:
            raise
        reply = await link.call(GetReply(terminal))
        screen = [Message(kind="reply", text=reply.text)] if reply else []
        problem = "This agent's files cannot be read, so this is the end of its screen."
        yield ConversationPage(agent="", messages=screen, problem=problem)
        return
    earlier = [session for session in page.sessions if session != page.session]
    yield page
    while page.before is not None or earlier:
        session = page.session if page.before is not None else earlier.pop()
        yield (page := await link.call(ReadConversation(terminal, session, before=page.before)))


async def _comparison(link: HostLink, runs: RunRecords, subject: Subject) -> Comparison | None:
    """What has yet to land. Once all has landed, what the run or else the turns changed."""
    if subject.worktree:
        with contextlib.suppress(MoorageError):  # Its folder is gone.
            review = await link.call(ShowCheckoutReview(subject.worktree, None, None, None))
            if review.changes.files:
                return review.changes.comparison
    if subject.run:
        with contextlib.suppress(MoorageError):  # Its changes are not known.
            return (await runs.changes(subject.run, record_now=False)).comparison
    turns = await link.call(ListTurns(subject.id)) if subject.terminal else []
    known = [turn.comparison for turn in turns if turn.comparison and turn.changed_count]
    return replace(known[0], after=known[-1].after) if known else None
