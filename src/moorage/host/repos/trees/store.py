"""The tree stores: one for each repository, shared by its worktrees, runs and turns.

A store is a folder with these parts:

- `objects`: git objects. The loose ones are temporary, and the packed ones are pinned.
- `pins` and `holds`: what must be kept, as `pins.py` and `retention.py` describe.
- `store.json`: the folders of the repository and of its submodules' objects.
"""

import asyncio
import contextlib
import hashlib
import os
import re
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from moorage.home.files import write_atomically
from moorage.host.debouncer import Debouncer
from moorage.host.file_clock import file_time
from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.trees import submodules
from moorage.host.repos.trees.entries import changed_objects
from moorage.host.repos.trees.objects import ObjectFolder
from moorage.host.repos.trees.retention import RECENT_SECONDS, Retention
from moorage.host.repos.trees.snapshots import (
    MAX_RECORDED_FILE_BYTES,
    Snapshot,
    Snapshotter,
)
from moorage.protocol.changes import Comparison, ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.rpc.tasks import Tasks

# The name of a comparison that no pin keeps.
UNPINNED = "live"
# A store whose repository has been gone for this long is deleted. A drive may only be unplugged.
ORPHAN_SECONDS = 30 * 24 * 3600.0
# How many of the latest snapshots of a repository are remembered with their times.
TIMED_SNAPSHOTS = 256
# A sweep runs git, so turns that end within this time share one.
SHARED_SWEEP_SECONDS = 5.0


class TimedSnapshot(NamedTuple):
    tree: str
    began: float  # A `file_time`, as is `finished`.
    finished: float


class _StoreFile(Struct):
    """The paths are bytes, since they need not be UTF-8."""

    common_dir: bytes
    submodule_objects: list[bytes]


def check_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise MoorageError("invalid", f"{name[:80]!r} cannot be the name of a store")
    return name


class _RepoStore:
    """What the worktrees of one repository share."""

    def __init__(
        self, folder: Path, saved: _StoreFile, cap: Callable[[], int], tasks: Tasks
    ) -> None:
        self.folder = folder
        self.common_dir = Path(os.fsdecode(saved.common_dir))
        self.submodule_objects = {Path(os.fsdecode(each)) for each in saved.submodule_objects}
        self.retention = Retention(folder, cap)
        self.snapshotter = Snapshotter(self.submodule_objects)
        self.sweeper = Debouncer(self.sweep, tasks)
        self.taken: deque[tuple[Path, TimedSnapshot]] = deque(maxlen=TIMED_SNAPSHOTS)
        self._saved = saved

    def save(self) -> None:
        file = self.folder / "store.json"
        now = _StoreFile(bytes(self.common_dir), sorted(map(bytes, self.submodule_objects)))
        if now != self._saved or not file.exists():
            (self.folder / "objects").mkdir(parents=True, exist_ok=True)
            write_atomically(file, msgspec.json.encode(now))
            self._saved = now

    async def sweep(self) -> None:
        self.submodule_objects -= {each for each in self.submodule_objects if not each.is_dir()}
        repo = RepoFolders(self.common_dir, self.common_dir, self.common_dir)
        more = await self.retention.sweep(_SweptFolder(self.folder, repo, self.submodule_objects))
        in_use = self.taken and file_time() - self.taken[-1][1].finished < RECENT_SECONDS
        if more or in_use:
            self.sweeper.run_within(RECENT_SECONDS)
        else:
            self.snapshotter.forget()


class _SweptFolder(ObjectFolder):
    """A store as seen from the repository's own folder, which outlasts its worktrees."""

    @property
    def env(self) -> dict[str, str]:
        # With `safe.bareRepository`, git does not find a repository from inside it.
        return super().env | {"GIT_DIR": str(self.repo.common_dir)}


