"""Removes a worktree: lists what would be lost, and first saves what git can store."""

import asyncio
import contextlib
import filecmp
import os
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import (
    RepoFolders,
    real_path,
    repo_folders,
)
from moorage.host.repos.git.running import (
    change_git,
    read_git,
)
from moorage.host.repos.git.status import MAX_NAMES, read_status, summarize_names
from moorage.host.repos.trees.submodules import checked_out
from moorage.host.repos.worktrees import saved_work, submodules
from moorage.host.repos.worktrees.listing import ListedWorktree, list_worktrees
from moorage.host.threads import is_folder
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import LARGE_BYTES, Removal, Removed

MAX_LARGE = 10  # How many large files are named with their sizes.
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
    async with saved_work.index_without_skip_flags(repo) as env:
        status = await read_status(repo, ignored=True, env=env)
    ignored = await asyncio.to_thread(_without_copies, status.ignored, repo.top, target.main)
    uncommitted, unsaved = await _submodules_with_losses(repo)
    sizes = await asyncio.to_thread(_sizes, repo.top, status.changed)
    return Removal(
        worktree=worktree.path,
        branch=worktree.branch,
        changed=summarize_names([*status.changed, *uncommitted]),
        ignored=summarize_names(ignored),
        nested=summarize_names([*status.untracked_folders, *unsaved]),
        commits=commits,
        changed_bytes=sizes.total(),
        large={name: size for name, size in sizes.most_common(MAX_LARGE) if size >= LARGE_BYTES},
    )


async def remove_worktree(target: RemovalTarget, confirmed: Removal, *, force: bool) -> Removed:
    """Remove the worktree, unless that would lose something that `confirmed` does not list."""
    removal = await list_losses(target)
    if not force:
        removal.require(confirmed)
    folder = target.listed.folder
    name = re.sub(r"[^\w-]+", "-", folder.name) + time.strftime("-%Y%m%d-%H%M%S")
    saved = rescued = None
    if removal.commits and target.listed.head:
        rescued = f"rescued/{name}"
        await change_git(target.main, "branch", rescued, target.listed.head)
    if removal.changed and target.repo:
        saved = await saved_work.save(target.repo, removal.branch, name)
    if repo := target.repo or await _folders_of_missing(target):
        await submodules.save_commits(repo, target.main)
    await delete_worktree(target.main, folder)
    return Removed(worktree=removal.worktree, saved=saved, rescued=rescued)


async def delete_worktree(main: Path, folder: Path, *, even_if_locked: bool = False) -> None:
    force = ["--force"] * (2 if even_if_locked else 1)
    await change_git(main, "worktree", "remove", *force, "--", str(folder))
    if folder.parent.name.endswith(".worktrees"):
        with contextlib.suppress(OSError):
            folder.parent.rmdir()


async def _folders_of_missing(target: RemovalTarget) -> RepoFolders | None:
    """A worktree whose folder is gone still has its git directory, with its submodules' clones."""
    common, folder = (await repo_folders(target.main)).common_dir, target.listed.folder
    for file in common.glob("worktrees/*/gitdir"):
        if (file.parent / os.fsdecode(file.read_bytes().rstrip(b"\n"))).resolve().parent == folder:
            return RepoFolders(folder, file.parent, common)
    return None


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


async def _submodules_with_losses(repo: RepoFolders) -> tuple[list[bytes], list[bytes]]:
    """The submodules with uncommitted files, and those that hold something that is not saved."""
    uncommitted, unsaved = [], []
    found = await checked_out(repo)
    for path, inner in found.items():
        status = await read_status(inner, ignored=True)
        deeper = await _submodules_with_losses(inner)
        if status.changed or deeper[0]:
            uncommitted.append(path)
        if (
            status.ignored
            or status.untracked_folders
            or deeper[1]
            or inner.top in inner.git_dir.parents
        ):
            unsaved.append(path + b"/")
    # A repository that was added with `git add` has a submodule's mode, but is not declared.
    index = (await read_git(repo.top, "ls-files", "-z", "--stage", limit=256 << 20)).fields
    links = {row.partition(b"\t")[2] for row in index if row.startswith(b"160000")} - found.keys()
    unsaved += [path + b"/" for path in links if any((repo.top / os.fsdecode(path)).glob("*"))]
    return uncommitted, unsaved


def _sizes(top: Path, names: list[bytes]) -> Counter[str]:
    sizes = Counter[str]()
    for name in names:
        with contextlib.suppress(OSError):
            sizes[shown_name(name)] = (top / os.fsdecode(name)).lstat().st_size
    return sizes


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
