"""Mirrors every host's pull requests into one collection, and tells the user of their feedback."""

import contextlib
import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.pull_request_news import news_of
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import pull_requests as calls
from moorage.protocol.attention import Notice
from moorage.protocol.checkouts import Locate
from moorage.protocol.errors import MoorageError
from moorage.protocol.pull_requests import PULL_REQUESTS, PullRequestState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_FOLLOWED = 2000  # On one host.
MAX_REMEMBERED_WORKTREES = 1000
MAX_REMEMBERED_IDS = 500  # For one worktree.


class _Handled(Struct, frozen=True):
    """The ids of the feedback that the user was told of, and of what was sent to the agent."""

    told: tuple[str, ...] = ()
    sent: tuple[str, ...] = ()
    at: float = 0


class PullRequests:
    def __init__(
        self,
        collections: Collections,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        inbox: NoticeInbox,
        prompts: AgentPrompts,
        worktrees: WorktreeManager,
        tasks: Tasks,
    ) -> None:
        self.records = collections.live(PULL_REQUESTS)
        self._handled = collections.private("pull-request-feedback", _Handled)
        self._hosts = hosts
        self._terminals = terminals
        self._inbox = inbox
        self._prompts = prompts
        self._worktrees = worktrees
        self._tasks = tasks
        hosts.connected.connect(lambda link: tasks.start(self._watch(link)))
        hosts.states.changed.connect(self._on_host_changed)
        self.records.changed.connect(self._tell)

    def register(self, router: Router) -> None:
        add, finish = router.add, self._tasks.finish
        add(calls.ListPullRequests, self._serve_list, scoped=True)
        add(calls.ReadFeedback, self._serve_feedback, scoped=True)
        add(calls.SendFeedback, lambda *args: finish(self._serve_send(*args)), scoped=True)

    async def _watch(self, link: HostLink) -> None:
        """Follow a host until it disconnects. The last states stay until it is back."""
        with contextlib.suppress(MoorageError):
            async for states in (await link.ready()).stream(calls.WatchPullRequests()):
                self._replace(link.location, states[:MAX_FOLLOWED])

    def _on_host_changed(self, location: str, _old: object, new: object) -> None:
        if new is None:
            self._replace(location, [])

    def _replace(self, location: str, states: list[PullRequestState]) -> None:
        located = {pr.key: pr for pr in (replace(pr, location=location) for pr in states)}
        for key, old in list(self.records.items()):
            if old.location == location and key not in located:
                self.records.drop(key)
        for key, pr in located.items():
            if self.records.get(key) != pr:
                self.records.put(key, pr)

    def _tell(self, key: str, _: PullRequestState | None, pr: PullRequestState | None) -> None:
        if pr is None:
            return
        for news in news_of(pr, self._handled_of(key).told):
            notice_id = f"pull-request:{news.topic}:{pr.url}"
            # After an error, an empty list may only mean that nothing could be read.
            if news.title or not (news.ids or pr.error):
                self._inbox.withdraw(notice_id)
            if news.title and (terminal := self._terminal_for(pr)):
                notice = Notice(
                    id=notice_id,
                    terminal=terminal,
                    kind="notification",
                    at=time.time(),
                    title=news.title,
                    text=news.text,
                    pull_request=key,
                )
                # Looking at the terminal does not show what happened on GitHub.
                self._inbox.post(notice, always=not self._terminals.authored[terminal].muted)
                self._remember(key, told=news.ids)

    def _terminal_for(self, pr: PullRequestState) -> str | None:
        """A notice belongs to a terminal: the worktree's agent, or the nearest other one."""
        if agent := self._prompts.agent_in(pr.location, pr.worktree):
            return agent
        there = self._worktrees.terminals_in(pr.location, pr.worktree)
        others = (half.id for half in self._terminals.within(pr.location) if not half.muted)
        return next(iter(there), None) or next(others, None)

    def _handled_of(self, key: str) -> _Handled:
        return self._handled.get(key) or _Handled()

    def _remember(self, key: str, *, told: Iterable[str] = (), sent: Iterable[str] = ()) -> None:
        def latest(old: tuple[str, ...], new: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys([*new, *old]))[:MAX_REMEMBERED_IDS]

        old = self._handled_of(key)
        self._handled.put(
            key, _Handled(latest(old.told, told), latest(old.sent, sent), time.time())
        )
        by_age = sorted(self._handled.items(), key=lambda item: item[1].at)
        for oldest, _ in by_age[:-MAX_REMEMBERED_WORKTREES]:
            self._handled.drop(oldest)

    async def _serve_list(
        self, _: calls.ListPullRequests, channel: Channel
    ) -> list[PullRequestState]:
        return [pr for pr in self.records.values() if channel.scope in (None, pr.location)]

    async def _serve_feedback(self, call: calls.ReadFeedback, channel: Channel) -> calls.Feedback:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        _, path = await repo_and_root(link, call.path)
        sent = self._handled_of(f"{link.location}:{path}").sent
        return await link.call(calls.ReadCheckoutFeedback(call.path, call.max_chars, sent))

    async def _serve_send(self, call: calls.SendFeedback, channel: Channel) -> str:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        _, path = await repo_and_root(link, call.path)
        terminal = await self._prompts.submit_to_worktree(link.location, path, call.text)
        self._remember(f"{link.location}:{path}", sent=(key[:200] for key in call.items))
        return terminal


async def repo_and_root(link: HostLink, path: str) -> tuple[str, str]:
    where = await link.call(Locate(path))
    if where.worktree is None:
        raise MoorageError("not_found", f"{where.folder} is not in a git repository")
    return where.repo, where.worktree.path
