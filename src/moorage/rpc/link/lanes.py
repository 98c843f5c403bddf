"""Whose bytes go next. Each channel has a lane, and a lane that was empty goes first. No I/O."""

import itertools
from collections import deque
from dataclasses import dataclass

from moorage.protocol.frames import MAX_PAYLOAD_BYTES, Kind

Key = tuple[int, int]  # A connection and a channel.

# Frames that are partly sent, and that the other end must therefore hold.
MAX_PARTIAL_BYTES = 2 * MAX_PAYLOAD_BYTES
# A larger call, such as a paste, keeps no later call waiting.
MAX_ORDERED_CALL_BYTES = 16 << 10
_WAIT_THEIR_TURN = (Kind.CALL, Kind.RESULT, Kind.ERROR)


@dataclass(slots=True)
class _Queued:
    number: int
    waits: bool
    frame: bytes
    sent: int = 0


class Lanes:
    """A call or an answer never overtakes an earlier call, or an earlier `ordered` frame."""

    def __init__(self) -> None:
        self.queued_bytes = 0
        self._lanes: dict[Key, deque[_Queued]] = {}
        self._fresh: dict[Key, None] = {}
        self._busy: dict[Key, None] = {}
        self._ordered: dict[int, None] = {}
        self._partial_bytes = 0
        self._numbers = itertools.count()

    def add(self, key: Key, kind: Kind, frame: bytes, *, ordered: bool = False) -> None:
        queued = _Queued(next(self._numbers), kind in _WAIT_THEIR_TURN, frame)
        if ordered or (kind == Kind.CALL and len(frame) <= MAX_ORDERED_CALL_BYTES):
            self._ordered[queued.number] = None
        if key not in self._lanes:
            self._lanes[key], self._fresh[key] = deque(), None
        self._lanes[key].append(queued)
        self.queued_bytes += len(frame)

    def take(self, most: int) -> tuple[Key, bytes] | None:
        """Up to `most` bytes of the lane whose turn it is."""
        for key in itertools.chain(self._fresh, self._busy):
            if self._may_go(self._lanes[key][0], most):
                return key, self._take_from(key, most)
        return None

    def take_small(self, most: int) -> tuple[Key, bytes] | None:
        """What a fresh lane starts with, if that is a whole frame of at most `most` bytes."""
        for key in self._fresh:
            first = self._lanes[key][0]
            if len(first.frame) <= most and self._may_go(first, most):
                return key, self._take_from(key, most)
        return None

    def drop(self, connection: int) -> None:
        for key in [key for key in self._lanes if key[0] == connection]:
            self._leave_queues(key)
            for queued in self._lanes.pop(key):
                self.queued_bytes -= len(queued.frame) - queued.sent
                self._finish(queued)

    def _may_go(self, queued: _Queued, room: int) -> bool:
        if queued.sent:
            return True
        if queued.waits and next(iter(self._ordered), queued.number) < queued.number:
            return False
        size = len(queued.frame)
        return size <= room or self._partial_bytes + size <= MAX_PARTIAL_BYTES

    def _take_from(self, key: Key, room: int) -> bytes:
        lane, parts = self._lanes[key], []
        while lane and room and self._may_go(queued := lane[0], room):
            parts.append(part := queued.frame[queued.sent : queued.sent + room])
            room -= len(part)
            self.queued_bytes -= len(part)
            if queued.sent + len(part) == len(queued.frame):
                self._finish(lane.popleft())
                continue
            if not queued.sent:
                self._partial_bytes += len(queued.frame)
            queued.sent += len(part)
        self._leave_queues(key)
        if lane:
            self._busy[key] = None
        else:
            del self._lanes[key]
        return b"".join(parts)

    def _finish(self, queued: _Queued) -> None:
        self._ordered.pop(queued.number, None)
        if queued.sent:
            self._partial_bytes -= len(queued.frame)

    def _leave_queues(self, key: Key) -> None:
        self._fresh.pop(key, None)
        self._busy.pop(key, None)
