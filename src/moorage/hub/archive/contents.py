"""Fetches a task's conversation and diff from its host, before they are gone."""

import contextlib

import msgspec
from msgspec.structs import replace

from moorage.hub.archive.planning import Subject
from moorage.hub.hosts.links import HostLink
from moorage.hub.repos.run_records import RunRecords
from moorage.protocol.archive import MAX_CONVERSATION_BYTES, MAX_DIFF_BYTES, ArchivedWork
from moorage.protocol.changes import Comparison, ReadDiff
from moorage.protocol.checkouts import ShowCheckoutReview
from moorage.protocol.conversations import NO_READER, GetReply, Message, ReadConversation
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import ListTurns


async def fetch_work(link: HostLink, runs: RunRecords, subject: Subject) -> ArchivedWork:
    messages, left_out = list[Message](), list[str]()
    if subject.terminal and subject.terminal.observed and subject.terminal.observed.conversation:
        messages, left_out = await _conversation(link, subject.terminal.authored.id)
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


async def _conversation(link: HostLink, terminal: str) -> tuple[list[Message], list[str]]:
    """Read from the end, a page at a time, until all is read or there is enough."""
    messages: list[Message] = []
    size, before = 0, None
    while size < MAX_CONVERSATION_BYTES:
        try:
            page = await link.call(ReadConversation(terminal, before=before))
        except MoorageError as error:
            if error.cause != NO_READER:
                raise
            reply = await link.call(GetReply(terminal))
            screen = [Message(kind="reply", text=reply.text)] if reply else []
            return screen, ["This agent's files cannot be read, so this is the end of its screen."]
        messages[:0] = page.messages
        size += len(msgspec.json.encode(page.messages))
        if (before := page.before) is None:
            return messages, [page.problem] if page.problem else []
    return messages, ["The start of the conversation is left out, because it is too long."]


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
