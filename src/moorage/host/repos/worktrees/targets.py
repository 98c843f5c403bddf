"""Finds the branch that a worktree starts from and is compared with, and fetches it."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, REMOTE_REFS, contains_commit, resolve_commit
from moorage.host.repos.git.running import change_git, read_git
from moorage.protocol.errors import MoorageError
from moorage.rpc.tasks import Tasks

_USUAL_DEFAULTS = ("main", "master", "trunk")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


class Upstream(NamedTuple):
    """A remote's copy of a branch."""

    remote: str
    remote_ref: str  # Its name on the remote.
    ref: str  # The remote-tracking ref, which may not have been fetched yet.

    @property
    def name(self) -> str:
        return self.ref.removeprefix(REMOTE_REFS)


class TargetTip(NamedTuple):
    name: str  # Such as `main` or `origin/main`.
    commit: str
    # The upstream, if the local branch was chosen although the upstream has other commits too.
    diverged_from: str | None = None


async def remotes_of(top: Path) -> list[str]:
    """The remotes' names, `origin` first."""
    return sorted((await read_git(top, "remote")).text.split(), key=lambda name: name != "origin")


async def default_branch(top: Path) -> str | None:
    """The branch that a remote's HEAD names, or else the one that has a usual name."""
    remotes = await remotes_of(top)
    for remote in remotes:
        prefix = f"{REMOTE_REFS}{remote}/"
        head = (await read_git(top, "symbolic-ref", "--quiet", prefix + "HEAD", ok=(0, 1))).text
        if head and await resolve_commit(top, head):
            branch = head.removeprefix(prefix)
            local = await resolve_commit(top, LOCAL_REFS + branch)
            return branch if local else f"{remote}/{branch}"
    for name in _USUAL_DEFAULTS:
        if await resolve_commit(top, LOCAL_REFS + name):
            return name
    return None


async def find_upstream(top: Path, base: str) -> Upstream | None:
    """The remote's copy of `base`, which is a local branch or a name such as `origin/main`."""
    form = "--format=%(refname) %(upstream:remotename) %(upstream:remoteref) %(upstream)"
    listed = (await read_git(top, "for-each-ref", form, LOCAL_REFS + base)).text.partition("\n")[0]
    ref, *configured = listed.split(" ")
    if ref == LOCAL_REFS + base and configured[-1].startswith(REMOTE_REFS):
        return Upstream(*configured)
    remotes = await remotes_of(top)
    if ref == LOCAL_REFS + base:
        # The branches of a bare clone have no upstream in the configuration.
        return Upstream(remotes[0], ref, f"{REMOTE_REFS}{remotes[0]}/{base}") if remotes else None
    remote, _, branch = base.partition("/")
    known = branch and remote in remotes
    return Upstream(remote, LOCAL_REFS + branch, REMOTE_REFS + base) if known else None


async def find_target(top: Path, base: str) -> TargetTip | None:
    """The tip of the branch `base`, or of its upstream if that has all its commits and more."""
    local = await resolve_commit(top, LOCAL_REFS + base)
    upstream = await find_upstream(top, base)
    remote = await resolve_commit(top, upstream.ref) if upstream else None
    if not (upstream and remote) or remote == local:
        return TargetTip(base, local) if local else None
    if not local or await contains_commit(top, remote, local):
        return TargetTip(upstream.name, remote)
    diverged = not await contains_commit(top, local, remote)
    return TargetTip(base, local, upstream.name if diverged else None)


class Fetcher:
    """Fetches branches. A slow fetch is not waited for, but it goes on for the next caller."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        # By repository and ref: the running fetch, and when callers stop waiting for it.
        self._running: dict[tuple[Path, str], tuple[asyncio.Task[str | None], float]] = {}

    async def fetch(self, repo: RepoFolders, base: str, seconds: float) -> list[str]:
        """Fetch the upstream of `base`. Returns a warning if that did not succeed in time."""
        upstream = await find_upstream(repo.top, base) if seconds else None
        if upstream is None:
            return []
        key, now = (repo.common_dir, upstream.ref), asyncio.get_running_loop().time()
        if key not in self._running:
            task = self._tasks.start(_fetch(repo.top, upstream))
            task.add_done_callback(lambda _: self._running.pop(key))
            self._running[key] = task, now + seconds
        task, deadline = self._running[key]
        await asyncio.wait([task], timeout=max(0, deadline - now))
        cause = task.result() if task.done() else f"there was no answer within {seconds:g} s"
        return [f"{upstream.name} was not fetched, so it may be out of date: {cause}"] * bool(cause)


async def _fetch(top: Path, upstream: Upstream) -> str | None:
    """Returns why the fetch failed. A branch that exists only here is no failure."""
    refspec = f"+{upstream.remote_ref}:{upstream.ref}"
    try:
        fetched = await change_git(top, *_FETCH, "--", upstream.remote, refspec, ok=range(256))
    except MoorageError as error:
        return error.message
    if fetched.code == 0 or b"couldn't find remote ref" in fetched.stderr:
        return None
    return fetched._replace(stderr=fetched.stderr.strip().partition(b"\n")[0]).error_summary
