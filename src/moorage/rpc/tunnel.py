"""A TCP connection carried as a call's DATA."""

import asyncio
import contextlib

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import DATA_CHUNK_BYTES
from moorage.rpc.channel import Channel


async def splice(
    channel: Channel, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Copy both ways until both directions have ended or one fails. Then close `writer`."""

    async def into_channel() -> None:
        while not channel.closed and (data := await reader.read(DATA_CHUNK_BYTES)):
            await channel.write(data)
        channel.end_data()

    async def out_of_channel() -> None:
        async for data in channel.data():
            writer.write(data)
            await writer.drain()
        writer.write_eof()

    # uvloop raises RuntimeError for a write to a transport that has closed.
    with contextlib.closing(writer):
        try:
            async with asyncio.TaskGroup() as both:
                both.create_task(into_channel())
                both.create_task(out_of_channel())
        except* (OSError, RuntimeError, MoorageError):
            pass
