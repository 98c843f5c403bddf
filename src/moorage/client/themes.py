"""Operations on terminal themes."""

import os
from pathlib import Path

from moorage.client.steps import Steps, ask, operation
from moorage.client.system import records_of
from moorage.protocol.appearance import PALETTES
from moorage.protocol.hosts import Palette
from moorage.protocol.themes import MAX_THEME_FILE_BYTES, ImportThemes, RemoveTheme


class ThemeOperations:
    @operation
    def themes(self) -> Steps[dict[str, Palette]]:
        """Every terminal theme, by name."""
        return (yield from records_of(PALETTES))

    @operation
    def import_themes(
        self, file: str | os.PathLike[str], *, name: str | None = None
    ) -> Steps[list[str]]:
        """Add the themes in another terminal's file, and return their names."""
        with Path(file).open("rb") as opened:
            content = opened.read(MAX_THEME_FILE_BYTES + 1)
        return (yield from ask(ImportThemes(Path(file).name, content, name)))

    @operation
    def remove_theme(self, name: str) -> Steps[None]:
        """Remove an imported theme."""
        yield from ask(RemoveTheme(name))
