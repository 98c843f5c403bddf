"""The uncommitted files of removed worktrees: saving, listing, restoring and expiring them.

Each is a commit under `SAVED_REFS`. Its parent holds what was staged, and the parent of that is
the worktree's last commit. A commit without the trailers of format 2 never expires.
"""

import asyncio
import contextlib
import os
import re
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.repos.git.index import copied_index
from moorage.host.repos.git.locations import RepoFolders, exists_in_worktree
from moorage.host.repos.git.refs import resolve_commit
from moorage.host.repos.git.running import (
    CHANGE_TIMEOUT_SECONDS,
    MOORAGE_IDENTITY,
    change_git,
    read_git,
)
from moorage.host.repos.git.status import read_status
from moorage.host.repos.trees.submodules import checked_out
from moorage.host.repos.worktrees import submodules
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import SavedWork, WorktreeSettings

SAVED_REFS = "refs/moorage/removed/"
MAX_LISTED = 200
_FORMAT = "Moorage-Format: 2"
_STAGED = "What was staged"
# Git otherwise refuses to add or write a file outside a sparse checkout.
_NOT_SPARSE = "core.sparseCheckout=false"


class SavedCommits(NamedTuple):
    name: str
    branch: str | None
    files: str
    staged: str | None  # None if a conflict was in the index.
    head: str | None


@contextlib.asynccontextmanager
async def index_without_skip_flags(repo: RepoFolders) -> AsyncIterator[dict[str, str]]:
    """Yield the environment for a copy of the index.

    The copy has no assume-unchanged or skip-worktree flags, which would hide a file's changes.
    """
    async with copied_index(repo) as copy:
        env = copy | {"GIT_CONFIG_PARAMETERS": f"'{_NOT_SPARSE}'"}
        listing = await read_git(repo.top, "ls-files", "-z", "-v", limit=256 << 20)
        # `ls-files -v` marks skip-worktree with S, and assume-unchanged with lower case.
        flagged = [record[2:] for record in listing.fields if record[:1] in b"hsS"]
        present = await asyncio.to_thread(
            lambda: [n for n in flagged if exists_in_worktree(repo, n)]
        )
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if present else ():
            names = b"\0".join(present) + b"\0"
            await read_git(repo.top, "update-index", flag, "-z", "--stdin", stdin=names, env=env)
        yield env


async def save(repo: RepoFolders, branch: str | None, name: str) -> str:
    """Commit the files as they are, on no branch, and return the ref that holds them."""
    ref, number = SAVED_REFS + name, 1
    while await resolve_commit(repo.top, ref):
        ref = f"{SAVED_REFS}{name}-{(number := number + 1)}"
    trailers = _FORMAT + (f"\nBranch: {branch}" if branch else "")
    await change_git(repo.top, "update-ref", ref, await _commit_files(repo, trailers), "")
    return ref


