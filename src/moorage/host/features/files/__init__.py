"""The file viewer's calls: opening a path inside a terminal's root, and watching it."""

import asyncio
import itertools

from moorage.host.core import Host
from moorage.host.features.files import reading, uploads
from moorage.host.sensors.worktrees import worktrees_of
from moorage.protocol.files import FileSettings, OpenedPath, OpenPath, WatchPath
from moorage.rpc.channel import Channel

# A log that grows without pause is sent again no more often than this.
RELOAD_SECONDS = 0.5


def install(host: Host) -> None:
    async def locate(terminal: str, path: str) -> reading.Place:
        folder = host.terminal(terminal).observed.cwd or "/"
        return await asyncio.to_thread(reading.locate, folder, path)

    async def open_path(call: OpenPath, channel: Channel) -> OpenedPath:
        place, limits = await locate(call.terminal, call.path), host.settings.section(FileSettings)
        opened, content = await asyncio.to_thread(reading.read, place, limits)
        await channel.write(content)
        return opened

    async def watch_path(call: WatchPath, channel: Channel) -> None:
        path = (await locate(call.terminal, call.path)).path
        whole, changed = await asyncio.to_thread(path.is_dir), asyncio.Event()

        def noticed(_folder: str, name: str, _reshaped: bool) -> None:
            if whole or name in (path.name, ""):
                changed.set()

        watcher = worktrees_of(host).watcher
        try:
            # A file's folder, because editors save by putting a new file in the old one's place.
            await watcher.follow(noticed, [str(path if whole else path.parent)])
            for count in itertools.count():
                changed.clear()
                channel.emit(count)
                await asyncio.sleep(RELOAD_SECONDS)
                await changed.wait()
        finally:
            watcher.forget(noticed)

    host.router.add(OpenPath, open_path)
    host.router.add(WatchPath, watch_path)
    uploads.install(host)
