"""Named blobs and logs: on disk for a durable terminal, in memory for an ephemeral one."""

import asyncio
import contextlib
import ctypes
import errno
import mmap
import os
import shutil
import struct
import threading
import uuid
from pathlib import Path
from typing import Protocol

from moorage.home import files
from moorage.host.keeper_link import KeeperLink

MAX_LOG_BYTES = 256 << 20
# The most that `write_at` can put in one blob in memory.
_MAX_GROWING_BYTES = 64 << 20
_LENGTH = struct.Struct("<Q")
_LIBC = ctypes.CDLL(None, use_errno=True)
_MFD_CLOEXEC = 1


def is_shortage(error: object) -> bool:
    """The machine is out of descriptors or memory. Nothing is wrong with what is stored."""
    if isinstance(error, OSError):
        return error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM)
    return isinstance(error, MemoryError)


def shortage_text(error: OSError | MemoryError) -> str:
    out_of_memory = isinstance(error, MemoryError) or error.errno == errno.ENOMEM
    return f"the host is out of {'memory' if out_of_memory else 'file descriptors'}"


class BlobStore(Protocol):
    """Call `append` and `close_log` only on the loop. A worker may call the rest too."""

    def names(self) -> list[str]: ...
    def size(self, name: str) -> int: ...
    def read(self, name: str, limit: int = -1, start: int = 0) -> bytes: ...
    def put(self, name: str, content: bytes) -> None: ...
    def write_at(self, name: str, offset: int, content: bytes) -> None:
        """Write at or before the blob's end, making the blob if need be. It is not synced."""

    def append(self, name: str, content: bytes) -> None: ...
    def close_log(self) -> None:
        """Release what `append` holds open. A later `append` opens it again."""

    def sync(self, name: str) -> None: ...
    def delete(self, name: str) -> None: ...
    def set_aside(self, name: str) -> None:
        """Move a damaged blob out of the way, keeping it for inspection where possible."""

    def destroy(self) -> None: ...


class DiskBlobStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: tuple[str, int] | None = None

    def names(self) -> list[str]:
        try:
            return os.listdir(self._folder)  # noqa: PTH208 - Several times faster, for a restart.
        except (FileNotFoundError, PermissionError):
            return []

    def size(self, name: str) -> int:
        return (self._folder / name).stat().st_size

    def read(self, name: str, limit: int = -1, start: int = 0) -> bytes:
        # A file object would make twice the system calls, and a search reads thousands of times.
        descriptor = os.open(f"{self._folder}/{name}", os.O_RDONLY)
        try:
            length = os.fstat(descriptor).st_size if limit < 0 else limit
            return os.pread(descriptor, length, start)
        finally:
            os.close(descriptor)

    def write_at(self, name: str, offset: int, content: bytes) -> None:
        descriptor = os.open(self._folder / name, os.O_WRONLY | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.seek(offset)
            file.write(content)

    def put(self, name: str, content: bytes) -> None:
        if not self._folder.exists():
            self._folder.mkdir(mode=0o700)
            files.sync(self._folder.parent)
        files.write_atomically(self._folder / name, content)

    def append(self, name: str, content: bytes) -> None:
        if self._open is None or self._open[0] != name:
            self.close_log()
            flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
            self._open = (name, os.open(self._folder / name, flags, 0o600))
        if os.write(self._open[1], content) < len(content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def close_log(self) -> None:
        if self._open is not None:
            os.close(self._open[1])
            self._open = None

    def sync(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            files.sync(self._folder / name)

    def delete(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def set_aside(self, name: str) -> None:
        files.set_aside(self._folder / name)

    def destroy(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


class MemoryBlobStore:
    """Anonymous shared memory that the keeper holds too, so it survives either process.

    Each blob is its length followed by its bytes. It is reached through mmap, because macOS allows
    no `read` or `write` on shared memory.
    """

    def __init__(self, keeper: KeeperLink, folder: str) -> None:
        self._keeper = keeper
        self._prefix = f"{folder}/"
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        # The log stays mapped, since mapping it for each small append would dominate the cost.
        self._open: tuple[str, mmap.mmap] | None = None

    def names(self) -> list[str]:
        keys = list(self._keeper.held)
        return [key.removeprefix(self._prefix) for key in keys if key.startswith(self._prefix)]

    def size(self, name: str) -> int:
        with self._mapped(name) as memory:
            return int(_LENGTH.unpack_from(memory)[0])

    def read(self, name: str, limit: int = -1, start: int = 0) -> bytes:
        with self._mapped(name) as memory:
            (length,) = _LENGTH.unpack_from(memory)
            end = length if limit < 0 else min(length, start + limit)
            return memory[_LENGTH.size + start : _LENGTH.size + end]

    def write_at(self, name: str, offset: int, content: bytes) -> None:
        if self._prefix + name not in self._keeper.held:
            self.put(name, b"", room=_MAX_GROWING_BYTES)
        with self._mapped(name) as memory:
            _LENGTH.pack_into(memory, 0, offset)
            _extend(memory, content)

    def put(self, name: str, content: bytes, room: int = 0) -> None:
        descriptor = _anonymous_memory(_LENGTH.size + max(len(content), room))
        try:
            with _map(descriptor) as memory:
                _extend(memory, content)
        except OSError:
            os.close(descriptor)
            raise
        self._set_descriptor(name, descriptor)

    def append(self, name: str, content: bytes) -> None:
        if self._prefix + name not in self._keeper.held:
            self.put(name, content, room=MAX_LOG_BYTES)
            return
        if self._open is None or self._open[0] != name:
            self.close_log()
            self._open = (name, self._mapped(name))
        _extend(self._open[1], content)

    def close_log(self) -> None:
        if self._open is not None:
            self._open[1].close()
            self._open = None

    def sync(self, name: str) -> None:
        """Memory does not survive a power cut, by design."""

    def delete(self, name: str) -> None:
        self._set_descriptor(name, None)

    def set_aside(self, name: str) -> None:
        self.delete(name)

    def destroy(self) -> None:
        for name in self.names():
            self.delete(name)

    def _mapped(self, name: str) -> mmap.mmap:
        descriptor = self._keeper.held.get(self._prefix + name)
        if descriptor is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        return _map(descriptor)

    def _set_descriptor(self, name: str, descriptor: int | None) -> None:
        if threading.get_ident() != self._loop_thread:
            asyncio.run_coroutine_threadsafe(self._on_loop(name, descriptor), self._loop).result()
            return
        if self._open is not None and self._open[0] == name:
            self.close_log()
        if descriptor is None:
            self._keeper.drop(self._prefix + name)
        else:
            self._keeper.hold(self._prefix + name, descriptor)

    async def _on_loop(self, name: str, descriptor: int | None) -> None:
        self._set_descriptor(name, descriptor)


def _map(descriptor: int) -> mmap.mmap:
    # A length of 0 means "all" only for a regular file, which on macOS this is not.
    return mmap.mmap(descriptor, os.fstat(descriptor).st_size)


def _extend(memory: mmap.mmap, content: bytes) -> None:
    start = _LENGTH.size + _LENGTH.unpack_from(memory)[0]
    if start + len(content) > len(memory):
        raise OSError(errno.ENOSPC, "its file in memory is full")
    memory[start : start + len(content)] = content
    _LENGTH.pack_into(memory, 0, start + len(content) - _LENGTH.size)


def _anonymous_memory(size: int) -> int:
    """A descriptor of `size` bytes of memory. Its pages cost nothing until they are written."""
    # Portable builds of Python, such as conda's, lack `os.memfd_create` even on Linux.
    if hasattr(_LIBC, "memfd_create"):
        if (descriptor := int(_LIBC.memfd_create(b"moorage", _MFD_CLOEXEC))) < 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    else:
        import _posixshmem

        name = f"/moorage{uuid.uuid4().hex[:20]}"
        descriptor = _posixshmem.shm_open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        _posixshmem.shm_unlink(name)
    os.ftruncate(descriptor, size)
    return descriptor
