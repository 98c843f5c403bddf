"""Submodules in snapshots.

A snapshot names a submodule by a commit, as git does. If the submodule has uncommitted files, that
is a commit of our own, which holds them and exists only in our store.
"""

import os
from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders, worktree_folders
from moorage.host.repos.git.running import MOORAGE_IDENTITY, read_git
from moorage.host.repos.trees.entries import (
    FOLDER,
    SUBMODULE,
    Entry,
    changed_entries,
    edit_tree,
    entries_around,
    read_blobs,
)
from moorage.host.repos.trees.objects import ObjectFolder

_MESSAGE = "Moorage's snapshot of uncommitted files"
# With a fixed date, the same files always give the same commit.
_FIXED_DATE = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@1000000000 +0000")


async def checked_out(repo: RepoFolders) -> dict[bytes, RepoFolders]:
    """The submodules that have files in the worktree, by path."""
    if not (repo.top / ".gitmodules").is_file():
        return {}
    listing = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    found = {}
    for field in (await read_git(repo.top, *listing, ok=(0, 1, 3, 128))).fields:
        path = field.partition(b"\n")[2].rstrip(b"/")
        folder = repo.top / os.fsdecode(path)
        inside = repo.top in Path(os.path.realpath(folder)).parents
        if inside and os.path.lexists(folder / ".git"):
            inner = await worktree_folders(folder)
            if inner and inner.top == folder:
                found[path] = inner
    return found


async def commit_uncommitted(store: ObjectFolder, tree: str, head: str) -> str:
    args = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", _MESSAGE, tree)
    return (await store.git(*args, env=MOORAGE_IDENTITY | _FIXED_DATE)).text


async def is_uncommitted(store: ObjectFolder, commit: str) -> bool:
    """Whether `commit_uncommitted` made this commit."""
    content = (await read_blobs(store, [commit])).get(commit, b"")
    return content.endswith(f"\n\n{_MESSAGE}\n".encode())


async def as_folders(store: ObjectFolder, *trees: str) -> tuple[list[str], dict[bytes, list[str]]]:
    """The trees, with each submodule that differs between the first two turned into a folder.

    Also returns the commits of those submodules, by path. A submodule stays as it is if one of
    the trees lacks it, or if one of its commits cannot be read.
    """
    result, opened = list(trees), dict[bytes, list[str]]()
    while True:  # Each round goes one submodule deeper.
        changes = await changed_entries(store, result[0], result[1])
        paths = [p for p, sides in changes.items() if all(e and e.mode == SUBMODULE for e in sides)]
        around = [await entries_around(store, tree, paths) for tree in result]
        edits: list[dict[bytes, Entry]] = [{} for _ in trees]
        for path in paths:
            commits = [e.id for each in around if (e := each.get(path)) and e.mode == SUBMODULE]
            contents = await read_blobs(store, commits)
            if len(commits) == len(trees) and contents.keys() == set(commits):
                opened[path] = commits
                for edit, commit in zip(edits, commits, strict=True):
                    # A commit starts with `tree ID`.
                    edit[path] = Entry(FOLDER, contents[commit].split(maxsplit=2)[1].decode())
        if not edits[0]:
            return result, opened
        result = [await edit_tree(store, *pair) for pair in zip(result, edits, strict=True)]
