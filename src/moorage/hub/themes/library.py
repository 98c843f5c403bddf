"""Publishes every terminal theme to clients, and stores those that the user imports."""

import contextlib
from pathlib import Path, PurePath

import msgspec

from moorage.hub.storage.collections import Collections
from moorage.hub.themes.formats import read_themes
from moorage.protocol.appearance import PALETTES, THEMES
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Palette
from moorage.protocol.themes import (
    MAX_IMPORTED_THEMES,
    MAX_THEME_FILE_BYTES,
    ImportThemes,
    RemoveTheme,
    theme_name,
)
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# The web app's build writes the well-known themes there. See web/tools/themes.ts.
BUNDLED = Path(__file__).parent.parent / "static" / "themes.json"
THEME_SUFFIXES = (".itermcolors", ".toml", ".conf", ".ghostty", ".json", ".txt")


def _is_suffix(name: str) -> bool:
    return not name or name.startswith("-")


class ThemeLibrary:
    def __init__(self, collections: Collections) -> None:
        self._shipped = dict(THEMES)
        with contextlib.suppress(FileNotFoundError):  # The app has not been built.
            self._shipped |= msgspec.json.decode(BUNDLED.read_bytes(), type=dict[str, Palette])
        self._imported = collections.private("imported-themes", Palette)
        self.palettes = collections.live(PALETTES)
        for name, palette in {**self._shipped, **self._imported}.items():
            self.palettes.put(name, palette)

    def register(self, router: Router) -> None:
        router.add(ImportThemes, self._serve_import)
        router.add(RemoveTheme, self._serve_remove)

    async def _serve_import(self, call: ImportThemes, _: Channel) -> list[str]:
        if len(call.content) > MAX_THEME_FILE_BYTES:
            raise MoorageError("limit", f"{call.file_name} is too large to be a theme")
        try:
            found = read_themes(call.content)
        except MoorageError as error:
            raise MoorageError(error.code, f"{call.file_name}: {error.message}") from None
        if call.name and len(found) > 1 and not all(map(_is_suffix, found)):
            raise MoorageError("invalid", f"{call.file_name} holds several themes; give no name")
        file = PurePath(call.file_name)
        stem = file.stem if file.suffix.lower() in THEME_SUFFIXES else file.name
        named = {
            theme_name((call.name or stem) + name if _is_suffix(name) else call.name or name): each
            for name, each in found.items()
        }
        if "" in named:
            raise MoorageError("invalid", "a theme's name needs a letter or a digit")
        if len(named.keys() | self._imported.keys()) > MAX_IMPORTED_THEMES:
            raise MoorageError("limit", f"at most {MAX_IMPORTED_THEMES} themes can be imported")
        for name, palette in named.items():
            self._imported.put(name, palette)
            self.palettes.put(name, palette)
        return list(named)

    async def _serve_remove(self, call: RemoveTheme, _: Channel) -> None:
        if call.name not in self._imported:
            raise MoorageError("not_found", f"no imported theme is named {call.name!r:.80}")
        self._imported.drop(call.name)
        if shipped := self._shipped.get(call.name):
            self.palettes.put(call.name, shipped)
        else:
            self.palettes.drop(call.name)
