"""Sends each host its terminals' colours.

A host needs the colours to answer programs that query them.
"""

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.themes.library import ThemeLibrary
from moorage.protocol.appearance import AppearanceSettings, ReportScheme
from moorage.protocol.hosts import SetPalettes
from moorage.protocol.records import Authored
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class PaletteSync:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        themes: ThemeLibrary,
        warnings: Warnings,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._tasks = tasks
        self._palettes = themes.palettes
        self._warnings = warnings
        # Whether the device that reported last is in light or dark mode.
        self._device_scheme = collections.private("device-scheme", ReportScheme)
        self._last_sent: dict[str, SetPalettes] = {}
        hosts.connected.connect(lambda link: self._send(link, even_if_unchanged=True))
        settings.changed.connect(self._send_to_all)
        terminals.authored.changed.connect(self._on_authored_changed)
        self._palettes.changed.connect(lambda *_: self._send_to_all())
        self._warn_of_unknown_themes()

    def register(self, router: Router) -> None:
        router.add(ReportScheme, self._serve_report_scheme)

    async def _serve_report_scheme(self, call: ReportScheme, _: Channel) -> None:
        self._device_scheme.put("last", call)
        self._send_to_all()

    def _on_authored_changed(self, _: str, old: Authored | None, new: Authored | None) -> None:
        if (old and old.theme) != (new and new.theme):
            self._send_to_all()

    def _warn_of_unknown_themes(self) -> None:
        appearance = self._settings.current.section(AppearanceSettings)
        chosen = (appearance.light_terminal_theme, appearance.dark_terminal_theme)
        unknown = next((name for name in chosen if name not in self._palettes), None)
        text = f"no terminal theme is named {unknown!r:.80}; `moorage theme ls` lists them"
        self._warnings.set("theme", None if unknown is None else text)

    def _send_to_all(self) -> None:
        self._warn_of_unknown_themes()
        for link in self._hosts.links.values():
            self._send(link)

    def _send(self, link: HostLink, *, even_if_unchanged: bool = False) -> None:
        scheme = self._device_scheme.get("last", ReportScheme("dark")).scheme
        wanted = SetPalettes(
            self._settings.current.section(AppearanceSettings).default_palette(
                scheme, self._palettes
            ),
            {
                terminal.id: self._palettes[terminal.theme]
                for terminal in self._terminals.within(link.location)
                if terminal.theme and terminal.theme in self._palettes
            },
        )
        if link.connected and (even_if_unchanged or self._last_sent.get(link.location) != wanted):
            self._last_sent[link.location] = wanted
            self._tasks.start(link.call(wanted))
