"""Taking settings and colours from the hub, and passing them on to the screens."""

from moorage.host.core import Host
from moorage.host.storage.journal import Look
from moorage.host.terminal import Terminal
from moorage.protocol.hosts import Configure, Ping, SetPalettes
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.channel import Channel


def install(host: Host) -> None:
    # A model takes a new look only once its queue gets there, so it cannot be asked.
    requested: dict[str, Look] = {}

    def refresh(terminal: Terminal) -> None:
        look = host.look_for(terminal.record)
        if look != requested.get(terminal.id, terminal.model.look):
            requested[terminal.id] = look
            terminal.set_look(look.history, look.theme)

    def pace_reads() -> None:
        settings = host.settings.section(TerminalSettings)
        host.turns.flood_share = settings.flood_share
        host.rounds.seconds = settings.unwatched_batch_seconds

    async def apply() -> None:
        for terminal in host.terminals.values():
            refresh(terminal)
        host.tasks.start(host.preferences.save())

    async def configure(call: Configure, _: Channel) -> None:
        host.preferences.set_settings(call.settings)
        host.configured.emit()
        await apply()

    async def set_palettes(call: SetPalettes, _: Channel) -> None:
        host.preferences.set_palettes(call)
        await apply()

    async def ping(_call: Ping, _: Channel) -> None:
        """Answering is all there is to it."""

    pace_reads()
    host.configured.connect(pace_reads)
    host.router.add(Configure, configure)
    host.router.add(SetPalettes, set_palettes)
    host.router.add(Ping, ping)
    host.started.connect(refresh)
    host.removed.connect(lambda terminal: requested.pop(terminal.id, None))
