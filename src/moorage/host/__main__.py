import asyncio
import contextlib
import gc
import os
import signal
import sys

import uvloop

from moorage.home import Home
from moorage.home.daemons import become_daemon
from moorage.host import lifecycle, recovery
from moorage.host.core import Host
from moorage.host.keeper_link import KeeperLink
from moorage.host.workers import Workers
from moorage.rpc.daemon import install_features, stop_requested
from moorage.rpc.sockets import serve_unix

# How long a worker may keep the loop from a keystroke. Python's own 5 ms would be felt.
THREAD_SWITCH_SECONDS = 0.0005
HAND_OVER_SECONDS = 10


async def run(home: Home) -> None:
    asyncio.get_running_loop().set_default_executor(Workers())
    stop = stop_requested()
    keeper = KeeperLink(home)
    attending = asyncio.create_task(keeper.run())
    await keeper.attached.wait()
    host = Host(home, keeper)
    keeper.exited.connect(lambda program: lifecycle.exited(host, program))
    install_features("moorage.host.features", host)
    await recovery.recover(host)
    gc.freeze()
    server = await serve_unix(home.socket("host"), host.serve)
    await stop
    keeper.reviving = False
    server.close()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HAND_OVER_SECONDS):
            await recovery.hand_over(host, machine_stopping=stop.result() == signal.SIGTERM)
    attending.cancel()
    os._exit(0)  # Waiting for the workers would only keep the next host from starting.


sys.setswitchinterval(THREAD_SWITCH_SECONDS)
uvloop.run(run(become_daemon("host")))
