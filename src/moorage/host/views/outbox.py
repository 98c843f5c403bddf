"""What one view has yet to be sent, and when it has fallen too far behind. No I/O."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from moorage.protocol.frames import DATA_CHUNK_BYTES
from moorage.protocol.views import Resized, Snapshot, ViewItem

# A resize counts as this many bytes, so that a storm of resizes is bounded too.
_ITEM_BYTES = 64


class _Queued(NamedTuple):
    content: bytes | ViewItem
    live_bytes: int  # 0 for the parts of a snapshot, which are never dropped.


class Outbox:
    def __init__(self, window: int) -> None:
        # False until the first snapshot, and from falling behind until the next.
        self.in_sync = False
        self._window = window
        self._entries: deque[_Queued] = deque()
        self._live_bytes = 0
        self._unacked = 0

    @property
    def drained(self) -> bool:
        return not self._entries and self._unacked <= 0

    def add_live(self, content: bytes | Resized) -> None:
        if not self.in_sync:
            return
        size = len(content) if isinstance(content, bytes) else _ITEM_BYTES
        if self._live_bytes > self._window:
            self.fall_behind()
        else:
            self._entries.append(_Queued(content, size))
            self._live_bytes += size

    def add_snapshot(self, snapshot: Snapshot, content: bytes) -> None:
        self._entries.append(_Queued(snapshot, 0))
        for start in range(0, len(content), DATA_CHUNK_BYTES):
            self._entries.append(_Queued(content[start : start + DATA_CHUNK_BYTES], 0))
        self.in_sync = True

    def fall_behind(self) -> None:
        """Drop the backlog. A snapshot that has been announced is still sent whole."""
        self.in_sync = False
        while self._entries and self._entries[-1].live_bytes:
            self._live_bytes -= self._entries.pop().live_bytes

    def acknowledge(self, count: int) -> None:
        self._unacked = max(0, self._unacked - count)

    def sendable(self) -> Iterator[bytes | ViewItem]:
        while self._entries and self._unacked < self._window:
            content, live_bytes = self._entries.popleft()
            self._live_bytes -= live_bytes
            if isinstance(content, bytes):
                self._unacked += len(content)
            yield content
