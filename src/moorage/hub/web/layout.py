"""Stores the layout of tabs and splits, so that every page shows the same one."""

from moorage.hub.storage.collections import Collections
from moorage.protocol.errors import MoorageError
from moorage.protocol.layout import LAYOUT, Layout, SetLayout
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, *, collections: Collections) -> None:
    layouts = collections.stored(LAYOUT)

    async def set_layout(call: SetLayout, _: Channel) -> None:
        next_revision = layouts.get("current", Layout()).revision + 1
        if call.layout.revision != next_revision:
            raise MoorageError(
                "conflict",
                f"the layout has changed; read it again, and send revision {next_revision}",
            )
        layouts.put("current", call.layout.check())

    router.add(SetLayout, set_layout)
