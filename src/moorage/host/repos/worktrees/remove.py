"""Removes a worktree: lists what would be lost, and first saves what git can store."""

import asyncio
import contextlib
import filecmp
import os
import re
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.index import copied_index
from moorage.host.repos.git.locations import (
    RepoFolders,
    exists_in_worktree,
    real_path,
    repo_folders,
)
from moorage.host.repos.git.running import (
    CHANGE_TIMEOUT_SECONDS,
    MOORAGE_IDENTITY,
    change_git,
    read_git,
)
from moorage.host.repos.git.status import MAX_NAMES, read_status, summarize_names
from moorage.host.repos.worktrees.listing import ListedWorktree, list_worktrees
from moorage.host.threads import is_folder
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Removal, Removed

SAVED_REFS = "refs/moorage/removed/"
# An ignored folder with more files than this is listed as a loss without being compared.
MAX_COMPARED_FILES = 2000


class RemovalTarget(NamedTuple):
    """A worktree that may be removed."""

    main: Path  # The main worktree, in which git is run.
    listed: ListedWorktree
    repo: RepoFolders | None  # None if the worktree's folder is gone.


async def find_removal_target(path: str, repo_path: str | None) -> RemovalTarget:
    """Find the worktree whose root is `path`, and check that it may be removed.

    A subfolder is refused, since the user might mean to remove only that folder. `repo_path` finds
    the repository when the worktree's folder is gone.
    """
    folder = await real_path(path)
    present = await is_folder(folder)
    repo = await repo_folders(folder if present or repo_path is None else Path(repo_path))
    worktrees = await list_worktrees(repo)
    listed = next((e for e in worktrees if e.folder == folder), None)
    if listed is None:
        raise MoorageError("not_found", f"{shown_name(folder)} is not the folder of a worktree")
    if listed.worktree.main:
        raise MoorageError("invalid", f"{folder} is the main worktree, which is never removed")
    if listed.worktree.locked:
        raise MoorageError("conflict", f"{folder} is locked; `git worktree unlock` it first")
    for other in worktrees:
        if folder in other.folder.parents and not other.worktree.missing:
            raise MoorageError(
                "conflict", f"the worktree {other.worktree.path} is inside it; remove that first"
            )
    return RemovalTarget(worktrees[0].folder, listed, repo if present else None)


async def list_losses(target: RemovalTarget) -> Removal:
    """What removing the worktree would lose. Nothing is changed."""
    worktree, repo = target.listed.worktree, target.repo
    commits = await _commits_on_no_branch(target)
    if repo is None:
        return Removal(worktree=worktree.path, branch=worktree.branch, commits=commits)
    async with _index_without_skip_flags(repo) as (env, submodules):
        status = await read_status(repo, ignored=True, env=env)
    ignored = await asyncio.to_thread(_without_copies, status.ignored, repo.top, target.main)
    return Removal(
        worktree=worktree.path,
        branch=worktree.branch,
        changed=summarize_names(status.changed),
        ignored=summarize_names(ignored),
        nested=summarize_names([*status.untracked_folders, *submodules]),
        commits=commits,
    )


async def remove_worktree(target: RemovalTarget, confirmed: Removal) -> Removed:
    """Remove the worktree, unless that would lose something that `confirmed` does not list."""
    removal = await list_losses(target)
    removal.require(confirmed)
    folder = target.listed.folder
    name = re.sub(r"[^\w-]+", "-", folder.name) + time.strftime("-%Y%m%d-%H%M%S")
    saved = rescued = None
    if removal.commits and target.listed.head:
        rescued = f"rescued/{name}"
        await change_git(target.main, "branch", rescued, target.listed.head)
    if removal.changed and target.repo:
        saved = SAVED_REFS + name
        commit = await _save_changes(target.repo, target.listed.head)
        await change_git(target.main, "update-ref", saved, commit, "")
    await change_git(target.main, "worktree", "remove", "--force", "--", str(folder))
    if folder.parent.name.endswith(".worktrees"):
        with contextlib.suppress(OSError):
            folder.parent.rmdir()
    return Removed(worktree=removal.worktree, saved=saved, rescued=rescued)


async def _commits_on_no_branch(target: RemovalTarget) -> tuple[str, ...]:
    if target.listed.worktree.branch or not target.listed.head:
        return ()
    # Being on a remote branch does not make a commit safe: the next fetch may delete that branch.
    revisions = (target.listed.head, "--not", "--branches", "--tags", "--")
    found = await read_git(
        target.main,
        "log",
        "-z",
        f"--max-count={MAX_NAMES}",
        "--format=%h %<(100,trunc)%s",
        *revisions,
    )
    return tuple(shown_name(line).rstrip() for line in found.fields)


@contextlib.asynccontextmanager
async def _index_without_skip_flags(
    repo: RepoFolders,
) -> AsyncIterator[tuple[dict[str, str], list[bytes]]]:
    """Yield the environment for a copy of the index, and the submodules that are not empty.

    The copy has no assume-unchanged or skip-worktree flags, which would hide a file's changes.
    """
    async with copied_index(repo) as env:
        listing = await read_git(repo.top, "ls-files", "-z", "-v", "--stage", limit=256 << 20)
        skipped, submodules = await asyncio.to_thread(
            _skipped_files_and_submodules, repo, listing.stdout
        )
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if skipped else ():
            names = b"\0".join(skipped) + b"\0"
            await read_git(repo.top, "update-index", flag, "-z", "--stdin", stdin=names, env=env)
        yield env, submodules


def _skipped_files_and_submodules(
    repo: RepoFolders, listing: bytes
) -> tuple[list[bytes], list[bytes]]:
    skipped, submodules = [], []
    for record in listing.split(b"\0")[:-1]:
        info, name = record.split(b"\t", 1)
        if info[2:8] == b"160000":  # The mode of a submodule.
            if any((repo.top / os.fsdecode(name)).glob("*")):
                submodules.append(name + b"/")
        # `ls-files -v` marks skip-worktree with S, and assume-unchanged with lower case.
        elif info[:1] in b"hsS" and exists_in_worktree(repo, name):
            skipped.append(name)
    return skipped, submodules


async def _save_changes(repo: RepoFolders, head: str | None) -> str:
    """Commit the files as they are, on no branch. The commit's parent holds what was staged."""

    async def git(*args: str, ok: tuple[int, ...] = (0,)) -> str:
        options = {"env": env | MOORAGE_IDENTITY, "timeout": CHANGE_TIMEOUT_SECONDS, "ok": ok}
        return (await read_git(repo.top, *args, **options)).text  # type: ignore[arg-type]

    async def commit(tree: str, parent: str | None, what: str) -> str:
        message = f"{what} in {shown_name(repo.top)} when it was removed"
        return await git("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)

    nested = (await read_status(repo)).untracked_folders
    async with _index_without_skip_flags(repo) as (env, _):
        if staged := await git("write-tree", ok=(0, 128)):  # This fails during a conflict.
            head = await commit(staged, head, "What was staged")
        others = (f":(exclude,literal){os.fsdecode(name)}" for name in nested)
        await git("add", "--all", "--", ".", *others)
        return await commit(await git("write-tree"), head, "The files")


def _without_copies(names: list[bytes], top: Path, main: Path) -> list[bytes]:
    """Leave out the names of which the main worktree has an exact copy."""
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
                return False  # The main worktree only links into the one being removed.
            elif ours.is_dir():
                pending += [(child, theirs / child.name) for child in ours.iterdir()]
            elif not filecmp.cmp(ours, theirs, shallow=False):
                return False
    except (OSError, RuntimeError):
        return False
    return True
