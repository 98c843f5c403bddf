"""Starts and stops each worktree's dev server, which runs in a terminal of its own."""

import asyncio
import weakref

from msgspec.structs import replace

from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.commands import REPO_FILE
from moorage.protocol.errors import MoorageError
from moorage.protocol.ports import (
    DEV_SERVERS,
    PORT_TAKEN,
    DevServer,
    ShowPorts,
    StartDevServer,
    StopDevServer,
)
from moorage.protocol.projects import WorktreeSettings
from moorage.protocol.records import Authored
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class DevServers:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        terminals: TerminalCatalog,
        commands: CommandCatalog,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._terminals = terminals
        self._commands = commands
        self._tasks = tasks
        self._servers = collections.stored(DEV_SERVERS)
        self._locks = weakref.WeakValueDictionary[str, asyncio.Lock]()
        terminals.authored.changed.connect(self._on_authored_changed)

    def register(self, router: Router) -> None:
        finish = self._tasks.finish
        router.add(StartDevServer, lambda *args: finish(self._serve_start(*args)), scoped=True)
        router.add(StopDevServer, lambda *args: finish(self._serve_stop(*args)), scoped=True)

    def _on_authored_changed(self, terminal: str, _: Authored | None, new: Authored | None) -> None:
        for key, server in list(self._servers.items()) if new is None else ():
            if server.terminal == terminal:
                self._servers.drop(key)

    async def _serve_start(self, call: StartDevServer, channel: Channel) -> DevServer:
        folder = await self._commands.survey(call.location, call.path, channel)
        key = _key_of(folder)
        async with self._locks.setdefault(key, asyncio.Lock()):
            old = self._servers.get(key)
            if old and (seen := self._terminals.observed.get(old.terminal)) and seen.running:
                return replace(old, started=False)
            command, port = await self._command(folder), await _free_port(folder)
            await self._close(key)
            start = NewTerminal(
                argv=("/bin/sh", "-c", command),
                cwd=folder.root,
                location=folder.link.location,
                intent="Dev server",
                # Many servers read `PORT`, and then need no flag.
                env={"MOORAGE_PROJECT": folder.where.repo, "PORT": str(port)},
                inherit=call.inherit,
            )
            terminal = (await self._terminals.new(start)).authored.id
            self._servers.put(key, DevServer(worktree=folder.root, terminal=terminal, port=port))
            return self._servers[key]

    async def _serve_stop(self, call: StopDevServer, channel: Channel) -> bool:
        key = _key_of(await self._commands.survey(call.location, call.path, channel))
        async with self._locks.setdefault(key, asyncio.Lock()):
            return await self._close(key)

    async def _close(self, key: str) -> bool:
        server = self._servers.get(key)
        if server is None or server.terminal not in self._terminals.authored:
            return False
        await self._terminals.close(server.terminal)
        return True

    async def _command(self, folder: CommandFolder) -> str:
        command = await self._commands.script_for(folder, "dev")
        command = command or self._settings.current.section(WorktreeSettings).dev
        if not command.strip():
            raise MoorageError(
                "not_found",
                f"{folder.root} has no dev command; set `dev` under [worktrees] in its {REPO_FILE}",
            )
        return command


def _key_of(folder: CommandFolder) -> str:
    return f"{folder.link.location}:{folder.root}"


async def _free_port(folder: CommandFolder) -> int:
    ports = await folder.link.call(ShowPorts(folder.link.location, folder.root))
    for listener in ports.taken:
        if listener.port == ports.port:
            raise MoorageError(
                "conflict",
                f"{listener.program or 'another program'} listens on this worktree's port "
                f"{ports.port}; stop it, or get other ports with `moorage worktree ports --renew`",
                cause=PORT_TAKEN,
            )
    return ports.port
