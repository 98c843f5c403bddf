"""Serves the archive's calls: the size of a worktree, and the deletion of a merged branch."""

import asyncio
import contextlib
import os
from pathlib import Path

from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.refs import LOCAL_REFS, resolve_commit
from moorage.host.repos.git.running import change_git
from moorage.host.repos.services import RepoServices
from moorage.protocol.archive import DeleteBranch, MeasureFolder
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

BLOCK_BYTES = 512


def register(router: Router, services: RepoServices) -> None:
    async def measure(call: MeasureFolder, _: Channel) -> int:
        return await asyncio.to_thread(_own_bytes, await real_path(call.path))

    async def delete_branch(call: DeleteBranch, _: Channel) -> bool:
        repo = await repo_folders(await real_path(call.repo))
        async with services.lock(repo):
            if await resolve_commit(repo.top, LOCAL_REFS + call.branch) != call.head:
                return False
            await change_git(repo.top, "branch", "-D", "--", call.branch)
            return True

    router.add(MeasureFolder, measure)
    router.add(DeleteBranch, delete_branch)


def _own_bytes(folder: Path) -> int:
    """A file with further hard links, as package managers make them, would not be freed."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                found = Path(parent, name).lstat()
                total += found.st_blocks * BLOCK_BYTES * (found.st_nlink == 1)
    return total
