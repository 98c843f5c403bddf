"""Sign-in codes, and the tokens that they are traded for. Only a token's hash is stored."""

import hashlib
import secrets
import time

from msgspec import Struct

from moorage.hub.collections import Collections
from moorage.protocol.access import DEVICES, Device
from moorage.protocol.errors import ErrorCode, MoorageError

CODE_SECONDS = 600.0
MAX_CODES = 100
MAX_SESSIONS = 200
SHOWN_ID_CHARS = 12


class Session(Struct, frozen=True, kw_only=True):
    created_at: float
    device: str = ""


class Sessions:
    def __init__(self, collections: Collections) -> None:
        self.tokens = collections.private("sessions", Session)
        self._codes: dict[str, float] = {}
        self._devices = collections.live(DEVICES)
        self.tokens.changed.connect(lambda key, _old, _new: self._show(key))
        for key in self.tokens:
            self._show(key)

    def new_code(self) -> str:
        code = secrets.token_urlsafe(24)
        self._codes[_digest(code)] = time.time()
        if len(self._codes) > MAX_CODES:
            del self._codes[next(iter(self._codes))]
        return code

    def redeem(self, code: str, device: str) -> str | None:
        """A new token, if the code is fresh and unused."""
        made_at = self._codes.pop(_digest(code), None)
        if made_at is None or abs(time.time() - made_at) > CODE_SECONDS:
            return None
        return self.new_token(device)

    def new_token(self, device: str) -> str:
        token = secrets.token_urlsafe(32)
        self.tokens.put(_digest(token), Session(created_at=time.time(), device=device[:300]))
        if len(self.tokens) > MAX_SESSIONS:
            self.tokens.drop(min(self.tokens, key=lambda key: self.tokens[key].created_at))
        return token

    def key_of(self, token: str) -> str | None:
        """The session's key, if the token is a good one."""
        key = _digest(token)
        return key if key in self.tokens else None

    def revoke(self, prefix: str | None) -> int:
        keys = [key for key in self.tokens if key.startswith(prefix or "")]
        if prefix is None:
            self._codes.clear()
        elif len(keys) != 1 or not prefix:
            code: ErrorCode = "ambiguous" if keys else "not_found"
            raise MoorageError(
                code, f"{len(keys)} tokens fit {prefix[:80]!r}; see `moorage tokens`"
            )
        for key in keys:
            self.tokens.drop(key)
        return len(keys)

    def _show(self, key: str) -> None:
        shown = key[:SHOWN_ID_CHARS]
        if (session := self.tokens.get(key)) is None:
            self._devices.drop(shown)
        else:
            device = Device(id=shown, name=session.device, created_at=session.created_at)
            self._devices.put(shown, device)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
