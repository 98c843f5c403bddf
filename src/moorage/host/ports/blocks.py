"""Gives each worktree its own block of ports, and puts it in the environment of what runs there.

A block never changes by itself. Whatever listens in it may be the worktree's own, such as a
container that its set-up started, and files may hold its numbers.
"""

import asyncio
import contextlib
import itertools
import logging
import os
import zlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import msgspec

from moorage.home import files
from moorage.host.file_names import shown_name
from moorage.host.ports import sockets
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import find_worktree_root, real_path
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.files import Listener
from moorage.protocol.ports import (
    PORT_VARIABLE,
    PORTS_PER_WORKTREE,
    ListFirstPorts,
    ShowPorts,
    WorktreePorts,
)
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router

# A start waits this long to learn its worktree, since a lost drive never answers.
LOOKUP_SECONDS = 2.0

_WARNING_SUBJECT = "ports"

log = logging.getLogger(__name__)


def choose_block(
    worktree: str, ports: range, assigned: Collection[int], is_free: Callable[[int], bool]
) -> int | None:
    """The first port of a block that overlaps no assigned one, and of which every port is free.

    The search starts at a place that the path decides. So two users of one machine seldom meet,
    and a worktree that is made again usually gets its old ports.
    """
    firsts = ports[: max(0, len(ports) - PORTS_PER_WORKTREE + 1) : PORTS_PER_WORKTREE]
    start = zlib.crc32(worktree.encode()) % max(1, len(firsts))
    owned = {port for first in assigned for port in _block(first)}
    for first in itertools.chain(firsts[start:], firsts[:start]):
        if owned.isdisjoint(_block(first)) and all(map(is_free, _block(first))):
            return first
    return None


def _block(first: int) -> range:
    return range(first, first + PORTS_PER_WORKTREE)


class PortBlocks:
    def __init__(self, path: Path, preferences: Preferences, warnings: Warnings) -> None:
        self._path = path
        self._preferences = preferences
        self._warnings = warnings
        self._lock = asyncio.Lock()
        self._firsts: dict[str, int] = {}  # By the worktree's root.
        try:
            self._firsts = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
        except FileNotFoundError:
            pass
        except (OSError, msgspec.MsgspecError) as error:
            log.warning("cannot read %s, so ports are chosen again: %s", path, error)

    def register(self, router: Router) -> None:
        router.add(ShowPorts, self._serve_show)
        router.add(ListFirstPorts, self._serve_list)

    async def variables(self, folder: str | Path) -> dict[str, str]:
        """What to add to the environment of a program that starts in this folder."""
        with contextlib.suppress(TimeoutError):
            if root := await asyncio.wait_for(_root_of(folder), LOOKUP_SECONDS):
                first = (await self._assign([root])).get(root)
                return {PORT_VARIABLE: str(first)} if first else {}
        return {}

    async def variables_in(self, terminal: Terminal, folder: str) -> dict[str, str]:
        """The same, unless the user gave the terminal a port of its own."""
        return {} if PORT_VARIABLE in terminal.launch.env else await self.variables(folder)

    async def launch_step(self, terminal: Terminal, plan: LaunchPlan) -> None:
        plan.env |= await self.variables_in(terminal, plan.cwd)

    async def _serve_list(self, call: ListFirstPorts, _: Channel) -> dict[str, int]:
        return await self._assign(call.worktrees)

    async def _serve_show(self, call: ShowPorts, _: Channel) -> WorktreePorts:
        folder = await real_path(call.path)
        if not (root := await _root_of(folder)):
            raise MoorageError("not_found", f"{shown_name(folder)} is not in a git worktree")
        if not (first := (await self._assign([root], renew=call.renew)).get(root)):
            raise MoorageError("limit", self._none_left())
        return WorktreePorts(
            worktree=root, port=first, taken=await asyncio.to_thread(_taken, first)
        )

    async def _assign(self, roots: Collection[str], *, renew: bool = False) -> dict[str, int]:
        """The first port of each worktree. One for which no block is left is not listed."""
        if not renew and all(root in self._firsts for root in roots):
            return {root: self._firsts[root] for root in roots}
        async with self._lock:
            wanted = [root for root in roots if renew or root not in self._firsts]
            new = await asyncio.to_thread(self._with_new_blocks, wanted)
            missing = {root for root in wanted if new.get(root) == self._firsts.get(root)}
            self._firsts, problem = new, self._none_left() if missing else None
            try:
                await asyncio.to_thread(
                    files.write_atomically, self._path, msgspec.json.encode(new)
                )
            except OSError as error:
                problem = f"cannot store the worktrees' ports in {self._path}: {error.strerror}"
            self._warnings.set(_WARNING_SUBJECT, problem)
        return {root: new[root] for root in roots if root not in missing and root in new}

    def _with_new_blocks(self, roots: Iterable[str]) -> dict[str, int]:
        firsts, settings = dict(self._firsts), self._preferences.settings.section(WorktreeSettings)
        ports = range(settings.first_port, settings.last_port + 1)
        for root in roots:
            first = choose_block(root, ports, firsts.values(), sockets.is_free)
            if first is None:  # Only now do removed worktrees give their blocks up.
                firsts = {other: port for other, port in firsts.items() if os.path.isdir(other)}  # noqa: PTH112
                first = choose_block(root, ports, firsts.values(), sockets.is_free)
            if first is None:
                break
            firsts[root] = first
        return firsts

    def _none_left(self) -> str:
        settings = self._preferences.settings.section(WorktreeSettings)
        return (
            f"no ten free ports are left from {settings.first_port} to {settings.last_port} for a "
            "worktree; remove some worktrees, or raise worktrees.last_port"
        )


async def _root_of(folder: str | Path) -> str | None:
    root = await asyncio.to_thread(find_worktree_root, str(folder))
    return root and shown_name(root)


def _taken(first: int) -> tuple[Listener, ...]:
    taken = [port for port in _block(first) if not sockets.is_free(port)]
    programs = {each.port: each.program for each in sockets.listening_sockets()} if taken else {}
    return tuple(Listener(port=port, program=programs.get(port, "")) for port in taken)
