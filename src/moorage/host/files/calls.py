"""The file viewer's calls: opening a path inside a terminal's root, and watching it."""

import asyncio
import itertools

from moorage.host.files import reading
from moorage.host.files.watcher import Watcher
from moorage.host.preferences import Preferences
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.files import FileSettings, OpenedPath, OpenPath, WatchPath
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# A log that grows without pause is sent again no more often than this.
RELOAD_SECONDS = 0.5


def register(
    router: Router, terminals: TerminalRegistry, watcher: Watcher, preferences: Preferences
) -> None:
    async def locate(terminal: str, path: str) -> reading.ConfinedPath:
        folder = terminals.require(terminal).observed.cwd or "/"
        return await asyncio.to_thread(reading.locate, folder, path)

    async def open_path(call: OpenPath, channel: Channel) -> OpenedPath:
        target, limits = (
            await locate(call.terminal, call.path),
            preferences.settings.section(FileSettings),
        )
        opened, content = await asyncio.to_thread(reading.read, target, limits)
        await channel.write(content)
        return opened

    async def watch_path(call: WatchPath, channel: Channel) -> None:
        path = (await locate(call.terminal, call.path)).path
        is_folder, changed = await asyncio.to_thread(path.is_dir), asyncio.Event()

        def on_change(_folder: str, name: str, _folders_changed: bool) -> None:
            if is_folder or name in (path.name, ""):
                changed.set()

        try:
            # Watch a file's folder, because editors save by replacing the file.
            await watcher.watch(on_change, [str(path if is_folder else path.parent)])
            for count in itertools.count():
                changed.clear()
                channel.emit(count)
                await asyncio.sleep(RELOAD_SECONDS)
                await changed.wait()
        finally:
            watcher.unwatch(on_change)

    router.add(OpenPath, open_path)
    router.add(WatchPath, watch_path)
