"""The settings of the web app's appearance and shortcuts, and the terminals' colour themes."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.hosts import Palette
from moorage.protocol.settings import Section

Scheme = Literal["light", "dark"]
ThemeName = Literal["dark", "light", "midnight", "forest", "ember", "paper", "contrast"]


def _palette(basics: str, normal: str, bright: str) -> Palette:
    foreground, background, cursor = basics.split()
    ansi = (*normal.split(), *bright.split())
    return Palette(foreground=foreground, background=background, cursor=cursor, ansi=ansi)


THEMES: dict[str, Palette] = {
    "dark": _palette(
        "#d6dbe4 #14171c #8cc2ff",
        "#2a2f39 #f27983 #7fcf94 #e6be6e #6cb0ff #c59bf5 #62c9d4 #c3c9d4",
        "#7b8596 #ff9aa2 #9fe3b1 #f5d693 #98c8ff #dab9ff #8fe0e8 #f2f4f8",
    ),
    "light": _palette(
        "#232833 #ffffff #0b62c4",
        "#232833 #c02a36 #17753b #8a6100 #0b62c4 #8440c0 #0a7480 #b4bac5",
        "#667080 #d93f4b #1f8a49 #a37400 #2a7be0 #9c57da #118896 #dde1e8",
    ),
    "midnight": _palette(
        "#cdd6f0 #0d1226 #9db4ff",
        "#1f2747 #ff7b93 #7ddba3 #f0c987 #7fa3ff #bd9bff #6fd6ee #bcc6e4",
        "#727fae #ff9fb1 #a2ebbf #f8dcab #a5bfff #d3bbff #9ce6f6 #eef2ff",
    ),
    "forest": _palette(
        "#d3dccb #131b16 #b4d98a",
        "#26332a #ea8479 #9ccb78 #dcc06f #7fb5c9 #cd9cc0 #79c7ac #c0cab8",
        "#748771 #f5a399 #b9e098 #edd795 #a2cedd #e0b9d6 #9ddcc6 #eef3e8",
    ),
    "ember": _palette(
        "#ecd9cd #221413 #ffab70",
        "#3b2523 #ff7d6e #b3c979 #f4b860 #8fb2dd #e595bb #85c7bb #d9c5b8",
        "#987a72 #ffa094 #cbdd9b #fbd08e #b0cbec #f2b5d1 #a8dcd2 #fbf0e8",
    ),
    "paper": _palette(
        "#3a3226 #f8f2e4 #a2540f",
        "#3a3226 #b0322a #4c6f16 #875c00 #245f9e #8a4287 #186f69 #b9af9a",
        "#74695a #c8483f #5e8520 #a06f08 #3675b8 #a2579f #23857e #e4dbc6",
    ),
    "contrast": _palette(
        "#ffffff #000000 #ffff5c",
        "#303030 #ff6e6e #5cf57f #ffe84d #7ab8ff #ff8cff #4df0f0 #e0e0e0",
        "#a0a0a0 #ffa3a3 #a3ffb8 #fff59e #b3d7ff #ffbfff #a8ffff #ffffff",
    ),
}

PALETTES = CollectionSpec("palettes", Palette)
"""The terminal themes, by name."""


class AppearanceSettings(Section, frozen=True):
    """The look of the app and of its terminals."""

    name: ClassVar[str] = "appearance"
    sent_to_remote_hosts: ClassVar[bool] = True
    theme: Annotated[
        Literal["system", "light", "dark"],
        Meta(description="Light or dark. `system` follows the device that you are using."),
    ] = "system"
    light_terminal_theme: Annotated[
        ThemeName | str,
        Meta(description="The terminals' theme while the app is light, from `moorage theme ls`."),
    ] = "light"
    dark_terminal_theme: Annotated[
        ThemeName | str,
        Meta(description="The terminals' theme while the app is dark, from `moorage theme ls`."),
    ] = "dark"
    font_family: Annotated[
        str,
        Meta(
            max_length=200,
            description="A monospace font on your device. Empty means the bundled JetBrains Mono.",
        ),
    ] = ""
    font_size: Annotated[
        float, Meta(ge=6, le=48, description="The size of terminal text, in pixels.")
    ] = 13
    line_height: Annotated[
        float, Meta(ge=1, le=2, description="The height of a row, as a multiple of the font's.")
    ] = 1.1
    cursor: Annotated[
        Literal["block", "bar", "underline"],
        Meta(description="The cursor's shape, until a program chooses another."),
    ] = "block"
    cursor_blink: Annotated[bool, Meta(description="Blink the cursor.")] = False
    minimum_contrast: Annotated[
        float,
        Meta(
            ge=1, le=21, description="Adjust text colours to reach this contrast ratio. 1: never."
        ),
    ] = 1
    copy_on_select: Annotated[bool, Meta(description="Copy text as soon as it is selected.")] = (
        False
    )
    option_as_meta: Annotated[
        bool, Meta(description="On macOS, send Option as Meta in place of typing accents.")
    ] = False
    screen_reader: Annotated[
        bool, Meta(description="Expose the terminals' text to screen readers. Drawing is slower.")
    ] = False

    def default_palette(
        self, system: Scheme, themes: Mapping[str, Palette] | None = None
    ) -> Palette:
        scheme = system if self.theme == "system" else self.theme
        name = self.light_terminal_theme if scheme == "light" else self.dark_terminal_theme
        return (themes or THEMES).get(name, THEMES[scheme])


class ReportScheme(Call[None], tag="appearance.scheme"):
    """Report whether the user's device is light or dark. The `system` theme follows this."""

    scheme: Scheme