class TreeStore(ObjectFolder):
    """A repository's store, as seen from one of its worktrees."""

    def __init__(self, shared: _RepoStore, repo: RepoFolders, legacy: Path | None) -> None:
        borrowed = {legacy, *shared.submodule_objects} if legacy else shared.submodule_objects
        super().__init__(shared.folder, repo, borrowed)
        self._shared = shared
        self._retention = shared.retention

    def comparison(self, before: str, after: str, pin: str = UNPINNED) -> Comparison:
        # A pinned diff outlives its worktree, so it names the main one.
        repo = self.repo.top if pin == UNPINNED else self.repo.main_worktree
        return Comparison(repo=shown_name(repo), store=pin, before=before, after=after)

    async def snapshot(self, *, contents: bool = True, hold: str | None = None) -> str:
        """Record every file that git does not ignore, and return the tree's id.

        The tree can be read for `RECENT_SECONDS`, or else until its `hold` is released. Without
        `contents` it has the same id, but the changed files are not stored.
        """
        return (await self.take_snapshot(contents=contents, hold=hold)).tree

    async def take_snapshot(self, *, contents: bool = True, hold: str | None = None) -> Snapshot:
        take, began = self._shared.snapshotter.take, file_time()
        async with self._retention.writing():
            try:
                snapshot = await take(self, contents=contents)
            except MoorageError as error:
                if error.code != "failed":
                    raise
                # Git fails on a file that is deleted or cut short just as it reads it.
                snapshot = await take(self, contents=contents)
            self.keep(snapshot, hold)
        if contents:
            timed = TimedSnapshot(snapshot.tree, began, file_time())
            self._shared.taken.append((self.repo.top, timed))
        return snapshot

    def latest_snapshot(self, *, finished_by: float) -> TimedSnapshot | None:
        ours = (each for top, each in reversed(self._shared.taken) if top == self.repo.top)
        return next((each for each in ours if each.finished <= finished_by), None)

    def keep(self, snapshot: Snapshot, hold: str | None) -> None:
        with _writing_to(self.folder):
            self._retention.keep(snapshot, hold and check_name(hold))
            self._shared.save()
        self._shared.sweeper.run_within(RECENT_SECONDS)

    @contextlib.contextmanager
    def holding(self, *trees: str) -> Iterator[None]:
        """Keep these trees readable meanwhile, and for `RECENT_SECONDS` more."""
        try:
            with self._retention.holding(trees):
                yield
        finally:
            self._shared.sweeper.run_within(RECENT_SECONDS)

    async def pin(self, name: str, before: str, after: str, *, all_folders: bool = False) -> None:
        """Keep what the diff of two trees or commits needs, in place of what `name` kept before.

        It lasts until it is unpinned, or is the oldest in a store that is over its cap. With
        `all_folders`, the uncommitted folders of `before` are kept too, though not their files,
        so that it can still be compared with a later tree.
        """
        check_name(name)
        async with self._retention.packing:
            with _writing_to(self.folder):
                if before == after:
                    self._retention.pins.remove(name)
                else:
                    objects = await self._needed_for(before, after, all_folders=all_folders)
                    await self._retention.pins.add(self, name, objects)
        self._shared.sweeper.run_within(SHARED_SWEEP_SECONDS if before == after else 0)

    async def _needed_for(self, before: str, after: str, *, all_folders: bool) -> set[str]:
        roots = await self.git("rev-parse", f"{before}^{{tree}}", f"{after}^{{tree}}")
        names = {before, after, *roots.text.split(), *await changed_objects(self, before, after)}
        opened, commits = await submodules.as_folders(self, before, after)
        if commits:
            names.update(*commits.values(), await changed_objects(self, *opened))
        if all_folders:
            # Without the repository's objects, the walk stops at each folder that is committed.
            options = ("--objects", "--no-object-names", "--filter=blob:none", "--ignore-missing")
            env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}
            listing = await self.git("rev-list", *options, "--missing=allow-any", before, env=env)
            names.update(listing.text.split())
        # A diff shows nothing of a large file, so one that a commit added is not worth its room.
        return {
            name
            for name, info in (await self.existing(names)).items()
            if info.kind != "blob" or info.size <= MAX_RECORDED_FILE_BYTES
        }


class TreeStores:
    """The stores of this host.

    `runs_folder` has a folder for each run with a prompt file. For a run recorded in format 1, it
    also holds the objects of that run.
    """

    def __init__(
        self, folder: Path, runs_folder: Path, preferences: Preferences, tasks: Tasks
    ) -> None:
        self.folder = folder
        self._runs_folder = runs_folder
        self._preferences = preferences
        self._tasks = tasks
        self._stores: dict[Path, _RepoStore] = {}
        for file in folder.glob("*/store.json"):
            with contextlib.suppress(OSError, msgspec.MsgspecError):
                saved = msgspec.json.decode(file.read_bytes(), type=_StoreFile)
                self._stores[file.parent] = _RepoStore(file.parent, saved, self._cap, tasks)

    def _cap(self) -> int:
        return int(self._preferences.settings.section(ReviewSettings).store_megabytes * (1 << 20))

    def open(self, repo: RepoFolders, name: str = UNPINNED) -> TreeStore:
        """The repository's store. Give the `name` in a comparison to read that comparison."""
        folder = self.folder / hashlib.sha256(bytes(repo.common_dir)).hexdigest()[:16]
        if folder not in self._stores:
            saved = _StoreFile(bytes(repo.common_dir), [])
            self._stores[folder] = _RepoStore(folder, saved, self._cap, self._tasks)
        shared = self._stores[folder]
        with _writing_to(folder):
            shared.save()
        shared.sweeper.run_within(RECENT_SECONDS)
        legacy = self.run_folder(name) / "objects"
        return TreeStore(shared, repo, legacy if legacy.is_dir() else None)

    def run_folder(self, name: str) -> Path:
        return self._runs_folder / check_name(name)

    async def release(self, hold: str) -> None:
        """End a hold, and delete the objects that only it needed."""
        for shared in list(self._stores.values()):
            if shared.retention.release(check_name(hold)):
                await shared.sweep()

    def release_soon(self, hold: str) -> None:
        """Like `release`, but holds that end at about the same time share one sweep."""
        for shared in self._stores.values():
            if shared.retention.release(check_name(hold)):
                shared.sweeper.run_within(SHARED_SWEEP_SECONDS)

    async def unpin(self, *names: str) -> None:
        """Delete all that is kept under each name: a pin, a hold and a run's folder."""
        for folder in filter(Path.exists, map(self.run_folder, names)):
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        for shared in list(self._stores.values()):
            retention = shared.retention
            released = [name for name in names if retention.release(name)]
            if pinned := [name for name in names if name in retention.pins]:
                async with retention.packing:
                    for name in pinned:
                        retention.pins.remove(name)
            if released or pinned:
                shared.sweeper.run_within(0)

    async def clean_up(self) -> None:
        """Delete what an earlier host left behind, and the stores of deleted repositories."""
        doomed = list(self._runs_folder.glob("passing-*"))
        for folder, shared in list(self._stores.items()):
            if await asyncio.to_thread(os.path.isdir, shared.common_dir):
                os.utime(folder)
                shared.sweeper.run_within(RECENT_SECONDS)
            elif time.time() - folder.stat().st_mtime > ORPHAN_SECONDS:
                doomed.append(self._stores.pop(folder).folder)
        for folder in doomed:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


@contextlib.contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MoorageError("failed", f"cannot write to {folder}: {error.strerror}") from None
