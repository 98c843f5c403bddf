"""Which host a call is about."""

from moorage.hub.core import Hub
from moorage.hub.hosts import HostLink
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel


def link_for(hub: Hub, location: str | None, channel: Channel) -> HostLink:
    """No `location` means the caller's own machine, which is all that a remote one may use."""
    if channel.scope is not None and location not in (None, channel.scope):
        raise MoorageError("forbidden", f"from here only {channel.scope} can be used")
    return hub.hosts.link(channel.scope or location or LOCAL)
