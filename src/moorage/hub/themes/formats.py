"""Reads the theme files of other terminals. Pure."""

import json
import plistlib
import re
import tomllib
from collections.abc import Mapping
from typing import Any
from xml.parsers.expat import ExpatError

from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Palette

Colors = dict[str | int, Any]
"""Colours as a file spells them, by ANSI number or as `foreground`, `background` and `cursor`."""

ANSI_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
SUPPORTED = "Ghostty, iTerm2, Alacritty (TOML), kitty or Windows Terminal"
_HEX_COLOR = re.compile(r"(?:#|0x)?([0-9a-f]{6}|[0-9a-f]{3})")
# Ghostty writes `palette = 1=#f00` and `cursor-color = …`; kitty, `color1 #f00` and `cursor …`.
_SETTING_LINE = re.compile(
    r"""^[ \t]*(?:(?:palette[ \t]*=[ \t]*"?|color)(\d+)"""
    r"""|(foreground|background|cursor)(?:-color)?)[ \t=]+"?([^\s"]+)""",
    re.MULTILINE,
)
_KITTY_NAME = re.compile(r"^## name:(.+)", re.MULTILINE)
# How a config of Ghostty, kitty, Alacritty or Windows Terminal names a theme that is elsewhere.
_OTHER_THEME = re.compile(
    r"""(?:^[ \t]*(?:theme|include|import)\b|"colorScheme")[\s=:"'\[]+([^"'\r\n]+)""", re.MULTILINE
)
# Windows Terminal's JSON allows comments and trailing commas. Strings are matched to skip them.
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[]}])')


def read_themes(content: bytes) -> dict[str, Palette]:
    """The file's themes by the names that it gives them.

    An unnamed theme has the empty name, or only a suffix such as `-dark`.
    """
    try:
        found = _read_colors(content)
    except (ValueError, ExpatError) as error:
        raise MoorageError("invalid", f"the file cannot be read: {error}") from None
    except (AttributeError, KeyError, TypeError):
        found = {}
    if not any(found.values()) and (other := _OTHER_THEME.search(decode_text(content))):
        advice = "import that theme's file, or find it in `moorage theme ls`"
        raise MoorageError("invalid", f"the file only refers to {other[1]:.100}; {advice}")
    if not any(found.values()):
        raise MoorageError("invalid", f"the file holds no theme of {SUPPORTED}")
    return {name: _palette(colors) for name, colors in found.items()}


def _read_colors(content: bytes) -> dict[str, Colors]:
    if content.startswith(b"bplist"):
        return _iterm_themes(plistlib.loads(content))
    text = decode_text(content).strip()
    if text.startswith("<"):
        return _iterm_themes(plistlib.loads(text.encode()))
    if re.search(r"^[ \t]*\[colors\b", text, re.MULTILINE):
        return {"": _alacritty(tomllib.loads(text)["colors"])}
    if re.match(r"\{|/[/*]|\[\s*[^\sa-z\[]", text):  # Not `[table]`, which is TOML.
        document = json.loads(_TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text)))
        schemes = document if isinstance(document, list) else document.get("schemes", [document])
        return {str(scheme.get("name", "")): _windows_terminal(scheme) for scheme in schemes}
    lines = _SETTING_LINE.findall(text)
    title = named[1].strip() if (named := _KITTY_NAME.search(text)) else ""
    return {title: {name or int(number): color for number, name, color in lines}}


def _iterm_themes(document: Mapping[str, Any]) -> dict[str, Colors]:
    """A file may have separate colours for the light and the dark mode."""
    by_mode = {f"-{mode.lower()}": _iterm(document, f" ({mode})") for mode in ("Light", "Dark")}
    return by_mode if all(by_mode.values()) else {"": _iterm(document, "")}


def _iterm(document: Mapping[str, Any], suffix: str) -> Colors:
    keys: dict[str | int, str] = {number: f"Ansi {number} Color" for number in range(16)}
    keys |= {name: f"{name.title()} Color" for name in ("foreground", "background", "cursor")}

    def to_hex(color: Mapping[str, float]) -> str:
        parts = (float(color[f"{part} Component"]) for part in ("Red", "Green", "Blue"))
        return bytes(round(255 * min(max(part, 0), 1)) for part in parts).hex()

    colors = {slot: document.get(key + suffix) for slot, key in keys.items()}
    return {slot: to_hex(color) for slot, color in colors.items() if color}


def _alacritty(tables: Mapping[str, Any]) -> Colors:
    colors: Colors = {**tables.get("primary", {}), **tables.get("cursor", {})}
    for first, table in ((0, "normal"), (8, "bright")):
        for number, name in enumerate(ANSI_NAMES, first):
            colors[number] = tables.get(table, {}).get(name)
    return colors


def _windows_terminal(scheme: Mapping[str, Any]) -> Colors:
    names = [name.replace("magenta", "purple") for name in ANSI_NAMES]
    names += [f"bright{name.title()}" for name in names]
    keys: dict[str | int, str] = dict(enumerate(names))
    keys |= {"cursor": "cursorColor", "foreground": "foreground", "background": "background"}
    return {slot: scheme[key] for slot, key in keys.items() if key in scheme}


def _palette(colors: Colors) -> Palette:
    def required(slot: str | int) -> str:
        label = slot if isinstance(slot, str) else f"colour {slot} ({ANSI_NAMES[slot % 8]})"
        if (given := colors.get(slot)) is None:
            raise MoorageError("invalid", f"the theme has no {label}")
        if color := _parse_color(given):
            return color
        raise MoorageError("invalid", f"the theme's {label} is {given!r:.40}; write it as #rrggbb")

    foreground = required("foreground")
    return Palette(
        foreground=foreground,
        background=required("background"),
        # A cursor may be set to a word that means "the colour of the text".
        cursor=_parse_color(colors.get("cursor")) or foreground,
        # A theme may leave out the bright colours.
        ansi=tuple(required(number if colors.get(number) else number % 8) for number in range(16)),
    )


def _parse_color(given: object) -> str | None:
    if not (match := _HEX_COLOR.fullmatch(str(given).lower())):
        return None
    return "#" + "".join(digit * (6 // len(match[1])) for digit in match[1])
