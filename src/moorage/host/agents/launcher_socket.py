"""The host's end of the socket that `moorage.agents.launcher` uses: one line of JSON each way.

The standard library's JSON is used since it carries arguments that are not UTF-8 unchanged.
"""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

MAX_REQUEST_BYTES = 16 << 20
REQUEST_SECONDS = 10.0


class LauncherRequest(NamedTuple):
    pid: int
    argv: tuple[str, ...]
    env: dict[str, str]
    cwd: str


class LauncherAnswer(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    cwd: str | None  # None to stay in the same folder.


async def serve(
    path: Path, link: Path, answer: Callable[[LauncherRequest], Awaitable[LauncherAnswer | None]]
) -> None:
    """Listen at `path` for as long as the host runs, and make `link` lead there."""

    async def serve_one(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
            writer.write(b"\n")  # Tells the launcher that the host is not stuck.
            fields = json.loads(await asyncio.wait_for(reader.readline(), REQUEST_SECONDS))
            reply = await answer(LauncherRequest(**fields | {"argv": tuple(fields["argv"])}))
            writer.write(json.dumps(reply and reply._asdict()).encode() + b"\n")
            await writer.drain()

    path.unlink(missing_ok=True)
    server = await asyncio.start_unix_server(serve_one, path, limit=MAX_REQUEST_BYTES)
    path.chmod(0o600)
    link.unlink(missing_ok=True)
    link.symlink_to(path)
    with contextlib.closing(server):
        await asyncio.Event().wait()  # A server that nothing refers to would be closed.
