"""The send scheduler of a link: it decides which channel's bytes go next. No I/O.

Each channel has a queue of frames, called a lane. Lanes take turns, but one that was empty until
now goes first, so a keystroke overtakes bulk output.
"""

import itertools
from collections import deque
from dataclasses import dataclass

from moorage.protocol.frames import MAX_PAYLOAD_BYTES, Kind

Key = tuple[int, int]  # A connection and a channel.

# The limit on the total size of partly sent frames, which the receiver has to buffer.
MAX_PARTIAL_BYTES = 2 * MAX_PAYLOAD_BYTES
# Later calls may overtake a call that is larger than this, such as a paste.
MAX_ORDERED_CALL_BYTES = 16 << 10
_KINDS_KEPT_IN_ORDER = (Kind.CALL, Kind.RESULT, Kind.ERROR)


@dataclass(slots=True)
class _QueuedFrame:
    number: int
    keeps_order: bool
    frame: bytes
    sent: int = 0


class Lanes:
    """The lanes of one link.

    A call, a result or an error never overtakes an earlier call, or an earlier frame that was added
    with `ordered`.
    """

    def __init__(self) -> None:
        self.queued_bytes = 0
        self._lanes: dict[Key, deque[_QueuedFrame]] = {}
        # These three are ordered sets: the lanes that have not had a turn yet, the lanes that have,
        # and the numbers of the frames that must not be overtaken.
        self._new: dict[Key, None] = {}
        self._backlogged: dict[Key, None] = {}
        self._ordered: dict[int, None] = {}
        self._partial_bytes = 0
        self._numbers = itertools.count()

    def add(self, key: Key, kind: Kind, frame: bytes, *, ordered: bool = False) -> None:
        queued = _QueuedFrame(next(self._numbers), kind in _KINDS_KEPT_IN_ORDER, frame)
        if ordered or (kind == Kind.CALL and len(frame) <= MAX_ORDERED_CALL_BYTES):
            self._ordered[queued.number] = None
        if key not in self._lanes:
            self._lanes[key], self._new[key] = deque(), None
        self._lanes[key].append(queued)
        self.queued_bytes += len(frame)

    def take(self, max_bytes: int) -> tuple[Key, bytes] | None:
        """Remove and return up to `max_bytes` from the lane whose turn it is."""
        for key in itertools.chain(self._new, self._backlogged):
            if self._can_send(self._lanes[key][0], max_bytes):
                return key, self._take_from(key, max_bytes)
        return None

    def take_small(self, max_bytes: int) -> tuple[Key, bytes] | None:
        """Like `take`, but only from a new lane whose first frame fits in `max_bytes`."""
        for key in self._new:
            first = self._lanes[key][0]
            if len(first.frame) <= max_bytes and self._can_send(first, max_bytes):
                return key, self._take_from(key, max_bytes)
        return None

    def drop(self, connection: int) -> None:
        """Discard everything that is queued for a connection."""
        for key in [key for key in self._lanes if key[0] == connection]:
            self._unschedule(key)
            for queued in self._lanes.pop(key):
                self.queued_bytes -= len(queued.frame) - queued.sent
                self._finish(queued)

    def _can_send(self, queued: _QueuedFrame, room: int) -> bool:
        if queued.sent:
            return True
        if queued.keeps_order and next(iter(self._ordered), queued.number) < queued.number:
            return False
        size = len(queued.frame)
        return size <= room or self._partial_bytes + size <= MAX_PARTIAL_BYTES

    def _take_from(self, key: Key, room: int) -> bytes:
        lane, parts = self._lanes[key], []
        while lane and room and self._can_send(queued := lane[0], room):
            parts.append(part := queued.frame[queued.sent : queued.sent + room])
            room -= len(part)
            self.queued_bytes -= len(part)
            if queued.sent + len(part) == len(queued.frame):
                self._finish(lane.popleft())
                continue
            if not queued.sent:
                self._partial_bytes += len(queued.frame)
            queued.sent += len(part)
        self._unschedule(key)
        if lane:
            self._backlogged[key] = None
        else:
            del self._lanes[key]
        return b"".join(parts)

    def _finish(self, queued: _QueuedFrame) -> None:
        self._ordered.pop(queued.number, None)
        if queued.sent:
            self._partial_bytes -= len(queued.frame)

    def _unschedule(self, key: Key) -> None:
        self._new.pop(key, None)
        self._backlogged.pop(key, None)
