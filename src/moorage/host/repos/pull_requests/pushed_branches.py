"""Follows the pull requests of a project's worktrees, whether they have terminals or not."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from moorage.host.repos.git.refs import LOCAL_REFS, REMOTE_REFS
from moorage.host.repos.git.running import read_git
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.worktrees.listing import ListedWorktree
from moorage.protocol.sensors import SensorSettings


class PushedBranches:
    """gh is not asked about a branch that was never pushed, since it can have no pull request."""

    def __init__(self, top: Path, pollers: PullRequestPollers) -> None:
        self._top = top
        self._pollers = pollers
        self._followed: dict[tuple[str, str], contextlib.ExitStack] = {}

    async def follow(self, worktrees: Iterable[ListedWorktree]) -> None:
        enabled = self._pollers.preferences.settings.section(SensorSettings).pull_requests
        pushed = await self._pushed() if enabled else set()
        pairs = ((str(entry.folder), entry.worktree.branch) for entry in worktrees)
        self._keep_only({(root, branch) for root, branch in pairs if branch and branch in pushed})

    def close(self) -> None:
        self._keep_only(set())

    def _keep_only(self, wanted: set[tuple[str, str]]) -> None:
        for key in self._followed.keys() - wanted:
            self._followed.pop(key).close()
        for key in wanted - self._followed.keys():
            self._followed[key] = contextlib.ExitStack()
            self._followed[key].enter_context(self._pollers.following(*key))

    async def _pushed(self) -> set[str]:
        """A branch keeps its upstream after the remote's copy was merged and deleted."""
        form = "--format=%(refname) %(upstream:remoteref)"
        listed = await read_git(self._top, "for-each-ref", form, LOCAL_REFS, REMOTE_REFS)
        rows = [row.partition(" ") for row in listed.text.splitlines()]
        on_remote = {ref.split("/", 3)[-1] for ref, _, _ in rows if ref.startswith(REMOTE_REFS)}
        return on_remote | {ref.removeprefix(LOCAL_REFS) for ref, _, upstream in rows if upstream}