_CHORD = r"((Ctrl|Alt|Shift|Meta)\+)*([^\s]|[A-Z][A-Za-z0-9]+)"
# A shortcut needs Ctrl, Alt or Meta, or its key could no longer be typed.
_CHORD_WITH_MODIFIER = rf"(Shift\+)?(Ctrl|Alt|Meta)\+{_CHORD}"


class ShortcutSettings(Section, frozen=True):
    """The app's keys. Every other key goes to the terminal."""

    name: ClassVar[str] = "shortcuts"
    sent_to_remote_hosts: ClassVar[bool] = True
    leader: Annotated[
        str,
        Meta(
            pattern=rf"^{_CHORD_WITH_MODIFIER}$",
            description="The key that begins most shortcuts. Press it twice to type it.",
        ),
    ] = "Ctrl+;"
    keys: Annotated[
        dict[
            str,
            Annotated[
                str, Meta(pattern=rf"^(Leader {_CHORD}|{_CHORD_WITH_MODIFIER}|(Shift\+)?F\d+)?$")
            ],
        ],
        Meta(description="Shortcuts by action, such as `Leader N` or `Ctrl+Alt+N`. Empty: none."),
    ] = {}
    second_leader: Annotated[
        str,
        Meta(
            pattern=rf"^({_CHORD_WITH_MODIFIER})?$",
            description="Another leader, for when an input method takes the first. Empty: none.",
        ),
    ] = "Ctrl+'"


class WorkspaceSettings(Section, frozen=True):
    """Tabs and the canvas."""

    name: ClassVar[str] = "workspace"
    sent_to_remote_hosts: ClassVar[bool] = True
    canvas_preview_below_zoom: Annotated[
        float,
        Meta(ge=0.2, le=1, description="Zoomed out further than this, canvas tiles are previews."),
    ] = 0.55
    canvas_preview_seconds: Annotated[
        float, Meta(ge=0.2, le=60, description="The least time between two updates of a preview.")
    ] = 1
    first_run_note: Annotated[
        bool, Meta(description="Show the note which says that terminal output is stored.")
    ] = True
    banner: Annotated[
        str,
        Meta(max_length=200, description="A line shown above the app, to tell instances apart."),
    ] = ""
