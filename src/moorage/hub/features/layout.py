"""Keeps the tabs and splits, so that every page shows the same ones."""

from moorage.hub.core import Hub
from moorage.protocol.errors import MoorageError
from moorage.protocol.layout import LAYOUT, Layout, SetLayout
from moorage.rpc.channel import Channel


def install(hub: Hub) -> None:
    layouts = hub.collections.stored(LAYOUT)

    async def set_layout(call: SetLayout, _: Channel) -> None:
        following = layouts.get("current", Layout()).revision + 1
        if call.layout.revision != following:
            raise MoorageError(
                "conflict", f"the layout has changed; read it again, and send revision {following}"
            )
        layouts.put("current", call.layout.check())

    hub.router.add(SetLayout, set_layout)
