"""Comments on the lines of a diff: kept as drafts, and then given to the agent as one prompt."""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from moorage.hub.agents.prompts import AgentPrompts, without_controls
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.changes import COMMENTS, LineComment, SendComments, SetComment
from moorage.protocol.errors import MoorageError
from moorage.protocol.reading import LocateComments
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_COMMENTS = 200  # For one terminal.
MAX_COMMENT_LISTS = 1000
MAX_COMMENT_CHARS = 10_000
MAX_QUOTE_CHARS = 200


def prompt_of(comments: Sequence[LineComment], lines: Sequence[int | None]) -> str:
    """`lines` has the present line of each comment, or None for an outdated one."""
    parts = ["Please address these review comments on your changes."]
    located = zip(comments, lines, strict=True)
    for comment, line in sorted(located, key=lambda pair: (pair[0].path, pair[1] or 0)):
        if line is None:
            place = f"{comment.path} (a line that has changed since)"
        else:
            place = f"{comment.path}:{line}{' (a removed line)' if comment.removed else ''}"
        quote = [f"> {comment.quote.strip()[:MAX_QUOTE_CHARS]}"] if comment.quote.strip() else []
        rows = (place, *quote, *comment.text.strip().splitlines())
        parts.append("\n".join(map(without_controls, rows)))
    return "\n\n".join(parts)


def _identity(comment: LineComment) -> object:
    return comment.id or (comment.path, comment.line, comment.removed)


def _for_disk(comments: tuple[LineComment, ...]) -> tuple[LineComment, ...] | None:
    return tuple(comment for comment in comments if not comment.ephemeral) or None


class ReviewComments:
    def __init__(
        self,
        collections: Collections,
        terminals: TerminalCatalog,
        prompts: AgentPrompts,
        tasks: Tasks,
    ) -> None:
        self._terminals = terminals
        self._prompts = prompts
        self._tasks = tasks
        self._drafts = collections.stored(COMMENTS, _for_disk)
        # The keys of the lists that are on their way to an agent's queue.
        self._sending: set[str] = set()
        terminals.closed.purged.connect(self._drafts.drop)

    def register(self, router: Router) -> None:
        router.add(SetComment, self._serve_set)
        # The comments are still sent if the page closes while they wait for the agent.
        router.add(SendComments, lambda call, _: self._tasks.finish(self._send(call)))

    def _save(self, terminal: str, comments: list[LineComment]) -> None:
        if comments:
            self._drafts.put(terminal, tuple(comments))
        else:
            self._drafts.drop(terminal)

    def _key(self, wanted: str) -> str:
        """The key of a list of comments, which may outlive its terminal."""
        return wanted if wanted in self._drafts else self._terminals.resolve(wanted).id

    async def _serve_set(self, call: SetComment, _: Channel) -> None:
        new = call.comment
        for_worktree = call.terminal == f"{new.location}:{new.worktree}"
        key = call.terminal if for_worktree else self._key(call.terminal)
        others = [old for old in self._drafts.get(key, ()) if _identity(old) != _identity(new)]
        if not new.text.strip():
            self._save(key, others)
            return
        too_many_lists = not others and len(self._drafts) >= MAX_COMMENT_LISTS
        if len(others) >= MAX_COMMENTS or too_many_lists:
            raise MoorageError("limit", "there are too many comments; send or delete some first")
        neighbours = "\n".join((*new.above, *new.below))
        if max(map(len, (new.text, new.quote, new.path, new.id, neighbours))) > MAX_COMMENT_CHARS:
            raise MoorageError("limit", f"a comment may have {MAX_COMMENT_CHARS:,} characters")
        if terminal := self._terminals.authored.get(key):
            new = replace(new, ephemeral=terminal.lifetime == "ephemeral")
        self._save(key, [*others, new])

    async def _send(self, call: SendComments) -> int:
        key = self._key(call.terminal)
        if key in self._sending:
            raise MoorageError("conflict", "the comments are being sent already")
        if not (sent := self._drafts.get(key)):
            raise MoorageError("invalid", "there is no comment to send")
        terminal = self._recipient(key, sent[-1])
        self._sending.add(key)
        try:
            lines = await self._present_lines(terminal, sent)
            await self._prompts.enqueue(terminal, prompt_of(sent, lines))
        finally:
            self._sending.discard(key)
        self._save(key, [draft for draft in self._drafts.get(key, ()) if draft not in sent])
        return len(sent)

    def _recipient(self, key: str, comment: LineComment) -> str:
        """The comments' own agent or, if that has gone, another in their worktree."""
        location, worktree = comment.location, comment.worktree
        if location and worktree and (agent := self._prompts.agent_in(location, worktree, key)):
            return agent
        if key in self._terminals.authored:
            return key
        raise MoorageError(
            "not_found",
            f"no agent runs in {worktree or 'that worktree'}; start one, or delete the comments",
        )

    async def _present_lines(
        self, terminal: str, comments: tuple[LineComment, ...]
    ) -> Sequence[int | None]:
        link = self._terminals.link(terminal)
        if worktree := comments[-1].worktree:
            # The quotes still tell the agent where to look, if the files cannot be read.
            with contextlib.suppress(MoorageError):
                return await link.call(LocateComments(link.location, worktree, comments))
        return [comment.line for comment in comments]
