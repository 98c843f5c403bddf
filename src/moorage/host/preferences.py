"""The settings and colours that the hub last sent, kept so that a host can start without it."""

import asyncio
import logging
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from moorage.home.files import write_atomically
from moorage.host.terminal.storage.formats import Record
from moorage.host.terminal.storage.journal import ScreenConfig
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Palette, SetPalettes
from moorage.protocol.settings import Settings, TerminalSettings
from moorage.rpc.signal import Signal
from moorage.screen import HistoryLimits, Theme

# The theme in use until a hub has sent its colours.
_FALLBACK_THEME = Theme(
    "#d0d0d0", "#000000", "#d0d0d0", tuple(f"#{n * 0x111111:06x}" for n in range(16))
)

log = logging.getLogger(__name__)


class _StoredPreferences(Struct, kw_only=True):
    version: int = 1
    settings: dict[str, Any] = {}
    palettes: SetPalettes | None = None


class Preferences:
    def __init__(self, path: Path) -> None:
        self.settings = Settings({})
        # The hub sent new settings.
        self.changed: Signal[[]] = Signal()
        self._path = path
        self._stored = _StoredPreferences()
        self._default = _FALLBACK_THEME
        self._themes: dict[str, Theme] = {}
        self._written = b""
        self._writing = asyncio.Lock()
        try:
            self._written = path.read_bytes()
            stored = msgspec.json.decode(self._written, type=_StoredPreferences)
            if stored.palettes is not None:
                self.set_palettes(stored.palettes)
            self.set_settings(stored.settings)
        except FileNotFoundError:
            pass
        except (OSError, ValueError, msgspec.MsgspecError, MoorageError) as error:
            log.warning("waiting for the hub's settings: %s", error)

    def screen_config(self, record: Record) -> ScreenConfig:
        settings = self.settings.section(TerminalSettings)
        lines = settings.history_lines(shell=not record.launch.argv)
        history = HistoryLimits(lines, settings.history_max_bytes)
        return ScreenConfig(history, self._themes.get(record.observed.id, self._default))

    def set_settings(self, values: dict[str, Any]) -> None:
        try:
            self.settings = Settings(values)
        except msgspec.ValidationError as error:
            raise MoorageError("version", f"this host cannot take the settings: {error}") from None
        self._stored.settings = values

    def set_palettes(self, palettes: SetPalettes) -> None:
        try:
            self._themes = {key: _theme(value) for key, value in palettes.by_terminal.items()}
            self._default = _theme(palettes.default)
        except ValueError as error:
            raise MoorageError("invalid", str(error)) from None
        self._stored.palettes = palettes

    async def save(self) -> None:
        async with self._writing:
            content = msgspec.json.encode(self._stored)
            try:
                if content != self._written:
                    await asyncio.to_thread(write_atomically, self._path, content)
                    self._written = content
            except OSError as error:
                log.warning("cannot keep the settings: %s", error)


def _theme(palette: Palette) -> Theme:
    return Theme(palette.foreground, palette.background, palette.cursor, palette.ansi)
