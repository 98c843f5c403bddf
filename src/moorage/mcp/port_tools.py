"""The MCP tools for a worktree's ports and its dev server."""

import msgspec

from moorage.client import AsyncClient
from moorage.mcp.tools import Result


class PortTools:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client

    async def worktree_ports(
        self, path: str | None = None, renew: bool = False, host: str | None = None
    ) -> Result:
        """The first of a worktree's own ten ports, and which are in use. renew gives it others."""
        ports = await self._client.worktree_ports(path, renew=renew, host=host)
        return dict(msgspec.to_builtins(ports))

    async def dev_server(
        self, path: str | None = None, stop: bool = False, host: str | None = None
    ) -> Result:
        """Start a worktree's dev server unless it runs, and return its port and terminal."""
        if stop:
            return {"stopped": await self._client.stop_dev_server(path, host=host)}
        return dict(msgspec.to_builtins(await self._client.start_dev_server(path, host=host)))
