"""Which clients are open, what each shows, and where the user is looking."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from moorage.protocol.attention import Presence
from moorage.rpc.signal import Signal

MAX_PRESENCE_SECONDS = 3600.0


@dataclass(eq=False)
class _ClientPresence:
    visible: frozenset[str] = frozenset()
    looking_at: str | None = None
    active_until: float = 0.0


class Presences:
    """The latest `Presence` of each open client."""

    def __init__(self) -> None:
        # Emits the terminals that appeared on a client's screen or left it.
        self.visibility_changed: Signal[[frozenset[str]]] = Signal()
        # Emits a terminal whenever a client reports that the user is looking at it.
        self.looked_at: Signal[[str]] = Signal()
        self._clients: set[_ClientPresence] = set()

    def is_visible(self, terminal: str) -> bool:
        """True if a client shows the terminal, whether or not the user is there."""
        return any(terminal in client.visible for client in self._clients)

    def is_looked_at(self, terminal: str) -> bool:
        return any(client.looking_at == terminal for client in self._active_clients())

    @property
    def user_is_here(self) -> bool:
        """True if the user was recently active in any client."""
        return bool(self._active_clients())

    @contextlib.contextmanager
    def client(self) -> Iterator[Callable[[Presence], None]]:
        """Track one client while the context lasts. Yields the function that takes its reports."""
        client = _ClientPresence()

        def update(presence: Presence) -> None:
            before, client.visible = client.visible, frozenset(presence.visible)
            client.looking_at = presence.looking_at
            client.active_until = time.monotonic() + min(presence.seconds, MAX_PRESENCE_SECONDS)
            if before != client.visible:
                self.visibility_changed.emit(before ^ client.visible)
            if presence.looking_at is not None and presence.seconds > 0:
                self.looked_at.emit(presence.looking_at)

        self._clients.add(client)
        try:
            yield update
        finally:
            update(Presence())
            self._clients.remove(client)

    def _active_clients(self) -> list[_ClientPresence]:
        now = time.monotonic()
        return [client for client in self._clients if client.active_until > now]