async def _commit_files(repo: RepoFolders, trailers: str) -> str:
    async def git(*args: str, ok: tuple[int, ...] = (0,)) -> str:
        options = {"env": env | MOORAGE_IDENTITY, "timeout": CHANGE_TIMEOUT_SECONDS, "ok": ok}
        return (await read_git(repo.top, *args, **options)).text  # type: ignore[arg-type]

    async def commit(tree: str, parent: str | None, what: str) -> str:
        message = f"{what} in {shown_name(repo.top)} when it was removed\n\n{trailers}"
        return await git("commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)

    head = await resolve_commit(repo.top, "HEAD")
    nested = (await read_status(repo)).untracked_folders
    async with index_without_skip_flags(repo) as env:
        if staged := await git("write-tree", ok=(0, 128)):  # This fails during a conflict.
            head = await commit(staged, head, _STAGED)
        others = (f":(exclude,literal){os.fsdecode(name)}" for name in nested)
        await git("add", "--all", "--", ".", *others)
        for path, inner in (await checked_out(repo)).items():
            if await has_uncommitted_files(inner):
                files = await _commit_files(inner, trailers)
                # The ref makes `submodules.save_commits` take this commit along.
                await change_git(inner.top, "update-ref", submodules.KEPT_REFS + files, files)
                link = f"160000,{files},{os.fsdecode(path)}"
                await git("update-index", "--add", "--cacheinfo", link)
        return await commit(await git("write-tree"), head, "The files")


async def has_uncommitted_files(repo: RepoFolders) -> bool:
    """Whether the repository or any of its submodules has some."""
    if (await read_status(repo)).changed:
        return True
    return any([await has_uncommitted_files(each) for each in (await checked_out(repo)).values()])


async def _records(top: Path, settings: WorktreeSettings) -> list[SavedWork]:
    form = "--format=%(refname)%00%(committerdate:unix)%00%(contents:body)%00"
    fields = (await read_git(top, "for-each-ref", "--sort=-committerdate", form, SAVED_REFS)).fields
    found = []
    for first, date, body in zip(*[map(shown_name, fields)] * 3, strict=True):
        ref, saved_at = first.strip(), float(date or 0)
        branch = re.search(r"^Branch: (.+)$", body, re.MULTILINE)
        expires_at = saved_at + settings.saved_days * 86_400 if _FORMAT in body else None
        found.append(
            SavedWork(
                name=ref.removeprefix(SAVED_REFS),
                ref=ref,
                branch=branch[1] if branch else None,
                saved_at=saved_at,
                expires_at=expires_at,
            )
        )
    return found


async def expire(top: Path, settings: WorktreeSettings) -> list[SavedWork]:
    """Delete the saved work that is too old, and return the rest, newest first."""
    kept = []
    for saved in await _records(top, settings):
        if saved.expires_at is not None and saved.expires_at <= time.time():
            await drop(top, saved.name)
        else:
            kept.append(saved)
    return kept


async def list_saved(top: Path, settings: WorktreeSettings) -> list[SavedWork]:
    listed = []
    for saved in (await expire(top, settings))[:MAX_LISTED]:
        commits = await find(top, saved.name)
        sides = (commits.head, commits.files) if commits.head else (commits.files,)
        command = "diff-tree" if commits.head else "ls-tree"
        names = await read_git(top, command, "-r", "-z", "--name-only", *sides)
        listed.append(replace(saved, changed_count=len(names.fields)))
    return listed


async def drop(top: Path, name: str) -> None:
    saved = await find(top, name)
    await read_git(top, "update-ref", "-d", SAVED_REFS + saved.name, saved.files)


async def find(top: Path, name: str) -> SavedCommits:
    """`name` may also be the whole ref."""
    name = name.removeprefix(SAVED_REFS)
    saved = next((s for s in await _records(top, WorktreeSettings()) if s.name == name), None)
    if saved is None:
        hint = "`moorage worktree saved` lists it"
        raise MoorageError("not_found", f"no saved work is named {name[:80]!r}; {hint}")
    log = ("log", "--first-parent", "--max-count=3", "--format=%H %s", saved.ref, "--")
    rows = [row.split(" ", 1) for row in (await read_git(top, *log)).text.split("\n")]
    files = rows.pop(0)[0]
    staged = rows.pop(0)[0] if rows and rows[0][1].startswith(_STAGED) else None
    return SavedCommits(name, saved.branch, files, staged, rows[0][0] if rows else None)


async def restore(top: Path, saved: SavedCommits, source: Path | None) -> list[str]:
    """Put the saved files and index into a clean checkout of `saved.head`. Returns warnings."""
    switch = ("-c", _NOT_SPARSE, "read-tree", "--no-recurse-submodules", "-m")
    await change_git(top, *switch, "-u", "HEAD", saved.files)
    warnings = await submodules.fill(top, source)
    await change_git(top, *switch, "-i", saved.files, saved.staged or "HEAD")
    return warnings
