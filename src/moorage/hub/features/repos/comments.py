"""Comments on the lines of a diff: kept as drafts, and then given to the agent as one prompt."""

import re
from collections.abc import Sequence

from moorage.hub.core import Hub
from moorage.protocol.agents import Prompt
from moorage.protocol.changes import COMMENTS, LineComment, SendComments, SetComment
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel

MAX_COMMENTS = 200
MAX_COMMENT_CHARS = 10_000
MAX_QUOTE_CHARS = 200
# A file's name and its lines come from a repo, and must not act as keys in the agent's terminal.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def prompt_of(comments: Sequence[LineComment]) -> str:
    parts = ["Please address these review comments on your changes."]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.line)):
        place = f"{comment.path}:{comment.line}{' (a removed line)' if comment.removed else ''}"
        quote = [f"> {comment.quote.strip()[:MAX_QUOTE_CHARS]}"] if comment.quote.strip() else []
        lines = (place, *quote, *comment.text.strip().splitlines())
        parts.append("\n".join(_CONTROLS.sub(" ", line) for line in lines))
    return "\n\n".join(parts)


def install(hub: Hub) -> None:
    drafts = hub.collections.stored(COMMENTS)
    sending: set[str] = set()

    def keep(terminal: str, comments: list[LineComment]) -> None:
        if comments:
            drafts.put(terminal, tuple(comments))
        else:
            drafts.drop(terminal)

    async def set_comment(call: SetComment, _: Channel) -> None:
        terminal, new = hub.terminals.resolve(call.terminal).id, call.comment
        others = [
            old
            for old in drafts.get(terminal, ())
            if (old.path, old.line, old.removed) != (new.path, new.line, new.removed)
        ]
        if len(others) >= MAX_COMMENTS:
            raise MoorageError("limit", f"there are {MAX_COMMENTS} comments; send those first")
        if max(map(len, (new.text, new.quote, new.path))) > MAX_COMMENT_CHARS:
            raise MoorageError("limit", f"a comment may have {MAX_COMMENT_CHARS:,} characters")
        keep(terminal, [*others, new] if new.text.strip() else others)

    async def send(call: SendComments, channel: Channel) -> int:
        terminal = hub.terminals.resolve(call.terminal).id
        if terminal in sending:
            raise MoorageError("conflict", "the comments are waiting for the agent's turn to end")
        if not (sent := drafts.get(terminal)):
            raise MoorageError("invalid", "there is no comment to send")
        sending.add(terminal)
        try:
            await hub.serve(Prompt(terminal, prompt_of(sent)), channel)
        finally:
            sending.discard(terminal)
        keep(terminal, [draft for draft in drafts.get(terminal, ()) if draft not in sent])
        return len(sent)

    hub.router.add(SetComment, set_comment)
    # A page that closes while the agent is still at work does not take the comments back.
    hub.router.add(SendComments, lambda call, channel: hub.tasks.finish(send(call, channel)))
    hub.terminals.closed.purged.connect(drafts.drop)
