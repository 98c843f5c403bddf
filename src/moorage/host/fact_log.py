"""The host's fact log. It lives in memory that the keeper holds, so it outlives a host."""

import contextlib
import time
import uuid
from dataclasses import dataclass
from typing import Any

import msgspec

from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.protocol.facts import Fact, FactFields, FactKind, FactRings
from moorage.rpc.signal import Signal

MAX_TEXT_CHARS = 2000
# The rate limit for each terminal and kind of fact, so that a storm of bells cannot fill the log.
BURST = 60
PER_SECOND = 15
REWRITE_AFTER_BYTES = 2 << 20

_EPOCH, _COMPACTED, _APPENDED = "epoch.1", "facts.1", "facts.1.log"


@dataclass(slots=True)
class TokenBucket:
    tokens: float = BURST
    at: float = 0.0

    def take(self, now: float) -> bool:
        self.tokens = min(BURST, self.tokens + (now - self.at) * PER_SECOND)
        self.at = now
        allowed = self.tokens >= 1
        self.tokens -= allowed
        return allowed


class FactLog:
    def __init__(self, blobs: BlobStore) -> None:
        self.raised: Signal[[Fact]] = Signal()
        self._blobs = blobs
        self._rings = FactRings()
        self._buckets: dict[str, dict[str, TokenBucket]] = {}
        self._appended = self._seq = 0
        names = blobs.names()
        # True if no earlier log exists. Then no program survived either, as after a reboot.
        self.cold_start = _EPOCH not in names
        if self.cold_start:
            blobs.put(_EPOCH, uuid.uuid4().hex.encode())
        # Identifies this log's numbering, so that the hub notices when it starts again from 1.
        self.epoch = blobs.read(_EPOCH).decode()
        for name in (name for name in (_COMPACTED, _APPENDED) if name in names):
            for fact in msgspec.json.Decoder(Fact).decode_lines(blobs.read(name)):
                if fact.seq > self._seq:
                    self._seq = fact.seq
                    self._rings.add(fact)
        self._rewrite()

    def since(self, seq: int) -> list[Fact]:
        return self._rings.since(seq)

    def add(self, terminal: str, kind: FactKind, fields: FactFields) -> None:
        bucket = self._buckets.setdefault(terminal, {}).setdefault(kind, TokenBucket())
        if not bucket.take(time.monotonic()):
            return
        clipped: dict[str, Any] = {
            name: value[:MAX_TEXT_CHARS] if isinstance(value, str) else value
            for name, value in fields.items()
        }
        self._seq += 1
        fact = Fact(seq=self._seq, terminal=terminal, kind=kind, at=time.time(), **clipped)
        line = msgspec.json.encode(fact) + b"\n"
        self._rings.add(fact)
        self._appended += len(line)
        with contextlib.suppress(OSError):  # Out of descriptors: the fact is still sent.
            self._blobs.append(_APPENDED, line)
            if self._appended > REWRITE_AFTER_BYTES:
                self._rewrite()
        self.raised.emit(fact)

    def forget(self, terminal: str) -> None:
        self._buckets.pop(terminal, None)

    def _rewrite(self) -> None:
        self._blobs.put(_COMPACTED, msgspec.json.Encoder().encode_lines(self._rings.since(0)))
        self._blobs.delete(_APPENDED)
        self._appended = 0
