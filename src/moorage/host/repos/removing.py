"""Removing a worktree: naming what would go with it, and saving what git can hold."""

import asyncio
import contextlib
import filecmp
import os
import re
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.repository import (
    Checkout,
    Listed,
    checkout_of,
    list_worktrees,
    real_path,
    shown,
)
from moorage.host.repos.running import CHANGE_TIMEOUT_SECONDS, change_git, read_git
from moorage.host.repos.status import MAX_NAMES, exists, status_of, summarized
from moorage.host.repos.trees import copied_index
from moorage.host.threads import is_folder
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Removal, Removed

SAVED_REFS = "refs/moorage/removed/"
# For commits that are no work of the user's, and must not fail for want of a name.
OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Moorage"), ("EMAIL", "moorage@localhost"))
}
# An ignored folder with more files than this is named without being compared.
MAX_COMPARED_FILES = 2000


class Doomed(NamedTuple):
    main: Path
    listed: Listed
    checkout: Checkout | None  # None if its folder is gone.


async def find_doomed(path: str, repo: str | None) -> Doomed:
    """`path` is the worktree's own folder: one inside it could be meant as just that folder."""
    folder = await real_path(path)
    present = await is_folder(folder)
    checkout = await checkout_of(folder if present or repo is None else Path(repo))
    everything = await list_worktrees(checkout)
    listed = next((e for e in everything if e.worktree.path == shown(folder)), None)
    if listed is None:
        raise MoorageError("not_found", f"{shown(folder)} is not the folder of a worktree")
    if listed.worktree.main:
        raise MoorageError("invalid", f"{folder} is the main worktree, which is never removed")
    if listed.worktree.locked:
        raise MoorageError("conflict", f"{folder} is locked; `git worktree unlock` it first")
    for other in everything:
        if folder in Path(other.worktree.path).parents and not other.worktree.missing:
            raise MoorageError(
                "conflict", f"the worktree {other.worktree.path} is inside it; remove that first"
            )
    return Doomed(Path(everything[0].worktree.path), listed, checkout if present else None)


async def inspect(doomed: Doomed) -> Removal:
    worktree, checkout = doomed.listed.worktree, doomed.checkout
    commits = await _stranded_commits(doomed)
    if checkout is None:
        return Removal(worktree=worktree.path, branch=worktree.branch, commits=commits)
    async with _frank_index(checkout) as (env, submodules):
        status = await status_of(checkout, ignored=True, env=env)
    ignored = await asyncio.to_thread(_unique, status.ignored, checkout.top, doomed.main)
    return Removal(
        worktree=worktree.path,
        branch=worktree.branch,
        changed=summarized(status.changed),
        ignored=summarized(ignored),
        nested=summarized([*status.nested, *submodules]),
        commits=commits,
    )


async def remove(doomed: Doomed, confirmed: Removal) -> Removed:
    removal = await inspect(doomed)
    removal.require(confirmed)
    folder = Path(removal.worktree)
    name = re.sub(r"[^\w-]+", "-", folder.name) + time.strftime("-%Y%m%d-%H%M%S")
    saved = rescued = None
    if removal.commits and doomed.listed.head:
        rescued = f"rescued/{name}"
        await change_git(doomed.main, "branch", rescued, doomed.listed.head)
    if removal.changed and doomed.checkout:
        saved = SAVED_REFS + name
        commit = await _save(doomed.checkout, doomed.listed.head)
        await change_git(doomed.main, "update-ref", saved, commit, "")
    await change_git(doomed.main, "worktree", "remove", "--force", "--", removal.worktree)
    if folder.parent.name.endswith(".worktrees"):
        with contextlib.suppress(OSError):
            folder.parent.rmdir()
    return Removed(worktree=removal.worktree, saved=saved, rescued=rescued)


async def _stranded_commits(doomed: Doomed) -> tuple[str, ...]:
    if doomed.listed.worktree.branch or not doomed.listed.head:
        return ()
    # A remote's branches do not count: the next fetch may take them away.
    reach = (doomed.listed.head, "--not", "--branches", "--tags", "--")
    found = await read_git(
        doomed.main, "log", "-z", f"--max-count={MAX_NAMES}", "--format=%h %<(100,trunc)%s", *reach
    )
    return tuple(shown(line).rstrip() for line in found.fields)


@contextlib.asynccontextmanager
async def _frank_index(checkout: Checkout) -> AsyncIterator[tuple[dict[str, str], list[bytes]]]:
    """A copy of the index that overlooks no file, and the submodules that hold anything."""
    async with copied_index(checkout) as env:
        listing = await read_git(checkout.top, "ls-files", "-z", "-v", "--stage", limit=256 << 20)
        overlooked, submodules = await asyncio.to_thread(_special, checkout, listing.stdout)
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if overlooked else ():
            names = b"\0".join(overlooked) + b"\0"
            await read_git(
                checkout.top, "update-index", flag, "-z", "--stdin", stdin=names, env=env
            )
        yield env, submodules


def _special(checkout: Checkout, listing: bytes) -> tuple[list[bytes], list[bytes]]:
    overlooked, submodules = [], []
    for record in listing.split(b"\0")[:-1]:
        about, name = record.split(b"\t", 1)
        if about[2:8] == b"160000":
            if any((checkout.top / os.fsdecode(name)).glob("*")):
                submodules.append(name + b"/")
        elif about[:1] in b"hsS" and exists(checkout, name):
            overlooked.append(name)
    return overlooked, submodules


async def _save(checkout: Checkout, head: str | None) -> str:
    """A commit of the files as they are. Its parent holds what was staged."""

    async def git(*args: str, ok: tuple[int, ...] = (0,)) -> str:
        options = {"env": env | OWN_IDENTITY, "timeout": CHANGE_TIMEOUT_SECONDS, "ok": ok}
        return (await read_git(checkout.top, *args, **options)).text  # type: ignore[arg-type]

    async def commit(tree: str, parent: str | None, what: str) -> str:
        message = f"{what} in {shown(checkout.top)} when it was removed"
        return await git("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)

    nested = (await status_of(checkout)).nested
    async with _frank_index(checkout) as (env, _):
        if staged := await git("write-tree", ok=(0, 128)):  # There is none during a conflict.
            head = await commit(staged, head, "What was staged")
        others = (f":(exclude,literal){os.fsdecode(name)}" for name in nested)
        await git("add", "--all", "--", ".", *others)
        return await commit(await git("write-tree"), head, "The files")


def _unique(names: list[bytes], top: Path, main: Path) -> list[bytes]:
    """Those of which the main worktree has no exact copy."""
    return [n for n in names if not _is_copy(top / os.fsdecode(n), main / os.fsdecode(n), top)]


def _is_copy(ours: Path, theirs: Path, top: Path) -> bool:
    pending, compared = [(ours, theirs)], 0
    try:
        while pending:
            ours, theirs = pending.pop()
            if (compared := compared + 1) > MAX_COMPARED_FILES:
                return False
            if ours.is_symlink():
                if ours.readlink() != theirs.readlink():
                    return False
            elif theirs.resolve().is_relative_to(top):
                return False  # Only a link to what is about to go.
            elif ours.is_dir():
                pending += [(child, theirs / child.name) for child in ours.iterdir()]
            elif not filecmp.cmp(ours, theirs, shallow=False):
                return False
    except (OSError, RuntimeError):
        return False
    return True
