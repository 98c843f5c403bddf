"""Shows the keeper that the hub has not hung, and tells the user if the keeper has.

Nothing ends a silent keeper. On a stalled machine it may be ending the host at that very moment,
and losing both would end every terminal.
"""

import asyncio
import contextlib
import os

from moorage.hub.core import Hub
from moorage.keeper import MAX_MISSED_PINGS, PING_SECONDS, wire
from moorage.keeper.control import why_silent

_BEAT = wire.encode({"op": "beat", "tag": 1, "pid": os.getpid()})


def install(hub: Hub) -> None:
    def warn() -> None:
        hub.warnings.set("keeper", why_silent(hub.home))

    async def beat(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        writer.write(_BEAT)
        overdue = asyncio.get_running_loop().call_later(PING_SECONDS * MAX_MISSED_PINGS, warn)
        try:
            return bool(await reader.readline())
        finally:
            overdue.cancel()
            hub.warnings.set("keeper", None)

    async def run() -> None:
        while True:
            with contextlib.suppress(OSError):  # The host is replacing the keeper.
                reader, writer = await asyncio.open_unix_connection(str(hub.home.socket("keeper")))
                with contextlib.closing(writer):
                    while await beat(reader, writer):
                        await asyncio.sleep(PING_SECONDS)
            await asyncio.sleep(PING_SECONDS)

    hub.tasks.start(run())
