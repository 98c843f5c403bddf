"""One-time sign-in codes, and the tokens that they are exchanged for.

Only the hash of a token is stored, and that hash is the token's key.
"""

import asyncio
import contextlib
import hashlib
import secrets
import time

from msgspec import Struct
from msgspec.structs import replace

from moorage.hub.storage.collections import Collections
from moorage.protocol.access import DEVICES, Device
from moorage.protocol.errors import ErrorCode, MoorageError
from moorage.rpc.signal import Signal

CODE_SECONDS = 600.0
MAX_CODES = 100
MAX_TOKENS = 200
SHOWN_ID_CHARS = 12
# A token's last use is stored at most this often.
LAST_USE_SECONDS = 60.0


class TokenRecord(Struct, frozen=True, kw_only=True):
    created_at: float
    device: str = ""
    last_used_at: float | None = None


class AccessTokens:
    def __init__(self, collections: Collections) -> None:
        self.records = collections.private("sessions", TokenRecord)
        # When each unused code was made, by its hash.
        self._codes: dict[str, float] = {}
        self._redeemed: Signal[[str]] = Signal()
        self.devices = collections.live(DEVICES)
        self.records.changed.connect(lambda key, _old, _new: self._publish_device(key))
        for key in self.records:
            self._publish_device(key)

    def new_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._codes[_digest(code)] = time.time()
        if len(self._codes) > MAX_CODES:
            del self._codes[next(iter(self._codes))]
        return code

    def redeem(self, code: str, device: str, present_token: str) -> str | None:
        """Exchange a code for a token. None if the code is unknown, used or expired.

        A device whose `present_token` is valid keeps it, so that signing it out leaves it no other.
        """
        made_at = self._codes.pop(_digest(code), None)
        if made_at is None or abs(time.time() - made_at) > CODE_SECONDS:
            return None
        self._redeemed.emit(code)
        return present_token if self.key_of(present_token) else self.new_token(device)

    async def wait_until_used(self, code: str) -> bool:
        """False if the code is unknown, or expires first."""
        used = asyncio.Event()
        left = self._codes.get(_digest(code), 0) + CODE_SECONDS - time.time()
        with (
            self._redeemed.connected(lambda each: used.set() if each == code else None),
            contextlib.suppress(TimeoutError),
        ):
            await asyncio.wait_for(used.wait(), left)
        return used.is_set()

    def new_token(self, device: str) -> str:
        token = secrets.token_urlsafe(32)
        self.records.put(_digest(token), TokenRecord(created_at=time.time(), device=device[:300]))
        if len(self.records) > MAX_TOKENS:
            self.records.drop(min(self.records, key=self._last_seen))
        return token

    def key_of(self, token: str) -> str | None:
        """The token's key, or None if the token is not valid."""
        key = _digest(token)
        return key if key in self.records else None

    def note_use(self, key: str) -> None:
        record, now = self.records.get(key), time.time()
        if record and abs(now - (record.last_used_at or 0)) >= LAST_USE_SECONDS:
            self.records.put(key, replace(record, last_used_at=now))

    def revoke(self, prefix: str | None) -> int:
        """Revoke the token whose key starts with `prefix`, or with None all tokens and codes."""
        keys = [key for key in self.records if key.startswith(prefix or "")]
        if prefix is None:
            self._codes.clear()
        elif len(keys) != 1 or not prefix:
            code: ErrorCode = "ambiguous" if keys else "not_found"
            raise MoorageError(
                code, f"{len(keys)} tokens fit {prefix[:80]!r}; see `moorage tokens`"
            )
        for key in keys:
            self.records.drop(key)
        return len(keys)

    def _last_seen(self, key: str) -> float:
        return self.records[key].last_used_at or self.records[key].created_at

    def _publish_device(self, key: str) -> None:
        device_id = key[:SHOWN_ID_CHARS]
        if (record := self.records.get(key)) is None:
            self.devices.drop(device_id)
        else:
            device = Device(
                id=device_id,
                name=record.device,
                created_at=record.created_at,
                last_used_at=record.last_used_at,
            )
            self.devices.put(device_id, device)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
