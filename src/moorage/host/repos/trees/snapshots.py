"""Records a worktree's files as a git tree: its last commit, with what `git status` lists.

So a snapshot agrees with `git status` in any kind of checkout, and costs little more. Only the
changed files are read, and only the folders that lead to them are written.
"""

import asyncio
import contextlib
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git import filters
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.running import RepoPrograms, repo_programs
from moorage.host.repos.trees import entries, stand_ins, submodules
from moorage.host.repos.trees.entries import EXECUTABLE, FILE, SUBMODULE, Entry, entry_or_none
from moorage.host.repos.trees.objects import ObjectFolder
from moorage.protocol.errors import MoorageError

MAX_CHANGED_FILES = 50_000
# A file beyond these limits gets a stand-in.
MAX_RECORDED_FILE_BYTES = 8 << 20
MAX_RECORDED_BYTES = 128 << 20
# Some file systems keep times this coarsely. A file that changed more recently could change again
# without getting a new time, so its id is not cached.
TIME_RESOLUTION_NS = 2 * 10**9

_STATUS = (
    *("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"),
    *("--branch", "--no-ahead-behind"),
)
_HEAD_HEADER = b"# branch.oid "


class Snapshot(NamedTuple):
    tree: str
    head: str | None  # None before the first commit.
    # The commits that hold the uncommitted files of submodules.
    submodule_commits: tuple[str, ...] = ()


@dataclass
class ListedChanges:
    """How `git status` says that the worktree differs from its last commit."""

    head: str | None = None
    # The paths that need no reading: staged as they are, or deleted.
    known: dict[bytes, Entry | None] = field(default_factory=dict)
    # The paths that must be read, each with its entry in the index.
    unread: dict[bytes, Entry | None] = field(default_factory=dict)


def parse_changes(records: Iterable[bytes]) -> ListedChanges:
    listed = ListedChanges()
    for record in records:
        if record.startswith(_HEAD_HEADER) and not record.endswith(b"(initial)"):
            listed.head = record.removeprefix(_HEAD_HEADER).decode()
        elif record.startswith(b"1 "):
            *words, path = record.split(b" ", 8)
            _, states, _, _, mode, _, _, name = (word.decode() for word in words)
            staged = entry_or_none(mode, name)
            if states[1] in ".D":
                listed.known[path] = staged if states[1] == "." else None
            else:
                listed.unread[path] = staged
        elif record.startswith(b"u "):
            listed.unread[record.split(b" ", 10)[-1]] = None
        elif record.startswith(b"? ") and not record.endswith(b"/"):  # Not a nested repository.
            listed.unread[record[2:]] = None
    return listed


