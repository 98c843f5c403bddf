"""The MCP tools for conversations and usage. Their docstrings are sent to the model."""

from typing import Any, Literal

import msgspec

from moorage.client import AsyncClient
from moorage.mcp.truncation import MAX_RESULT_CHARS, bounded_list
from moorage.protocol.conversations import Message

Result = dict[str, Any]

# Of one message in a list. `read_reply` gives a reply whole.
MESSAGE_CHARS = MAX_RESULT_CHARS // 2
TOOL_OUTPUT_CHARS = 500


class ConversationTools:
    _client: AsyncClient

    async def read_reply(self, terminal: str, offset: int = 0) -> Result:
        """Read an agent's last reply, even if it sleeps. If it is cut, go on from next_offset.

        The source `screen` means that this is only the end of the agent's screen.
        """
        if (reply := await self._client.reply(terminal)) is None:
            return {"text": None, "cut": False}
        end = max(offset, 0) + MAX_RESULT_CHARS
        more = {"next_offset": end} if end < len(reply.text) else {}
        text = reply.text[max(offset, 0) : end]
        return {"text": text, "source": reply.source, "cut": bool(more or reply.cut)} | more

    async def transcript(self, terminal: str, before: int | None = None) -> Result:
        """Read the end of an agent's conversation: prompts, replies, tool calls and errors.

        For earlier messages, pass the result's `before`. For a search hit, pass its position + 1.
        """
        page = await self._client.messages(terminal, before=before)
        kept: list[Result] = []
        room, earlier = MAX_RESULT_CHARS, page.before
        for brief in map(_brief, reversed(page.messages)):
            if (room := room - len(msgspec.json.encode(brief))) < 0 and kept:
                earlier = kept[-1]["position"]
                break
            kept.append(brief)
        result = {"messages": kept[::-1], "cut": earlier is not None, "before": earlier}
        return result | ({"problem": page.problem} if page.problem else {})

    async def usage(
        self, by: Literal["agent", "terminal", "task", "project", "day"] = "agent", days: int = 30
    ) -> Result:
        """The tokens that agents used in the last days, with any cost and limits they report."""
        usage = msgspec.to_builtins(await self._client.usage(days))
        rest = {name: usage[name] for name in ("total", "limits", "problems")}
        return bounded_list("rows", usage[f"{by}s"]) | rest


def reply_fields(text: str | None, source: str | None) -> Result:
    """A turn's reply, as part of another tool's result."""
    if text is None:
        return {}
    fields: Result = {"reply": text[:MAX_RESULT_CHARS], "reply_source": source}
    if len(text) > MAX_RESULT_CHARS:
        fields["reply"] += f"\n[… cut; read_reply with offset {MAX_RESULT_CHARS} goes on …]"
    return fields | {"reply_cut": max(0, len(text) - MAX_RESULT_CHARS)}


def _brief(message: Message) -> Result:
    brief: Result = msgspec.to_builtins(msgspec.structs.replace(message, input=None))
    brief["position"] = message.position
    for name, limit in (("text", MESSAGE_CHARS), ("output", TOOL_OUTPUT_CHARS)):
        if (extra := len(brief.get(name, "")) - limit) > 0:
            brief[name] = f"{brief[name][:limit]}\n[… {extra:,} characters left out …]"
            brief["cut"] = brief.get("cut", 0) + extra
    return brief
