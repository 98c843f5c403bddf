"""Sign-in codes, and the tokens that they are traded for. Only a token's hash is stored."""

import hashlib
import secrets
import time

from msgspec import Struct

from moorage.hub.collections import Collections

CODE_SECONDS = 600.0
MAX_CODES = 100
MAX_SESSIONS = 200


class Session(Struct, frozen=True, kw_only=True):
    created_at: float
    device: str = ""


class Sessions:
    def __init__(self, collections: Collections) -> None:
        self.tokens = collections.private("sessions", Session)
        self._codes: dict[str, float] = {}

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
        token = secrets.token_urlsafe(32)
        self.tokens.put(_digest(token), Session(created_at=time.time(), device=device[:300]))
        if len(self.tokens) > MAX_SESSIONS:
            self.tokens.drop(min(self.tokens, key=lambda key: self.tokens[key].created_at))
        return token

    def key_of(self, token: str) -> str | None:
        """The session's key, if the token is a good one."""
        key = _digest(token)
        return key if key in self.tokens else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
