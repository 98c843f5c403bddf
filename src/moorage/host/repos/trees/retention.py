"""Decides how long the objects of one repository's store last, and deletes the rest.

A snapshot's objects are loose files, which last only while its tree is recent or held. What must
last longer is pinned, which copies it into a pack. So a snapshot that nobody pins stores nothing.
"""

import asyncio
import contextlib
import os
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator
from pathlib import Path

from moorage.host.repos.trees.objects import ObjectFolder, as_lines
from moorage.host.repos.trees.pins import Pins, pins_to_expire
from moorage.host.repos.trees.snapshots import Snapshot

# How long a snapshot, or any other new object, can be read without a hold or a pin.
RECENT_SECONDS = 120.0
# A named hold whose owner never came back is dropped after this long.
MAX_HOLD_SECONDS = 7 * 24 * 3600.0
# A sweep is put off after this long. Many agents' snapshots can overlap for minutes, and the end of
# a run waits for its sweep.
SWEEP_PATIENCE_SECONDS = 3.0

_NO_ALTERNATES = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}


class Retention:
    def __init__(self, folder: Path, cap: Callable[[], int]) -> None:
        self.pins = Pins(folder)
        # Held while packs are written or deleted.
        self.packing = asyncio.Lock()
        self._objects = folder / "objects"
        self._holds = folder / "holds"
        self._cap = cap
        self._recent: dict[str, float] = {}
        self._in_use = Counter[str]()
        self._released: set[str] = set()
        self._submodule_commits: dict[str, tuple[str, ...]] = {}
        self._writers = 0
        self._no_writers = asyncio.Event()
        self._deleting = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """Nothing is deleted meanwhile. Git skips writing an object that it finds in the store."""
        async with self._deleting:
            self._writers += 1
        try:
            yield
        finally:
            self._writers -= 1
            if not self._writers:
                self._no_writers.set()

    def keep(self, snapshot: Snapshot, hold: str | None) -> None:
        """Keep a snapshot for `RECENT_SECONDS`, or until `hold` is released, across restarts."""
        self._submodule_commits[snapshot.tree] = snapshot.submodule_commits
        if hold is None:
            self._recent[snapshot.tree] = time.monotonic()
            return
        self._holds.mkdir(exist_ok=True)
        with (self._holds / hold).open("ab") as file:
            file.write(as_lines((snapshot.tree, *snapshot.submodule_commits)))

    def release(self, hold: str) -> bool:
        """The next sweep deletes the hold's objects, however new. Returns whether it existed."""
        try:
            self._released.update((self._holds / hold).read_text().split())
        except FileNotFoundError:
            return False
        (self._holds / hold).unlink()
        return True

    @contextlib.contextmanager
    def holding(self, trees: Collection[str]) -> Iterator[None]:
        self._in_use.update(trees)
        try:
            yield
        finally:
            self._in_use -= Counter(trees)
            # A script ends its stream at the first result, and then reads the diff.
            self._recent |= dict.fromkeys(trees, time.monotonic())

    async def sweep(self, store: ObjectFolder) -> bool:
        """Delete what nothing needs. Returns whether a later sweep may find more to delete."""
        try:
            async with asyncio.timeout(SWEEP_PATIENCE_SECONDS):
                await self._lock_packing_between_writers()
        except TimeoutError:
            return True
        try:
            more = await self._delete_loose(store)
            while self.pins.needs_repack(self._cap()):
                await self._repack(store)
                pins = await asyncio.to_thread(self.pins.read)
                if not (expired := pins_to_expire(pins, self.pins.stored_bytes(), self._cap())):
                    break
                for name in expired:
                    self.pins.remove(name)
        finally:
            self.packing.release()
        return more or bool(self._recent)

    async def _wait_for_writers(self) -> None:
        while self._writers:
            self._no_writers.clear()
            await self._no_writers.wait()

    async def _lock_packing_between_writers(self) -> None:
        """It waits without the lock, so that pins go ahead meanwhile."""
        while True:
            await self._wait_for_writers()
            await self.packing.acquire()
            if not self._writers:
                return
            self.packing.release()

    @contextlib.asynccontextmanager
    async def _without_writers(self) -> AsyncIterator[None]:
        await self._wait_for_writers()
        async with self._deleting:
            yield

    def _roots(self) -> set[str]:
        """The trees and commits that are recent, in use or held."""
        since = time.monotonic() - RECENT_SECONDS
        self._recent = {tree: at for tree, at in self._recent.items() if at > since}
        roots = {*self._recent, *self._in_use}
        for hold in list(self._holds.glob("*")):
            if time.time() - hold.stat().st_mtime > MAX_HOLD_SECONDS:
                hold.unlink()
            else:
                roots.update(hold.read_text().split())
        self._submodule_commits = {t: c for t, c in self._submodule_commits.items() if t in roots}
        return roots.union(*self._submodule_commits.values())

    async def _delete_loose(self, store: ObjectFolder) -> bool:
        async with self._without_writers():
            roots, released, self._released = self._roots(), self._released, set()
            if not (loose := await asyncio.to_thread(_loose_objects, self._objects)):
                return False
            unneeded = loose.keys() - await _reachable(store, roots)
            done_with = await _reachable(store, released - roots) if unneeded else set()
            old = time.time() - RECENT_SECONDS
            doomed = {name for name in unneeded if name in done_with or loose[name] < old}
            await asyncio.to_thread(_delete_objects, self._objects, doomed)
            return doomed != unneeded

    async def _repack(self, store: ObjectFolder) -> None:
        pins = await asyncio.to_thread(self.pins.read)
        pinned = await store.existing({name for pin in pins.values() for name in pin.objects})
        packs = [await self.pins.write_pack(store, pinned)] if pinned else []
        async with self._without_writers():
            # A snapshot may rely on an object that it found in a pack which is about to go.
            listing = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
            ours = set((await store.git(*listing, env=_NO_ALTERNATES)).text.split())
            loose = await asyncio.to_thread(_loose_objects, self._objects)
            unpinned = ours - pinned.keys() - loose.keys()
            if unpinned and (needed := unpinned & await _reachable(store, self._roots())):
                pack = await self.pins.write_pack(store, needed)
                content = await asyncio.to_thread(pack.read_bytes)
                self.pins.keep_only(packs)
                await store.git("unpack-objects", "-q", stdin=content)
            self.pins.keep_only(packs)


async def _reachable(store: ObjectFolder, roots: Collection[str]) -> set[str]:
    if not roots:
        return set()
    options = ("--objects", "--no-object-names", "--no-walk", "--missing=allow-any")
    listing = ("rev-list", *options, "--ignore-missing", "--stdin")
    return set((await store.git(*listing, stdin=as_lines(roots))).text.split())


def _loose_objects(objects: Path) -> dict[str, float]:
    """When each loose object was last written, by id."""
    found = {}
    for folder in objects.glob("??"):
        with os.scandir(folder) as files:
            for file in files:
                with contextlib.suppress(FileNotFoundError):  # Git renames its temporary files.
                    found[folder.name + file.name] = file.stat().st_mtime
    return found


def _delete_objects(objects: Path, names: Iterable[str]) -> None:
    """The emptied folders stay, since git may be about to write a new object into one."""
    for name in names:
        (objects / name[:2] / name[2:]).unlink(missing_ok=True)
