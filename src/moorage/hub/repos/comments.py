"""Comments on the lines of a diff: kept as drafts, and then given to the agent as one prompt."""

import re
from collections.abc import Sequence

from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.changes import COMMENTS, LineComment, SendComments, SetComment
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_COMMENTS = 200
MAX_COMMENT_CHARS = 10_000
MAX_QUOTE_CHARS = 200
# File names and quoted lines come from a repo. Control characters in them would act as keys in the
# agent's terminal.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def prompt_of(comments: Sequence[LineComment]) -> str:
    parts = ["Please address these review comments on your changes."]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.line)):
        place = f"{comment.path}:{comment.line}{' (a removed line)' if comment.removed else ''}"
        quote = [f"> {comment.quote.strip()[:MAX_QUOTE_CHARS]}"] if comment.quote.strip() else []
        lines = (place, *quote, *comment.text.strip().splitlines())
        parts.append("\n".join(_CONTROLS.sub(" ", line) for line in lines))
    return "\n\n".join(parts)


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
        self._drafts = collections.stored(COMMENTS)
        # The terminals whose comments are waiting for the agent to accept a prompt.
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

    async def _serve_set(self, call: SetComment, _: Channel) -> None:
        terminal, new = self._terminals.resolve(call.terminal).id, call.comment
        others = [
            old
            for old in self._drafts.get(terminal, ())
            if (old.path, old.line, old.removed) != (new.path, new.line, new.removed)
        ]
        if len(others) >= MAX_COMMENTS:
            raise MoorageError("limit", f"there are {MAX_COMMENTS} comments; send those first")
        if max(map(len, (new.text, new.quote, new.path))) > MAX_COMMENT_CHARS:
            raise MoorageError("limit", f"a comment may have {MAX_COMMENT_CHARS:,} characters")
        self._save(terminal, [*others, new] if new.text.strip() else others)

    async def _send(self, call: SendComments) -> int:
        terminal = self._terminals.resolve(call.terminal).id
        if terminal in self._sending:
            raise MoorageError("conflict", "the comments are waiting for the agent's turn to end")
        if not (sent := self._drafts.get(terminal)):
            raise MoorageError("invalid", "there is no comment to send")
        self._sending.add(terminal)
        try:
            await self._prompts.submit(terminal, prompt_of(sent))
        finally:
            self._sending.discard(terminal)
        self._save(
            terminal, [draft for draft in self._drafts.get(terminal, ()) if draft not in sent]
        )
        return len(sent)
