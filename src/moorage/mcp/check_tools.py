"""The MCP tools for checks and for landing several worktrees."""

import contextlib
from collections.abc import Iterator
from typing import Literal

import msgspec

from moorage.client import AsyncClient, MoorageError
from moorage.mcp.tools import DEFAULT_SECONDS, Result
from moorage.mcp.truncation import bounded_list, bounded_text


class CheckTools:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client

    async def check(
        self,
        path: str | None = None,
        action: Literal["run", "last", "stop", "send"] = "run",
        timeout: float = DEFAULT_SECONDS,
        host: str | None = None,
    ) -> Result:
        """Run a worktree's check, such as its tests, and return the result with the output.

        If the state is still `running` after timeout seconds, wait on with the action `last`.
        `send` gives a failure to the worktree's agent. `stale` means that files changed since.
        """
        client = self._client
        if action == "run":
            await client.check_worktree(path, wait=False, host=host)
        elif action == "stop":
            await client.stop_check(path, host=host)
        elif action == "send":
            await client.send_check_failure(path, host=host)
        with _until_timeout():
            await client.last_check(path, wait=True, timeout=timeout, host=host)
        report = await client.last_check(path, host=host)
        output = bounded_text(report.output, keep="end")
        fields: Result = msgspec.to_builtins(report.check)
        return fields | output | {"cut": output["cut"] or report.skipped > 0}

    async def land(
        self,
        worktrees: dict[str, str],
        squash: bool = False,
        timeout: float = DEFAULT_SECONDS,
        host: str | None = None,
    ) -> Result:
        """Land worktrees in order, each checked on top of the last. Those that fail are set aside.

        worktrees maps each folder to its tree from `diff`. Until `ended`, wait on with `landing`.
        """
        started = await self._client.land(worktrees, squash=squash, wait=False, host=host)
        return await self.landing(started.id, timeout=timeout)

    async def landing(
        self, landing: str, stop: bool = False, timeout: float = DEFAULT_SECONDS
    ) -> Result:
        """Wait for the landing with this id, or stop it."""
        if stop:
            await self._client.stop_landing(landing)
        with _until_timeout():
            await self._client.landing(landing, wait=True, timeout=timeout)
        now = await self._client.landing(landing)
        return {"id": now.id, "ended": now.ended_at is not None} | bounded_list("items", now.items)


@contextlib.contextmanager
def _until_timeout() -> Iterator[None]:
    try:
        yield
    except MoorageError as error:
        if error.code != "timeout":
            raise
