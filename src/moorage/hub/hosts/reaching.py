"""Reaching one host for a call that goes to all of them."""

from moorage.hub.hosts.links import HostLinks
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.rpc.caller import Caller


async def connected_host(hosts: HostLinks, location: str) -> Caller:
    """Raises at once for a remote host that is not connected, so that it delays no other."""
    link = hosts.link(location)
    if location != LOCAL and not link.connected:
        raise MoorageError("unreachable", f"the host {location} is unreachable")
    return await link.ready()
