"""What the host and the hub share as daemons: waiting for a stop signal, and keeping warnings."""

import asyncio
import signal

from moorage.home.daemons import STOP_SIGNAL
from moorage.rpc.signal import Signal

MAX_WARNINGS = 50


def stop_requested() -> asyncio.Future[int]:
    """Resolves to the signal that asks this process to end."""
    loop = asyncio.get_running_loop()
    requested: asyncio.Future[int] = loop.create_future()

    def receive(number: int) -> None:
        if not requested.done():
            requested.set_result(number)

    for number in (STOP_SIGNAL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, receive, number)
    return requested


class Warnings:
    """What is wrong right now, by subject, for `status` and the app to show."""

    def __init__(self) -> None:
        self.changed: Signal[[]] = Signal()
        self._texts: dict[str, str] = {}

    def all(self) -> tuple[str, ...]:
        return tuple(self._texts.values())

    def set(self, subject: str, text: str | None) -> None:
        if self._texts.get(subject) == text:
            return
        self._texts.pop(subject, None)
        if text is not None:
            self._texts[subject] = text
        if len(self._texts) > MAX_WARNINGS:
            del self._texts[next(iter(self._texts))]
        self.changed.emit()
