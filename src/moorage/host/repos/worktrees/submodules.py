"""Fills a worktree's submodules, and saves their commits before the worktree is deleted.

Git gives each worktree its own clone of a submodule, and deletes that clone with the worktree.
"""

import asyncio
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import RepoFolders, worktree_folders
from moorage.host.repos.git.running import change_git, read_git

# In the main worktree's clone of a submodule, these refs hold the commits made in other worktrees.
KEPT_REFS = "refs/moorage/kept/"
_ANY_STATUS = range(256)


async def fill(top: Path, source: Path | None, only: Collection[str] | None = None) -> list[str]:
    """Check out the submodules at the commits in the index. Returns a warning for each failure.

    They are cloned from those of the checkout `source`, which needs no network and brings its
    unpushed commits. One that `source` has left empty stays empty.
    """
    warnings = []
    for name, path in await _declared(top):
        theirs = await _own_repository(source / path) if source else None
        left_empty = source and not theirs and (source / path).is_dir()
        present = await _own_repository(top / path)
        if (left_empty and not present) or (only is not None and path not in only):
            continue
        # An absolute path, so that `unfinished.py` can tell this git by its arguments.
        update = ("submodule", "--quiet", "update", "--init", "--", f":(literal){top / path}")
        if theirs and not present:
            local = (f"submodule.{name}.url={theirs.git_dir}", "protocol.file.allow=always")
            await change_git(top, "-c", local[0], "-c", local[1], *update, ok=_ANY_STATUS)
            present = await _own_repository(top / path)
            if present:
                await _take_remote(present, theirs)
        if theirs and present:
            # Git goes to the network for any commit that no ref leads to.
            refspecs = ("+HEAD:refs/moorage/source", f"+{KEPT_REFS}*:{KEPT_REFS}*")
            await _fetch(present.git_dir, theirs.git_dir, *refspecs)
        if (done := await change_git(top, *update, ok=_ANY_STATUS)).code:
            warnings.append(f"the submodule {shown_name(path)} is not filled: {done.error_summary}")
        else:
            warnings += await fill(top / path, theirs.top if theirs else None)
    return warnings


async def _declared(top: Path) -> list[tuple[str, str]]:
    """The name and path of each submodule that the index has, and a sparse checkout includes."""
    if not (top / ".gitmodules").is_file():
        return []
    listing = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    fields = (await read_git(top, *listing, ok=(0, 1, 3, 128))).fields
    index = (await read_git(top, "ls-files", "-z", "--stage", limit=256 << 20)).fields
    links = {os.fsdecode(row.partition(b"\t")[2]) for row in index if row.startswith(b"160000")}
    settings = (os.fsdecode(field).partition("\n") for field in fields)
    return [
        (key.removeprefix("submodule.").removesuffix(".path"), path)
        for key, _, path in settings
        if path in links and (top / path).is_dir()
    ]


async def _own_repository(folder: Path) -> RepoFolders | None:
    return await worktree_folders(folder) if os.path.lexists(folder / ".git") else None


async def _take_remote(clone: RepoFolders, original: RepoFolders) -> None:
    """Make a local clone look as if it came from the original's remote."""
    url = (await read_git(original.top, "config", "remote.origin.url", ok=(0, 1))).stdout[:-1]
    if url:
        await change_git(clone.top, "config", "remote.origin.url", os.fsdecode(url))
    branches = "refs/remotes/origin/*"
    await _fetch(clone.git_dir, original.git_dir, f"+{branches}:{branches}", prune=True)


def _in(git_dir: Path) -> dict[str, str]:
    """The variables that let git use a submodule's clone, even if its files are gone."""
    return {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(git_dir)}


async def _fetch(into: Path, source: Path, *refspecs: str, prune: bool = False) -> None:
    # Version 2 of the protocol can ask for a commit by its id.
    local = {"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_PARAMETERS": "'protocol.version=2'"}
    options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"]
    options += ["--update-shallow", "--prune" if prune else "--no-prune"]
    # The source's `core.worktree` may name a folder that is gone, which would stop its git.
    options += ["--upload-pack=GIT_WORK_TREE=. git upload-pack"]
    fetching = ("fetch", *options, "--", str(source), *refspecs)
    await read_git(into, *fetching, env=_in(into) | local, timeout=600)


async def save_commits(repo: RepoFolders, main: Path) -> None:
    """Copy every commit that only this worktree's submodules have into the main worktree's."""
    if repo.git_dir == repo.common_dir:
        return
    for clone in await asyncio.to_thread(list, _clones(repo.git_dir / "modules")):
        keeper = repo.common_dir / clone.relative_to(repo.git_dir)
        files = (await read_git(clone, "config", "core.worktree", env=_in(clone), ok=(0, 1))).text
        folder = Path(os.path.normpath(clone / files))
        if repo.top in folder.parents:
            # The main worktree may have its clone inside the submodule's own folder.
            theirs = await _own_repository(main / folder.relative_to(repo.top))
            keeper = theirs.git_dir if theirs else keeper
        if not (keeper / "HEAD").is_file():
            await asyncio.to_thread(_copy_clone, clone, keeper)
            unset = ("config", "--file=config", "--unset", "core.worktree")
            await read_git(keeper, *unset, env=_in(keeper), ok=(0, 5))
        tips = [tip for tip in await _own_tips(clone) if not await _is_kept(keeper, tip)]
        if tips:
            await _fetch(keeper, clone, *(f"{tip}:{KEPT_REFS}{tip}" for tip in tips))


def _clones(folder: Path) -> Iterator[Path]:
    """The repositories below a `modules` folder, outer ones first. Names may hold slashes."""
    for child in folder.iterdir() if folder.is_dir() else ():
        if (child / "HEAD").is_file() and (child / "objects").is_dir():
            yield child
            yield from _clones(child / "modules")
        else:
            yield from _clones(child)


def _copy_clone(clone: Path, target: Path) -> None:
    """`git submodule update` takes up a clone that it finds in its usual place."""

    def left_out(folder: str, _: list[str]) -> list[str]:
        return ["index", "modules"] if folder == str(clone) else []

    shutil.copytree(clone, target, symlinks=True, ignore=left_out, dirs_exist_ok=True)


async def _own_tips(clone: Path) -> set[str]:
    """HEAD, and the newest of the commits that no remote has, stashes and reflogs included."""
    walking = ("rev-list", "--parents", "--all", "--reflog", "--not", "--remotes")
    listed = (await read_git(clone, *walking, env=_in(clone))).text
    rows = [row.split() for row in listed.splitlines()]
    tips = {row[0] for row in rows} - {parent for row in rows for parent in row[1:]}
    head = await read_git(clone, "rev-parse", "--verify", "-q", "HEAD", env=_in(clone), ok=(0, 1))
    return tips | set(head.text.split())


async def _is_kept(git_dir: Path, commit: str) -> bool:
    lasting = ("--branches", "--tags", "--remotes", f"--glob={KEPT_REFS}*")
    walking = ("rev-list", "--max-count=1", commit, "--not", *lasting, "--")
    found = await read_git(git_dir, *walking, env=_in(git_dir), ok=(0, 128))
    return found.code == 0 and not found.stdout
