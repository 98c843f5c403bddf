import asyncio
import contextlib
import gc
import os
import sys

import uvloop

from moorage.home import Home
from moorage.home.daemons import become_daemon
from moorage.hub.core import Hub
from moorage.hub.hosts import Manner
from moorage.hub.store import NewerDatabase
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.rpc.daemon import install_features, stop_requested
from moorage.rpc.sockets import dial_unix, serve_unix

# The keeper replaces a dead host at once, so calls wait for that.
LOCAL_MANNER = Manner(patience=20, grace=3, first_retry=0.02, last_retry=0.25)


async def run(home: Home) -> None:
    stop = stop_requested()
    hub = Hub(home)
    install_features("moorage.hub.features", hub)
    hub.installed.emit()
    local = hub.hosts.add(
        LOCAL,
        lambda: dial_unix(home.socket("host"), "the host"),
        LOCAL_MANNER,
    )

    async def open_doors() -> None:
        # Until the host has reported, every terminal would look as if nothing ran in it.
        with contextlib.suppress(MoorageError):
            await local.ready()
        # The collector closes a uvloop server that nothing refers to.
        with contextlib.closing(await serve_unix(home.socket("hub"), hub.serve)):
            hub.opened.emit()
            await asyncio.shield(stop)

    hub.tasks.start(open_doors())
    gc.freeze()
    await stop
    await hub.tasks.cancel(within=3)
    hub.store.close()
    os._exit(0)  # Waiting for the workers would only keep the next hub from starting.


try:
    uvloop.run(run(become_daemon("hub")))
except NewerDatabase as error:
    sys.exit(str(error))
