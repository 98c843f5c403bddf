"""The host process: attach to the keeper, serve calls, and hand over to the next host."""

import gc

# Garbage collection is paused during the imports, which it would only slow down.
gc.disable()

import asyncio
import contextlib
import os
import signal
import sys

import uvloop

from moorage.home import Home
from moorage.home.daemons import become_daemon
from moorage.host.keeper_link import KeeperLink
from moorage.host.threads import GrowingThreadPool
from moorage.host.wiring import start_host
from moorage.rpc.daemon import stop_requested
from moorage.rpc.sockets import serve_unix

# How long a worker thread may hold the GIL while the loop waits. The default of 5 ms would
# make typing lag.
THREAD_SWITCH_SECONDS = 0.0005
HAND_OVER_SECONDS = 10


async def run(home: Home) -> None:
    asyncio.get_running_loop().set_default_executor(GrowingThreadPool())
    stop = stop_requested()
    keeper = KeeperLink(home)
    keeper_connection = asyncio.create_task(keeper.run())
    await keeper.attached.wait()
    host = await start_host(home, keeper)
    gc.freeze()
    server = await serve_unix(home.socket("host"), host.server.serve)
    await stop
    keeper.restart_keeper = False
    server.close()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HAND_OVER_SECONDS):
            await host.recovery.hand_over(machine_stopping=stop.result() == signal.SIGTERM)
    keeper_connection.cancel()
    os._exit(0)  # Waiting for the workers would only keep the next host from starting.


gc.freeze()
gc.enable()
sys.setswitchinterval(THREAD_SWITCH_SECONDS)
uvloop.run(run(become_daemon("host")))
