"""A terminal's theme, and the colours that a program sets and asks for (OSC 4, 10, 11, 12)."""

import re
from dataclasses import dataclass

from moorage.screen.ghostty.tables import PALETTE_SIZE, default_palette

# A "slot" numbers a colour. The palette comes first, and then these, in the order of OSC 10 to 12.
FOREGROUND, BACKGROUND, CURSOR = range(PALETTE_SIZE, PALETTE_SIZE + 3)
# OSC 4 and 10 to 12 set or query colours. The same numbers plus 100 reset them.
COMMANDS = frozenset({"4", "10", "11", "12", "104", "110", "111", "112"})
# A longer command is ignored. Setting the whole palette at once takes about 6 KB.
MAX_COLOR_BYTES = 16 * 1024

_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_INDEX = re.compile(r"0*([0-9]{1,3})")
_ANSI_COLORS = 16


@dataclass(frozen=True, slots=True)
class Theme:
    """Colours as "#rrggbb". `palette` holds the 16 ANSI colours."""

    foreground: str
    background: str
    cursor: str
    palette: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.palette) != _ANSI_COLORS:
            raise ValueError(f"a palette has 16 colours, not {len(self.palette)}")
        for color in (self.foreground, self.background, self.cursor, *self.palette):
            if not _HEX_COLOR.fullmatch(color):
                raise ValueError(f"{color!r} is not a colour; write it as #rrggbb")

    @property
    def dark(self) -> bool:
        """Whether the background's perceived brightness is below half."""
        red, green, blue = bytes.fromhex(self.background[1:])
        return 0.299 * red + 0.587 * green + 0.114 * blue < 128

    def color(self, slot: int) -> str:
        if slot < _ANSI_COLORS:
            return self.palette[slot]
        if slot < PALETTE_SIZE:
            return default_palette()[slot]
        return (self.foreground, self.background, self.cursor)[slot - FOREGROUND]


def scheme_report(theme: Theme) -> bytes:
    """The sequence that tells a program whether the theme is dark (1) or light (2)."""
    return b"\x1b[?997;%dn" % (1 if theme.dark else 2)


def parse_color(spec: str) -> str | None:
    """Read `rgb:R/G/B` or `#RGB`, with one to four digits for each channel, as xterm.js does.

    libghostty-vt's parser would disagree with views: it accepts names such as `red`, and reads
    `#abc` as #aabbcc where they read #a0b0c0.
    """
    spec = spec.lower()
    for digits in range(1, 5):
        channel = f"([0-9a-f]{{{digits}}})"
        if match := re.fullmatch(f"rgb:{channel}/{channel}/{channel}", spec):
            levels = [round(int(part, 16) * 255 / (16**digits - 1)) for part in match.groups()]
            return "#" + bytes(levels).hex()
        if match := re.fullmatch(f"#{channel * 3}", spec):
            return "#" + "".join((part + "0")[:2] for part in match.groups())
    return None


def run_command(command: str, text: str, changed: dict[int, str], theme: Theme) -> list[str]:
    """Run the OSC string `command;text`, and return the body of each reply.

    `changed` maps slots to the colours that the program has set. It is updated in place.
    """
    parts = text.split(";")
    if command == "104":
        for slot in range(PALETTE_SIZE) if not text else map(_palette_slot, parts):
            if slot is not None:
                changed.pop(slot, None)
        return []
    if command in ("110", "111", "112"):
        changed.pop(FOREGROUND + int(command) - 110, None)
        return []
    if command == "4":
        requests = list(zip(map(_palette_slot, parts[::2]), parts[1::2], strict=False))
    else:
        slots = range(FOREGROUND + int(command) - 10, CURSOR + 1)
        requests = list(zip(slots, parts, strict=False))
    answers = []
    for slot, spec in requests:
        if slot is None:
            continue
        if spec == "?":
            answers.append(osc_body(slot, changed.get(slot) or theme.color(slot)))
        elif color := parse_color(spec):
            changed[slot] = color
    return answers


def osc_body(slot: int, color: str) -> str:
    """The body of an OSC string for this colour. It serves both as a reply and to set it."""
    name = f"4;{slot}" if slot < FOREGROUND else str(10 + slot - FOREGROUND)
    return f"{name};rgb:" + "/".join(color[at : at + 2] * 2 for at in (1, 3, 5))


def _palette_slot(text: str) -> int | None:
    index = _INDEX.fullmatch(text)
    return int(index[1]) if index and int(index[1]) < PALETTE_SIZE else None
