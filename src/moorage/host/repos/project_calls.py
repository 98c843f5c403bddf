"""Serves the calls for choosing a project: locating it, completing its path, listing branches."""

import asyncio
import os
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import real_path
from moorage.host.repos.git.refs import branch_names
from moorage.host.repos.worktrees import listing
from moorage.protocol import checkouts, projects
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_COMPLETIONS = 100


def register(router: Router) -> None:
    async def locate(call: checkouts.Locate, _: Channel) -> checkouts.RepoLocation:
        return await listing.locate(call.path)

    async def complete(call: projects.CompleteFolder, _: Channel) -> list[projects.Folder]:
        parent, slash, start = call.typed.rpartition("/")
        folder = await real_path(parent + slash)
        return await asyncio.to_thread(_matching_folders, folder, parent + slash or "~/", start)

    async def branches(call: projects.ListBranches, _: Channel) -> list[str]:
        return await branch_names(await real_path(call.path))

    router.add(checkouts.Locate, locate)
    router.add(projects.CompleteFolder, complete)
    router.add(projects.ListBranches, branches)


def _matching_folders(parent: Path, typed: str, start: str) -> list[projects.Folder]:
    """The folders in `parent` whose names begin with `start`. `typed` is how `parent` was typed."""
    try:
        with os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if entry.name.lower().startswith(start.lower())
                and (start or not entry.name.startswith("."))
                and os.path.isdir(entry)  # noqa: PTH112 - pathlib raises if access is denied.
            ]
    except OSError:
        return []
    return [
        projects.Folder(typed + shown_name(name), os.path.lexists(parent / name / ".git"))
        for name in sorted(names, key=str.lower)[:MAX_COMPLETIONS]
    ]
