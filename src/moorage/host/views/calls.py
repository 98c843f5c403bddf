"""Serving views. A terminal that nobody watches has nothing here."""

import asyncio
from collections.abc import Callable

from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.host.terminal.view_counts import ViewCounts
from moorage.host.views.audience import Audience
from moorage.host.views.viewer import Viewer
from moorage.protocol.views import View
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# How long output is kept for a view whose connection dropped.
LINGER_SECONDS = 20.0


def register(
    router: Router,
    terminals: TerminalRegistry,
    events: TerminalEvents,
    view_counts: ViewCounts,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    audiences: dict[str, Audience] = {}
    lingering: dict[str, asyncio.TimerHandle] = {}

    def disband(terminal_id: str) -> None:
        del lingering[terminal_id], audiences[terminal_id]
        if terminal_id not in terminals:
            view_counts.bytes_sent.pop(terminal_id, None)

    async def view(call: View, channel: Channel) -> None:
        terminal = terminals.require(call.terminal)
        if timer := lingering.pop(terminal.id, None):
            timer.cancel()
        audience = audiences.setdefault(terminal.id, Audience(terminal))
        viewer = Viewer(audience, channel, terminals, view_counts, preferences, tasks)
        audience.viewers.append(viewer)
        view_counts.viewers[terminal.id] = len(audience.viewers)
        try:
            await viewer.run(call)
        finally:
            audience.leave(viewer)
            view_counts.viewers[terminal.id] = len(audience.viewers)
            if not audience.viewers:
                del view_counts.viewers[terminal.id]
                loop = asyncio.get_running_loop()
                lingering[terminal.id] = loop.call_later(LINGER_SECONDS, disband, terminal.id)

    def removed(terminal: Terminal) -> None:
        view_counts.bytes_sent.pop(terminal.id, None)
        for viewer in audiences[terminal.id].viewers if terminal.id in audiences else ():
            viewer.wake()

    def if_watched(tell: Callable[..., None]) -> Callable[..., None]:
        def listener(terminal: Terminal, *details: object) -> None:
            if audience := audiences.get(terminal.id):
                tell(audience, *details)

        return listener

    router.add(View, view)
    events.output.connect(if_watched(Audience.output))
    events.resized.connect(if_watched(Audience.resized))
    events.redrawn.connect(if_watched(Audience.redrawn))
    events.started.connect(if_watched(Audience.started))
    events.removed.connect(removed)
