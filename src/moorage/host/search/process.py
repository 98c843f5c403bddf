"""The host's end of one search process."""

import asyncio
import contextlib
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from typing import Any

import msgspec

from moorage.host.search.messages import LENGTH, SearchJob, SearchSetup, encode
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import SearchResult


class SearchProcess:
    def __init__(self, process: subprocess.Popen[bytes], link: socket.socket) -> None:
        self._process = process
        self._link = link

    @classmethod
    @contextlib.asynccontextmanager
    async def start(cls, setup: SearchSetup) -> AsyncIterator["SearchProcess"]:
        process, link = await asyncio.to_thread(_spawn)
        try:
            searcher = cls(process, link)
            if problem := await searcher._ask(setup, str | None):
                raise MoorageError("invalid", problem)
            yield searcher
        finally:
            process.kill()
            link.close()
            asyncio.get_running_loop().run_in_executor(None, process.wait)

    async def search(self, job: SearchJob) -> SearchResult:
        found: SearchResult = await self._ask(job, SearchResult)
        return found

    async def _ask(self, message: object, answer: Any) -> Any:
        try:
            await asyncio.get_running_loop().sock_sendall(self._link, encode(message))
            (length,) = LENGTH.unpack(await self._read(LENGTH.size))
            return msgspec.msgpack.decode(await self._read(length), type=answer)
        except (ConnectionError, EOFError):
            status = await asyncio.to_thread(self._process.wait)
        if status == -signal.SIGPROF:
            raise MoorageError(
                "limit",
                "the regex takes too long and was stopped; simplify it, "
                "or raise the setting search.regex_seconds",
            )
        raise MoorageError(
            "failed", f"the search ended with status {status}; try `moorage restart`"
        )

    async def _read(self, count: int) -> bytearray:
        data = bytearray()
        while len(data) < count:
            more = await asyncio.get_running_loop().sock_recv(self._link, count - len(data))
            if not more:
                raise EOFError
            data += more
        return data


def _spawn() -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Run this on a worker: the loop's own way to spawn forks, which stalls every terminal."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", "moorage.host.search"]
        process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=theirs.fileno())
    ours.setblocking(False)
    return process, ours
