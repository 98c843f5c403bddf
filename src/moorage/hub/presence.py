"""Which clients are open, what each shows, and where the user is looking."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moorage.protocol.attention import Presence
from moorage.rpc.signal import Signal

MAX_PRESENCE_SECONDS = 3600.0


@dataclass(eq=False)
class _Client:
    visible: frozenset[str] = frozenset()
    looking_at: str | None = None
    until: float = 0.0


class Presences:
    def __init__(self) -> None:
        # These terminals came on screen or left it.
        self.seen: Signal[[frozenset[str]]] = Signal()
        self.looked_at: Signal[[str]] = Signal()
        self._clients: set[_Client] = set()

    def is_visible(self, terminal: str) -> bool:
        return any(terminal in client.visible for client in self._clients)

    def is_looked_at(self, terminal: str) -> bool:
        return any(client.looking_at == terminal for client in self._attended())

    @property
    def user_is_here(self) -> bool:
        return bool(self._attended())

    @contextlib.contextmanager
    def client(self) -> Iterator[Callable[[Presence], None]]:
        client = _Client()

        def update(presence: Presence) -> None:
            before, client.visible = client.visible, frozenset(presence.visible)
            client.looking_at = presence.looking_at
            client.until = time.monotonic() + min(presence.seconds, MAX_PRESENCE_SECONDS)
            if before != client.visible:
                self.seen.emit(before ^ client.visible)
            if presence.looking_at is not None and presence.seconds > 0:
                self.looked_at.emit(presence.looking_at)

        self._clients.add(client)
        try:
            yield update
        finally:
            update(Presence())
            self._clients.remove(client)

    def _attended(self) -> list[_Client]:
        now = time.monotonic()
        return [client for client in self._clients if client.until > now]
