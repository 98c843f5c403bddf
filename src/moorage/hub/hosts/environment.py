"""The user's environment for the programs that the hub starts, such as `ssh`."""

import os

from moorage.home import Home
from moorage.protocol.environment import GetEnvironment
from moorage.protocol.errors import MoorageError
from moorage.rpc.sockets import dial_unix


async def local_environment(home: Home) -> dict[str, str]:
    """That of a new login shell, from this machine's host. While that is down, the hub's own."""
    try:
        async with dial_unix(home.socket("host"), "the host") as host:
            await host.hello()
            return await host.call(GetEnvironment())
    except MoorageError:
        return dict(os.environ)
