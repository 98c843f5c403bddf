"""Serving views. A terminal that nobody watches has nothing here."""

import asyncio
from collections.abc import Callable

from moorage.host.core import Host
from moorage.host.features.views.audience import Audience
from moorage.host.features.views.viewer import Viewer
from moorage.host.terminal import Terminal
from moorage.protocol.views import View
from moorage.rpc.channel import Channel

# How long output is kept for a view whose connection dropped.
LINGER_SECONDS = 20.0


def install(host: Host) -> None:
    audiences: dict[str, Audience] = {}
    lingering: dict[str, asyncio.TimerHandle] = {}

    def disband(terminal_id: str) -> None:
        del lingering[terminal_id], audiences[terminal_id]
        if terminal_id not in host.terminals:
            host.bytes_sent.pop(terminal_id, None)

    async def view(call: View, channel: Channel) -> None:
        terminal = host.terminal(call.terminal)
        if timer := lingering.pop(terminal.id, None):
            timer.cancel()
        audience = audiences.setdefault(terminal.id, Audience(terminal))
        viewer = Viewer(host, audience, channel)
        audience.viewers.append(viewer)
        host.viewers[terminal.id] = len(audience.viewers)
        try:
            await viewer.run(call)
        finally:
            audience.leave(viewer)
            host.viewers[terminal.id] = len(audience.viewers)
            if not audience.viewers:
                del host.viewers[terminal.id]
                loop = asyncio.get_running_loop()
                lingering[terminal.id] = loop.call_later(LINGER_SECONDS, disband, terminal.id)

    def removed(terminal: Terminal) -> None:
        host.bytes_sent.pop(terminal.id, None)
        for viewer in audiences[terminal.id].viewers if terminal.id in audiences else ():
            viewer.wake()

    def if_watched(tell: Callable[..., None]) -> Callable[..., None]:
        def listener(terminal: Terminal, *details: object) -> None:
            if audience := audiences.get(terminal.id):
                tell(audience, *details)

        return listener

    host.router.add(View, view)
    host.output.connect(if_watched(Audience.output))
    host.resized.connect(if_watched(Audience.resized))
    host.redrawn.connect(if_watched(Audience.redrawn))
    host.started.connect(if_watched(Audience.started))
    host.removed.connect(removed)
