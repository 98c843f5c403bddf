"""The file watcher for systems without inotify, such as macOS.

All listeners share one recursive `watchfiles` watch, and so one thread. That library cannot add a
folder to a running watch, so a new watch is started, and the old one ends once the new one runs.
"""

import asyncio
import contextlib
import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import PurePath

import watchfiles

from moorage.host.debouncer import Debouncer
from moorage.host.files.watcher import ChangeListener
from moorage.rpc.tasks import Tasks

# How often the library hands over the changes that it has gathered.
STEP_MS = 100
# Folders that are added within this time share one restart of the watch.
RESTART_DELAY_SECONDS = 0.1
RETRY_SECONDS = 2.0


def outermost(folders: Iterable[str]) -> frozenset[str]:
    """The folders that are not inside another of them."""
    found: list[str] = []
    for folder in sorted(f"{folder.rstrip('/')}/" for folder in folders):
        if not (found and folder.startswith(found[-1])):
            found.append(folder)
    return frozenset(folder.rstrip("/") or "/" for folder in found)


class PortableWatcher:
    def __init__(self, tasks: Tasks) -> None:
        self._loop = asyncio.get_running_loop()
        self._folders: dict[ChangeListener, frozenset[str]] = {}
        self._listeners: dict[str, set[ChangeListener]] = {}
        self._roots: frozenset[str] = frozenset()
        self._stop = threading.Event()
        self._restarter = Debouncer(self._restart, tasks)

    async def watch(self, listener: ChangeListener, folders: Sequence[str]) -> bool:
        if self._folders.get(listener) != (wanted := frozenset(folders)):
            self.unwatch(listener)
            self._folders[listener] = wanted
            for folder in wanted:
                self._listeners.setdefault(folder, set()).add(listener)
        return True

    def unwatch(self, listener: ChangeListener) -> None:
        for folder in self._folders.pop(listener, ()):
            self._listeners[folder].discard(listener)
            if not self._listeners[folder]:
                del self._listeners[folder]
        self._restarter.run_within(RESTART_DELAY_SECONDS)

    async def _restart(self) -> None:
        folders = list(self._listeners)
        roots = await asyncio.to_thread(lambda: outermost(filter(os.path.isdir, folders)))
        if roots == self._roots:
            return
        stop, started = threading.Event(), self._loop.create_future()
        if roots:
            threading.Thread(target=self._run, args=(roots, stop, started), daemon=True).start()
            if not await started:
                self._restarter.run_within(RETRY_SECONDS)
                return
        added = roots - self._roots
        self._stop.set()
        self._stop, self._roots = stop, roots
        # These listeners have missed whatever happened before the new watch ran.
        for listener in {each for root in added for each in self._listeners.get(root, ())}:
            listener("", "", True)

    def _run(
        self, roots: frozenset[str], stop: threading.Event, started: asyncio.Future[bool]
    ) -> None:
        """The watch's thread. It ends when `stop` is set, or if a root cannot be watched."""
        batches = watchfiles.watch(
            *roots,
            watch_filter=None,
            step=STEP_MS,
            debounce=3 * STEP_MS,
            stop_event=stop,
            rust_timeout=3 * STEP_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        running = False
        with contextlib.suppress(OSError):
            for batch in batches:
                if not running:
                    running = True
                    self._loop.call_soon_threadsafe(started.set_result, True)
                if changed := {path: os.path.isdir(path) for _, path in batch}:  # noqa: PTH112
                    self._loop.call_soon_threadsafe(self._deliver, changed)
        if not running:
            self._loop.call_soon_threadsafe(started.set_result, False)

    def _deliver(self, is_folder_by_path: dict[str, bool]) -> None:
        for path, is_folder in is_folder_by_path.items():
            folder, name = str(PurePath(path).parent), PurePath(path).name
            for listener in list(self._listeners.get(folder, ())):
                listener(folder, name, is_folder or path in self._listeners)
