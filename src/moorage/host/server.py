"""Passes each call from the hub to its handler."""

from typing import Any

from moorage.protocol.calls import Call, method_of
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Ping
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal


class HostServer:
    def __init__(self) -> None:
        self.router = Router()
        # A call is about to be answered. Its caller must first hear what the call changed.
        self.answering: Signal[[]] = Signal()
        self.router.add(Ping, _ping)

    async def serve(self, call: Call[Any], channel: Channel) -> object:
        handler = self.router.find(call)
        if handler is None:
            raise MoorageError("not_found", f"a host does not serve {method_of(type(call))}")
        result = await handler.serve(call, channel)
        self.answering.emit()
        return result


async def _ping(_call: Ping, _: Channel) -> None:
    """The answer itself shows that the host is alive."""
