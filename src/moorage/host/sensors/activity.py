"""`busy` and `last_activity_at`. Only a terminal that is busy has a timer."""

import asyncio
import time

from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensors import SensorSettings

# Each change of the observed half goes to every page, so a long spell is stamped only this often.
STAMP_SECONDS = 30.0


def start(events: TerminalEvents, preferences: Preferences) -> None:
    loop = asyncio.get_running_loop()
    timers: dict[str, asyncio.TimerHandle] = {}

    def stirred(terminal: Terminal, _: bytes) -> None:
        if terminal.id not in timers and terminal.running:
            terminal.observe(last_activity_at=time.time())
            review(terminal)

    def printed(terminal: Terminal, data: bytes) -> None:
        stirred(terminal, data)
        if not terminal.observed.busy and terminal.running:
            terminal.observe(busy=True)

    def review(terminal: Terminal) -> None:
        now, hold = time.monotonic(), preferences.settings.section(SensorSettings).busy_seconds
        calm = now - max(terminal.last_output_at, terminal.last_input_at)
        at = time.time() - calm
        over = calm >= hold or not terminal.running
        if over or at - (terminal.observed.last_activity_at or 0) >= STAMP_SECONDS:
            terminal.observe(last_activity_at=at)
        terminal.observe(busy=not over and now - terminal.last_output_at < hold)
        if over:
            del timers[terminal.id]
        else:
            timers[terminal.id] = loop.call_later(hold - calm, review, terminal)

    def ended(terminal: Terminal) -> None:
        if timer := timers.get(terminal.id):
            timer.cancel()
            review(terminal)

    events.output.connect(printed)
    events.typed.connect(stirred)
    events.ended.connect(ended)
