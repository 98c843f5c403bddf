"""Gives one notice for all the agents that have reached the same limit."""

import asyncio
import time
import uuid

from msgspec import Struct
from msgspec.structs import replace

from moorage.agents.limits import is_same_reset
from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.attention import Notice
from moorage.protocol.limits import limit_phrase
from moorage.protocol.records import Observed
from moorage.protocol.sensed import Limit


class _Group(Struct, frozen=True):
    """Agents of one kind that wait for the same reset. Its key is its notice's id."""

    agent: str
    until: float | None
    at: float
    terminals: tuple[str, ...] = ()
    told: str | None = None  # The terminal that the notice names, once the user has been told.


def stopping_limit(observed: Observed | None) -> Limit | None:
    limit = observed.agent.limit if observed and observed.agent else None
    return limit if limit and limit.kind == "limited" else None


class LimitNotices:
    def __init__(
        self, collections: Collections, terminals: TerminalCatalog, inbox: NoticeInbox
    ) -> None:
        self._terminals = terminals
        self._inbox = inbox
        self._groups = collections.private("limit-groups", _Group)
        self._changed: set[str] = set()
        terminals.observed.changed.connect(self._on_changed)

    def _on_changed(self, key: str, old: Observed | None, new: Observed | None) -> None:
        grouped = any(key in group.terminals for group in self._groups.values())
        if stopping_limit(old) != stopping_limit(new) or (grouped and not stopping_limit(new)):
            if not self._changed:  # Wait for the rest of the host's update.
                asyncio.get_running_loop().call_soon(self._regroup)
            self._changed.add(key)

    def _regroup(self) -> None:
        changed, self._changed = self._changed, set()
        groups, joined = dict(self._groups), dict[str, list[str]]()
        for terminal in sorted(changed):
            authored = self._terminals.authored.get(terminal)
            if authored and authored.state == "sleeping":
                continue  # Its work is still undone, so its notice stays.
            own = self._group_for(terminal, groups)
            for key, group in groups.items():
                if key == own and terminal not in group.terminals:
                    groups[key] = replace(group, terminals=(*group.terminals, terminal))
                    joined.setdefault(key, []).append(terminal)
                elif key != own and terminal in group.terminals:
                    others = tuple(each for each in group.terminals if each != terminal)
                    groups[key] = replace(group, terminals=others)
        for key, group in groups.items():
            if group != self._groups.get(key):
                self._publish(key, group, joined.get(key, []))

    def _group_for(self, terminal: str, groups: dict[str, _Group]) -> str | None:
        """The key of the group of the terminal's limit, which is added to `groups` if it is new."""
        observed = self._terminals.observed.get(terminal)
        if not (observed and observed.agent and (limit := stopping_limit(observed))):
            return None
        for key, group in groups.items():
            if group.agent == observed.agent.name and is_same_reset(group.until, limit.until):
                return key
        key = f"limit:{uuid.uuid4().hex[:12]}"
        groups[key] = _Group(observed.agent.name, limit.until, time.time())
        return key

    def _publish(self, key: str, group: _Group, joined: list[str]) -> None:
        if not group.terminals:
            self._groups.drop(key)
            self._inbox.withdraw(key)
            return
        if group.told:
            named = group.told if group.told in group.terminals else group.terminals[0]
            self._inbox.amend(self._notice(key, group, named))
            self._groups.put(key, replace(group, told=named))
            return
        # The inbox takes no notice for a terminal that is muted or looked at.
        posted = (each for each in joined if self._inbox.post(self._notice(key, group, each)))
        self._groups.put(key, replace(group, told=next(posted, None)))

    def _notice(self, key: str, group: _Group, terminal: str) -> Notice:
        limit = stopping_limit(self._terminals.observed.get(terminal))
        count = len(group.terminals)
        subject = f"{group.agent} is" if count == 1 else f"{count} {group.agent} agents are"
        phrase = limit_phrase(Limit(kind="limited", until=group.until), group.at)
        return Notice(
            id=key,
            terminal=terminal,
            kind="limit",
            at=group.at,
            title=f"{subject} {phrase if phrase.startswith('limited') else 'limited'}",
            text=limit.text if limit else "",
            others=tuple(each for each in group.terminals if each != terminal),
        )
