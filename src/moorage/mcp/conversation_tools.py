"""The MCP tools for conversations and usage. Their docstrings are sent to the model."""

from typing import Any, Literal

import msgspec

from moorage.client import AsyncClient
from moorage.mcp.truncation import MAX_RESULT_CHARS, bounded_list
from moorage.protocol.conversations import AgentWithReply, Message
from moorage.protocol.sensed import Agent
from moorage.protocol.turns import Turn

Result = dict[str, Any]

# Of one message in a list. `read_reply` gives a reply whole.
MESSAGE_CHARS = MAX_RESULT_CHARS // 2
SHORT_CHARS = 500
MAX_MESSAGES = 100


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

    async def transcript(
        self, terminal: str, before: int | None = None, session: str | None = None
    ) -> Result:
        """Read the end of an agent's conversation: prompts, replies, tool calls and errors.

        For earlier messages, pass the result's `before`. For a search hit, pass its session, and
        its position + 1.
        """
        page = await self._client.messages(terminal, before=before, session=session)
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

    async def _search_conversations(
        self, text: str, regex: bool, ignore_case: bool, terminals: list[str]
    ) -> Result:
        found: list[Result] = []
        more = False
        async for hits in self._client.search_conversations(
            text, regex=regex, ignore_case=ignore_case, terminals=terminals, limit=MAX_MESSAGES
        ):
            place = {"terminal": hits.terminal}
            names = ("session", "position", "kind", "text")
            found += [place | {n: getattr(hit, n) for n in names} for hit in hits.messages]
            found += [place | {"error": hits.error}] if hits.error else []
            more |= hits.more
        result = bounded_list("messages", found)
        return {"messages": result["messages"], "cut": more or result["cut"]}


def reply_fields(agent: Agent) -> Result:
    """The reply of a turn that was waited for, as part of another tool's result."""
    if not isinstance(agent, AgentWithReply) or agent.reply is None:
        return {}
    text, cut = _shortened(agent.reply, MAX_RESULT_CHARS)
    return {"reply": text, "reply_source": agent.reply_source, "reply_cut": agent.reply_cut + cut}


def turn_fields(turn: Turn) -> Turn:
    """With only the start of its reply, so that many turns fit in a result."""
    if turn.reply is None:
        return turn
    text, cut = _shortened(turn.reply, SHORT_CHARS)
    return msgspec.structs.replace(turn, reply=text, reply_cut=turn.reply_cut + cut)


def _shortened(text: str, limit: int) -> tuple[str, int]:
    if (cut := len(text) - limit) <= 0:
        return text, 0
    return f"{text[:limit]}\n[… {cut:,} characters left out …]", cut


def _brief(message: Message) -> Result:
    brief: Result = msgspec.to_builtins(msgspec.structs.replace(message, input=None))
    brief["position"] = message.position
    for name, limit in (("text", MESSAGE_CHARS), ("output", SHORT_CHARS)):
        text, cut = _shortened(brief.get(name, ""), limit)
        if cut:
            brief |= {name: text, "cut": brief.get("cut", 0) + cut}
    return brief
