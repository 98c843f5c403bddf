"""The `view` call: creates a `Viewer` for each view, and passes it the terminal's events."""

import asyncio
from collections.abc import Callable

from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.host.terminal.view_counts import ViewCounts
from moorage.host.views.viewer import Viewer
from moorage.host.views.viewer_group import ViewerGroup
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
    groups: dict[str, ViewerGroup] = {}
    discard_timers: dict[str, asyncio.TimerHandle] = {}

    def discard_group(terminal_id: str) -> None:
        del discard_timers[terminal_id], groups[terminal_id]
        if terminal_id not in terminals:
            view_counts.bytes_sent.pop(terminal_id, None)

    async def view(call: View, channel: Channel) -> None:
        terminal = terminals.require(call.terminal)
        if timer := discard_timers.pop(terminal.id, None):
            timer.cancel()
        group = groups.setdefault(terminal.id, ViewerGroup(terminal))
        viewer = Viewer(group, channel, terminals, view_counts, preferences, tasks)
        group.viewers.append(viewer)
        view_counts.viewers[terminal.id] = len(group.viewers)
        try:
            await viewer.run(call)
        finally:
            group.leave(viewer)
            view_counts.viewers[terminal.id] = len(group.viewers)
            if not group.viewers:
                del view_counts.viewers[terminal.id]
                loop = asyncio.get_running_loop()
                discard_timers[terminal.id] = loop.call_later(
                    LINGER_SECONDS, discard_group, terminal.id
                )

    def removed(terminal: Terminal) -> None:
        view_counts.bytes_sent.pop(terminal.id, None)
        for viewer in groups[terminal.id].viewers if terminal.id in groups else ():
            viewer.notify()

    def if_watched(method: Callable[..., None]) -> Callable[..., None]:
        def listener(terminal: Terminal, *details: object) -> None:
            if group := groups.get(terminal.id):
                method(group, *details)

        return listener

    router.add(View, view)
    events.output.connect(if_watched(ViewerGroup.output))
    events.resized.connect(if_watched(ViewerGroup.resized))
    events.redrawn.connect(if_watched(ViewerGroup.redrawn))
    events.started.connect(if_watched(ViewerGroup.started))
    events.removed.connect(removed)
