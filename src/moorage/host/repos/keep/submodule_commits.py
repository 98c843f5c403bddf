"""Makes sure that the commits which a Keep names in submodules outlive the worktree.

Each worktree has its own clone of a submodule, which is deleted with it. So its commits are
fetched into the clone that the main worktree uses, and into that of the target's worktree.
"""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import resolve_commit
from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.trees import submodules
from moorage.host.repos.trees.entries import SUBMODULE
from moorage.protocol.errors import MoorageError

KEPT_REFS = "refs/moorage/kept/"


async def save_submodule_commits(
    repo: RepoFolders, commit: str, known: list[str], homes: set[Path]
) -> list[bytes]:
    """Save what the commits from `known` to `commit` name, under each git folder in `homes`.

    Returns the submodules that have such a commit on no remote.
    """
    named = await _commits_named(repo.top, commit, known)
    checkouts = await submodules.checked_out(repo) if named else {}
    unpushed = []
    for path, commits in named.items():
        if not (inner := checkouts.get(path)):
            continue  # Without a checkout, the commit cannot have been made here.
        present = [each for each in commits if await resolve_commit(inner.top, each)]
        if commits[0] not in present:
            message = f"the submodule {shown_name(path)} lacks the commit {commits[0][:12]}"
            raise MoorageError("conflict", message)
        name = await _submodule_name(repo.top, path)
        clones = {home / "modules" / name for home in homes} - {inner.git_dir}
        for clone in clones:
            await _fetch_into(clone, inner, present)
        nested = await save_submodule_commits(inner, present[0], ["--remotes"], clones)
        unpushed += [path + b"/" + each for each in nested]
        if (await read_git(inner.top, "rev-list", "-1", *present, "--not", "--remotes")).text:
            unpushed.append(path)
    return unpushed


async def _commits_named(top: Path, commit: str, known: list[str]) -> Mapping[bytes, list[str]]:
    """By submodule, the commits that this part of the history moves it to, newest first."""
    options = ("-z", "--format=", "--raw", "--no-abbrev", "--no-renames", "--topo-order", "-m")
    fields = (await read_git(top, "log", *options, commit, "--not", *known, "--")).fields
    found: dict[bytes, list[str]] = {}
    fields = [field for field in fields if field]
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, name, _ = record.decode().split()
        if mode == SUBMODULE:
            found.setdefault(path, []).append(name)
    return found


async def _submodule_name(top: Path, path: bytes) -> str:
    listing = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    settings = (field.partition(b"\n") for field in (await read_git(top, *listing)).fields)
    key = next(key for key, _, value in settings if value.rstrip(b"/") == path)
    name = os.fsdecode(key).removeprefix("submodule.").removesuffix(".path")
    if ".." in Path(name).parts or Path(name).is_absolute():
        raise MoorageError("invalid", f"{name[:80]!r} cannot be the name of a submodule")
    return name


async def _fetch_into(clone: Path, source: RepoFolders, commits: list[str]) -> None:
    # A clone's own worktree may be missing, so git is given another, which it does not touch.
    there = (f"--git-dir={clone}", f"--work-tree={source.top}")
    if not await asyncio.to_thread((clone / "HEAD").exists):
        # `git submodule update --init` uses a clone that it finds in this place.
        await change_git(source.top, "init", "--quiet", "--bare", str(clone))
        await change_git(source.top, *there, "config", "core.bare", "false")
        if url := (await read_git(source.top, "config", "remote.origin.url", ok=(0, 1))).text:
            await change_git(source.top, *there, "remote", "add", "--", "origin", url)
    fetching = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    refspecs = {f"{commit}:{KEPT_REFS}{commit}" for commit in commits}
    local = ("-c", "protocol.file.allow=always", "-c", "protocol.version=2")
    await change_git(source.top, *there, *local, *fetching, str(source.git_dir), *refspecs)
    if (
        await change_git(source.top, *there, "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1))
    ).code:
        await change_git(source.top, *there, "update-ref", "--no-deref", "HEAD", commits[0])
