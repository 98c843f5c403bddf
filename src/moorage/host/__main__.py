import asyncio
import contextlib
import gc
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

# How long a worker may keep the loop from a keystroke. Python's own 5 ms would be felt.
THREAD_SWITCH_SECONDS = 0.0005
HAND_OVER_SECONDS = 10


async def run(home: Home) -> None:
    asyncio.get_running_loop().set_default_executor(GrowingThreadPool())
    stop = stop_requested()
    keeper = KeeperLink(home)
    attending = asyncio.create_task(keeper.run())
    await keeper.attached.wait()
    host = await start_host(home, keeper)
    gc.freeze()
    server = await serve_unix(home.socket("host"), host.server.serve)
    await stop
    keeper.reviving = False
    server.close()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HAND_OVER_SECONDS):
            await host.recovery.hand_over(machine_stopping=stop.result() == signal.SIGTERM)
    attending.cancel()
    os._exit(0)  # Waiting for the workers would only keep the next host from starting.


sys.setswitchinterval(THREAD_SWITCH_SECONDS)
uvloop.run(run(become_daemon("host")))
