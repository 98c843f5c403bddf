"""Sends heartbeats to the keeper, and warns the user if the keeper stops answering.

The heartbeats show the keeper that the hub has not hung. A silent keeper is never killed: on a
stalled machine it may be killing the host at that moment, and losing both would end every terminal.
"""

import asyncio
import contextlib
import os

from moorage.home import Home
from moorage.keeper import MAX_MISSED_PINGS, PING_SECONDS, wire
from moorage.keeper.control import explain_no_reply
from moorage.rpc.daemon import Warnings

_BEAT = wire.encode({"op": "beat", "tag": 1, "pid": os.getpid()})


async def beat_forever(home: Home, warnings: Warnings) -> None:
    def warn() -> None:
        warnings.set("keeper", explain_no_reply(home))

    async def beat(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        """Send one heartbeat and wait for the answer. False if the connection has closed."""
        writer.write(_BEAT)
        overdue = asyncio.get_running_loop().call_later(PING_SECONDS * MAX_MISSED_PINGS, warn)
        try:
            return bool(await reader.readline())
        finally:
            overdue.cancel()
            warnings.set("keeper", None)

    while True:
        with contextlib.suppress(OSError):  # The host is replacing the keeper.
            reader, writer = await asyncio.open_unix_connection(str(home.socket("keeper")))
            with contextlib.closing(writer):
                while await beat(reader, writer):
                    await asyncio.sleep(PING_SECONDS)
        await asyncio.sleep(PING_SECONDS)
