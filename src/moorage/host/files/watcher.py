"""Watches sets of folders for changes.

On Linux this is one inotify descriptor on the loop: no thread, no timer, and no watch spent on
the likes of `node_modules`, none of which `watchfiles` can offer there. Elsewhere it is
`watchfiles`, whose recursive watches are cheap on macOS.
"""

import asyncio
import contextlib
import ctypes
import errno
import os
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from moorage.rpc.tasks import Tasks

# Called with the folder, the name that changed in it, and whether subfolders may have changed.
ChangeListener = Callable[[str, str, bool], None]

# A build can make thousands of events a second. The kernel holds them during this pause.
PAUSE_SECONDS = 0.05
READ_BYTES = 64 << 10
# The share of the user's inotify watches that we use. Their editors and build tools need the rest.
SHARE_OF_WATCHES = 0.25
USUAL_MAX_WATCHES = 8192

_EVENT = struct.Struct("iIII")
_MODIFY, _ATTRIB, _MOVED, _CREATE, _DELETE, _SELF = 0x2, 0x4, 0xC0, 0x100, 0x200, 0xC00
_OVERFLOW, _IGNORED, _ONLYDIR, _EXCL_UNLINK, _ISDIR = 0x4000, 0x8000, 1 << 24, 1 << 26, 1 << 30
_WANTED = _MODIFY | _ATTRIB | _MOVED | _CREATE | _DELETE | _SELF | _ONLYDIR | _EXCL_UNLINK


class Watcher(Protocol):
    async def watch(self, listener: ChangeListener, folders: Sequence[str]) -> bool:
        """Set the listener's folders, the most important first. False if some were not watched."""

    def unwatch(self, listener: ChangeListener) -> None: ...


def new_watcher(tasks: Tasks) -> Watcher:
    if sys.platform == "linux":
        return InotifyWatcher()
    # Imported late, because a Linux host is installed without `watchfiles`.
    from moorage.host.files.portable_watcher import PortableWatcher

    return PortableWatcher(tasks)


def decode_events(data: bytes) -> Iterator[tuple[int, int, str]]:
    """Each event's watch, mask and name."""
    offset = 0
    while offset < len(data):
        watch, mask, _, length = _EVENT.unpack_from(data, offset)
        offset += _EVENT.size + length
        yield watch, mask, os.fsdecode(data[offset - length : offset].rstrip(b"\0"))


class InotifyWatcher:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._loop = asyncio.get_running_loop()
        self._fd = -1
        # Worktrees of one repository share the watches on its refs.
        self._listeners: dict[int, dict[ChangeListener, str]] = {}
        self._watches: dict[ChangeListener, set[int]] = {}
        allowed = USUAL_MAX_WATCHES
        with contextlib.suppress(OSError, ValueError):
            allowed = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
        self.limit = int(allowed * SHARE_OF_WATCHES)

    async def watch(self, listener: ChangeListener, folders: Sequence[str]) -> bool:
        if not self._open():
            return False
        before = self._watches.setdefault(listener, set())
        kept: set[int] = set()
        complete = True
        for number, folder in enumerate(folders):
            if number % 100 == 99:
                await asyncio.sleep(0)
            watch = self._libc.inotify_add_watch(self._fd, os.fsencode(folder), _WANTED)
            if watch < 0:
                complete &= ctypes.get_errno() not in (errno.ENOSPC, errno.ENOMEM)
            elif watch not in self._listeners and len(self._listeners) >= self.limit:
                self._libc.inotify_rm_watch(self._fd, watch)
                complete = False
            else:
                self._listeners.setdefault(watch, {})[listener] = folder
                before.add(watch)
                kept.add(watch)
        self._drop(listener, before - kept)
        self._watches[listener] = kept
        return complete

    def unwatch(self, listener: ChangeListener) -> None:
        self._drop(listener, self._watches.pop(listener, set()))

    def _drop(self, listener: ChangeListener, watches: set[int]) -> None:
        for watch in watches & self._listeners.keys():
            self._listeners[watch].pop(listener, None)
            if not self._listeners[watch]:
                del self._listeners[watch]
                self._libc.inotify_rm_watch(self._fd, watch)

    def _open(self) -> bool:
        if self._fd < 0:
            self._fd = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            if self._fd >= 0:
                self._loop.add_reader(self._fd, self._read)
        return self._fd >= 0

    def _read(self) -> None:
        self._loop.remove_reader(self._fd)
        self._loop.call_later(PAUSE_SECONDS, self._loop.add_reader, self._fd, self._read)
        try:
            events = set(decode_events(os.read(self._fd, READ_BYTES)))
        except BlockingIOError:
            return
        for watch, mask, name in events:
            if mask & _OVERFLOW:
                for listener in list(self._watches):
                    listener("", "", True)
            for listener, folder in list(self._listeners.get(watch, {}).items()):
                listener(folder, name, bool(mask & (_ISDIR | _SELF | _IGNORED)))
