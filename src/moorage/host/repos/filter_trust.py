"""Serves the calls by which the hub learns of a repository's filters, and says which to run."""

import asyncio
import contextlib
from pathlib import Path

import msgspec

from moorage.home.files import write_atomically
from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import real_path
from moorage.host.repos.git.running import repo_programs, trusted_filter_digests
from moorage.protocol.checkouts import GetRepoFilters, RepoFilters, SetTrustedFilters
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, file: Path) -> None:
    """`file` keeps the hub's last word, since turns are recorded while no hub is connected."""
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        trusted_filter_digests.update(msgspec.json.decode(file.read_bytes(), type=list[str]))

    async def get_filters(call: GetRepoFilters, _: Channel) -> RepoFilters:
        found = await repo_programs(await real_path(call.path))
        settings = {shown_name(key): shown_name(value) for key, value in found.filters.items()}
        return RepoFilters(settings=settings, digest=found.digest)

    async def set_trusted(call: SetTrustedFilters, _: Channel) -> None:
        if trusted_filter_digests != set(call.digests):
            trusted_filter_digests.clear()
            trusted_filter_digests.update(call.digests)
            await asyncio.to_thread(write_atomically, file, msgspec.json.encode(call.digests))

    router.add(GetRepoFilters, get_filters)
    router.add(SetTrustedFilters, set_trusted)
