"""Serves the terminal themes, and tells each host the colours with which to answer programs."""

from moorage.hub.core import Hub
from moorage.hub.hosts import HostLink
from moorage.protocol.appearance import PALETTES, THEMES, AppearanceSettings, ReportScheme
from moorage.protocol.hosts import SetPalettes
from moorage.protocol.records import Authored
from moorage.rpc.channel import Channel


def install(hub: Hub) -> None:
    palettes = hub.collections.live(PALETTES)
    for name, palette in THEMES.items():
        palettes.put(name, palette)
    reported = hub.collections.private("device-scheme", ReportScheme)
    told: dict[str, SetPalettes] = {}

    def tell(link: HostLink, *, again: bool = False) -> None:
        scheme = reported.get("last", ReportScheme("dark")).scheme
        wanted = SetPalettes(
            hub.settings.current.section(AppearanceSettings).default_palette(scheme),
            {
                terminal.id: THEMES[terminal.theme]
                for terminal in hub.terminals.authored.values()
                if terminal.location == link.location and terminal.theme in THEMES
            },
        )
        if link.connected and (again or told.get(link.location) != wanted):
            told[link.location] = wanted
            hub.tasks.start(link.call(wanted))

    def tell_all() -> None:
        for link in hub.hosts.links.values():
            tell(link)

    def authored_changed(_: str, old: Authored | None, new: Authored | None) -> None:
        if (old and old.theme) != (new and new.theme):
            tell_all()

    async def report_scheme(call: ReportScheme, _: Channel) -> None:
        reported.put("last", call)
        tell_all()

    hub.hosts.connected.connect(lambda link: tell(link, again=True))
    hub.settings.changed.connect(tell_all)
    hub.terminals.authored.changed.connect(authored_changed)
    hub.router.add(ReportScheme, report_scheme)
