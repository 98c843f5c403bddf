"""Takes settings and colours from the hub, and applies them to the terminals."""

import asyncio

from moorage.host.preferences import Preferences
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.storage.journal import ScreenConfig
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.hosts import Configure, SetPalettes
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router,
    terminals: TerminalRegistry,
    services: TerminalServices,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    # The last config sent to each model. The model's own value lags while its queue is busy.
    requested: dict[str, ScreenConfig] = {}
    freeing = asyncio.Lock()  # Each checkpoint holds a screen in memory.

    def refresh(terminal: Terminal) -> None:
        config = preferences.screen_config(terminal.record)
        if config != (old := requested.get(terminal.id, terminal.model.config)):
            requested[terminal.id] = config
            terminal.set_screen_config(config)
            if config.history.size < old.history.size:
                tasks.start(free_disk(terminal, config.history.size))

    async def free_disk(terminal: Terminal, cap: int) -> None:
        """Only a checkpoint deletes history, and a quiet terminal would never write one."""
        async with freeing:
            if await asyncio.to_thread(terminal.journal.stored_bytes) > cap:
                await terminal.checkpoint()

    def configure_reads() -> None:
        settings = preferences.settings.section(TerminalSettings)
        services.flood_throttle.flood_share = settings.flood_share
        services.batched_reads.seconds = settings.unwatched_batch_seconds

    async def apply() -> None:
        for terminal in terminals.values():
            refresh(terminal)
        tasks.start(preferences.save())

    async def configure(call: Configure, _: Channel) -> None:
        preferences.set_settings(call.settings)
        preferences.changed.emit()
        await apply()

    async def set_palettes(call: SetPalettes, _: Channel) -> None:
        preferences.set_palettes(call)
        await apply()

    configure_reads()
    preferences.changed.connect(configure_reads)
    router.add(Configure, configure)
    router.add(SetPalettes, set_palettes)
    services.events.started.connect(refresh)
    services.events.removed.connect(lambda terminal: requested.pop(terminal.id, None))
