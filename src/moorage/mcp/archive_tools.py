"""The MCP tools for the archive."""

import msgspec

from moorage.client import AsyncClient, MoorageError
from moorage.mcp.tools import Result
from moorage.mcp.truncation import bounded_list, bounded_text


class ArchiveTools:
    _client: AsyncClient

    async def archive(
        self, tasks: list[str] | None = None, delete_branches: bool = False, force: bool = False
    ) -> Result:
        """Clean up these terminals or runs with their worktrees, or with none all landed tasks.

        It needs force if that would end live work, or remove work that has not landed.
        """
        plan = await self._client.plan_archive(tasks or ())
        cautions = [f"{item.title}: {caution}" for item in plan for caution in item.cautions()]
        if cautions and not force:
            raise MoorageError("confirm", f"{'; '.join(cautions[:20])}; repeat this with force")
        results = await self._client.archive(plan, delete_branches=delete_branches)
        return bounded_list("results", results)

    async def read_archive(self, entry: str | None = None, search: str | None = None) -> Result:
        """List the archived tasks, or search them, or give one entry's last reply and diff."""
        if search:
            return bounded_list("hits", await self._client.search_archive(search, ignore_case=True))
        if entry is None:
            return bounded_list("entries", reversed(await self._client.archived()))
        work = await self._client.archived_work(entry)
        reply = next((each.text for each in reversed(work.messages) if each.kind == "reply"), "")
        return bounded_text(f"{work.prompt}\n\n{reply}\n\n{work.diff}", keep="start")

    async def restore_task(self, entry: str) -> Result:
        """Make an archived task's worktree again, and resume its conversation."""
        fields: Result = msgspec.to_builtins(await self._client.restore_task(entry))
        return fields
