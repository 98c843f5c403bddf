"""Runs the hub as a daemon. The keeper starts it with `python -m moorage.hub`."""

import gc

# Garbage collection is paused during the imports, which it would only slow down.
gc.disable()

import os
import sys

import uvloop

from moorage.home import Home
from moorage.home.daemons import become_daemon
from moorage.hub.storage.database import NewerDatabaseError
from moorage.hub.wiring import running_hub
from moorage.rpc.daemon import stop_requested


async def run(home: Home) -> None:
    stop = stop_requested()
    async with running_hub(home):
        gc.freeze()
        await stop
    os._exit(0)  # Waiting for worker threads would only delay the start of the next hub.


gc.freeze()
gc.enable()
try:
    uvloop.run(run(become_daemon("hub")))
except NewerDatabaseError as error:
    sys.exit(str(error))
