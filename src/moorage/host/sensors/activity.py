"""Observes `busy` and `last_activity_at`. Only a terminal that is busy has a timer."""

import asyncio
import time

from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensors import SensorSettings

# Each change of the observed half goes to every page, so during long activity the time of
# the last activity is updated only this often.
STAMP_SECONDS = 30.0


def start(events: TerminalEvents, preferences: Preferences) -> None:
    loop = asyncio.get_running_loop()
    timers: dict[str, asyncio.TimerHandle] = {}

    def on_activity(terminal: Terminal, _: bytes) -> None:
        if terminal.id not in timers and terminal.running:
            terminal.observe(last_activity_at=time.time())
            update(terminal)

    def on_output(terminal: Terminal, data: bytes) -> None:
        on_activity(terminal, data)
        if not terminal.observed.busy and terminal.running:
            terminal.observe(busy=True)

    def update(terminal: Terminal) -> None:
        now, busy_seconds = (
            time.monotonic(),
            preferences.settings.section(SensorSettings).busy_seconds,
        )
        quiet_for = now - max(terminal.last_output_at, terminal.last_input_at)
        at = time.time() - quiet_for
        finished = quiet_for >= busy_seconds or not terminal.running
        if finished or at - (terminal.observed.last_activity_at or 0) >= STAMP_SECONDS:
            terminal.observe(last_activity_at=at)
        terminal.observe(busy=not finished and now - terminal.last_output_at < busy_seconds)
        if finished:
            del timers[terminal.id]
        else:
            timers[terminal.id] = loop.call_later(busy_seconds - quiet_for, update, terminal)

    def on_ended(terminal: Terminal) -> None:
        if timer := timers.get(terminal.id):
            timer.cancel()
            update(terminal)

    events.output.connect(on_output)
    events.typed.connect(on_activity)
    events.ended.connect(on_ended)