class Snapshotter:
    """Takes the snapshots of one repository. It remembers the ids of the files that it has read."""

    def __init__(self, submodule_objects: set[Path]) -> None:
        self._submodule_objects = submodule_objects
        # By worktree and path: the file's size and times when it was read, and its entry.
        self._cache: dict[Path, dict[bytes, tuple[int, Entry]]] = {}
        # By worktree: its last commit, and the tree of that.
        self._head_trees: dict[Path, tuple[str | None, str]] = {}
        # By worktree: its repository's configuration, and the programs that are named there.
        self._programs: dict[Path, tuple[bytes, RepoPrograms]] = {}

    def forget(self) -> None:
        self._programs.clear()
        self._cache.clear()
        self._head_trees.clear()

    async def take(self, store: ObjectFolder, *, contents: bool) -> Snapshot:
        """Without `contents`, the files' ids are computed, but the files are not stored."""
        top = store.repo.top
        programs = await self._programs_of(store.repo)
        status, blocked = await store.git(*_STATUS, programs=programs), programs.blocked_filters
        listed = parse_changes(status.fields)
        if len(listed.unread) > MAX_CHANGED_FILES:
            raise MoorageError(
                "limit",
                f"{shown_name(top)} has over {MAX_CHANGED_FILES:,} changed files; "
                "add the generated ones to .gitignore",
            )
        edits = dict(listed.known)
        if listed.unread:
            edits |= await self._read_files(store, listed, blocked, contents=contents)
        tree = await entries.edit_tree(store, await self._tree_of(store, listed.head), edits)
        return await self._with_submodules(store, Snapshot(tree, listed.head), contents=contents)

    async def _programs_of(self, repo: RepoFolders) -> RepoPrograms:
        config = await asyncio.to_thread(_own_config, repo)
        if (known := self._programs.get(repo.top)) and known[0] == config:
            return known[1]
        programs = await repo_programs(repo.top)
        # An included file could come to name a program while the others stay the same.
        if b"include" not in config.lower():
            self._programs[repo.top] = config, programs
        return programs

    async def _with_submodules(
        self, store: ObjectFolder, outer: Snapshot, *, contents: bool
    ) -> Snapshot:
        found = await submodules.checked_out(store.repo)
        around = await entries.entries_around(store, outer.tree, found)
        edits, commits = {}, []
        for path, repo in found.items():
            if path not in around or around[path].mode != SUBMODULE:
                continue
            self._submodule_objects.add(repo.common_dir / "objects")
            inner_store = ObjectFolder(store.folder, repo, store.borrowed)
            inner = await self.take(inner_store, contents=contents)
            if inner.head and inner.tree != await self._tree_of(inner_store, inner.head):
                commit = await submodules.commit_uncommitted(inner_store, inner.tree, inner.head)
                edits[path] = Entry(SUBMODULE, commit)
                commits += [commit, *inner.submodule_commits]
        tree = await entries.edit_tree(store, outer.tree, edits)
        return Snapshot(tree, outer.head, tuple(commits))

    async def _read_files(
        self, store: ObjectFolder, listed: ListedChanges, blocked: set[str], *, contents: bool
    ) -> dict[bytes, Entry | None]:
        top, began = store.repo.top, time.time_ns()
        statuses = await asyncio.to_thread(_statuses, top, listed.unread)
        files = {path: each for path, each in statuses.items() if stat.S_ISREG(each.st_mode)}
        edits: dict[bytes, Entry | None] = dict.fromkeys(listed.unread)

        filtered = await filters.filtered_by(top, files, blocked)
        for path in await filters.untouched(top, filtered):
            edits[path] = listed.unread[path]
            del files[path], statuses[path]
        reasons = await asyncio.to_thread(_reasons_not_to_read, top, files)
        # Git LFS turns a large file into a small pointer.
        for path in await filters.filtered_by(top, reasons, {"lfs"}):
            if reasons[path] == stand_ins.TOO_LARGE:
                del reasons[path]
        blobs = [stand_ins.content_for(reason, files[path]) for path, reason in reasons.items()]
        for path, name in zip(reasons, await entries.write_blobs(store, blobs), strict=True):
            edits[path] = Entry(EXECUTABLE if files[path].st_mode & stat.S_IXUSR else FILE, name)

        # Attributes decide how a file is stored, so a change in them outdates every cached id.
        attributes = [_signature(s) for p, s in files.items() if p.endswith(b".gitattributes")]
        rules = hash((listed.head, *sorted(blocked), *attributes))
        wanted = {p: hash((rules, _signature(s))) for p, s in statuses.items() if p not in reasons}
        read = {p: e for p, (key, e) in self._cache.get(top, {}).items() if wanted.get(p) == key}
        if contents:
            stored = await store.existing({entry.id for entry in read.values()})
            read = {path: entry for path, entry in read.items() if entry.id in stored}
        staged = {path: listed.unread[path] for path in wanted if path not in read}
        read |= await _hash_files(store, staged, contents=contents)
        self._cache[top] = {
            path: (wanted[path], entry)
            for path, entry in read.items()
            if entry.mode != SUBMODULE and statuses[path].st_ctime_ns < began - TIME_RESOLUTION_NS
        }
        return edits | read

    async def _tree_of(self, store: ObjectFolder, commit: str | None) -> str:
        known = self._head_trees.get(store.repo.top)
        if known and known[0] == commit:
            return known[1]
        if commit is None:
            tree = await store.empty_tree()
        else:
            tree = (await store.git("rev-parse", f"{commit}^{{tree}}")).text
        self._head_trees[store.repo.top] = commit, tree
        return tree


async def _hash_files(
    store: ObjectFolder, staged: dict[bytes, Entry | None], *, contents: bool
) -> dict[bytes, Entry]:
    """The entries that `git add` would make. Modes and line ends depend on what is `staged`."""
    if not staged:
        return {}
    async with entries.index_of(store, {p: e for p, e in staged.items() if e}) as env:
        options = ("--add", "--remove", "--replace", *(() if contents else ("--info-only",)))
        paths = b"".join(path + b"\0" for path in staged)
        await store.git("update-index", *options, "-z", "--stdin", stdin=paths, env=env)
        return await entries.read_index(store, env)


def _own_config(repo: RepoFolders) -> bytes:
    contents = []
    for path in (repo.common_dir / "config", repo.git_dir / "config.worktree"):
        with contextlib.suppress(OSError):
            contents.append(path.read_bytes())
    return b"\0".join(contents)


def _signature(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _statuses(top: Path, paths: Iterable[bytes]) -> dict[bytes, os.stat_result]:
    """The status of each path that git can record: a file, a symlink or a submodule."""
    found, root = {}, bytes(top) + b"/"
    for path in paths:
        with contextlib.suppress(OSError):
            status = os.lstat(root + path)
            is_file = stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)
            if is_file or os.path.lexists(root + path + b"/.git"):
                found[path] = status
    return found


def _reasons_not_to_read(top: Path, files: dict[bytes, os.stat_result]) -> dict[bytes, str]:
    """The files that get a stand-in, and why. Small files are recorded first."""
    reasons, total, root = {}, 0, bytes(top) + b"/"
    for size, path in sorted((status.st_size, path) for path, status in files.items()):
        total += size
        if not os.access(root + path, os.R_OK):
            reasons[path] = stand_ins.UNREADABLE
        elif size > MAX_RECORDED_FILE_BYTES or total > MAX_RECORDED_BYTES:
            reasons[path] = stand_ins.TOO_LARGE
    return reasons
