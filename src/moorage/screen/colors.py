"""A terminal's theme, and the colours that a program sets and asks for (OSC 4, 10, 11, 12)."""

import re
from dataclasses import dataclass

# Slots 0 to 255 are the palette. These follow it, in the order of OSC 10, 11 and 12.
FOREGROUND, BACKGROUND, CURSOR = 256, 257, 258
COMMANDS = frozenset({"4", "10", "11", "12", "104", "110", "111", "112"})
# A longer command is ignored. Setting the whole palette at once takes about 6 KB.
MAX_COLOR_BYTES = 16 * 1024

_HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_INDEX = re.compile(r"0*([0-9]{1,3})")
_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)


@dataclass(frozen=True, slots=True)
class Theme:
    """Colours as "#rrggbb". `palette` holds the 16 ANSI colours."""

    foreground: str
    background: str
    cursor: str
    palette: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.palette) != 16:
            raise ValueError(f"a palette has 16 colours, not {len(self.palette)}")
        for color in (self.foreground, self.background, self.cursor, *self.palette):
            if not _HEX_COLOR.fullmatch(color):
                raise ValueError(f"{color!r} is not a colour; write it as #rrggbb")

    @property
    def dark(self) -> bool:
        red, green, blue = bytes.fromhex(self.background[1:])
        return 0.299 * red + 0.587 * green + 0.114 * blue < 128

    def color(self, slot: int) -> str:
        if slot < 16:
            return self.palette[slot]
        if slot < 232:
            levels = (_CUBE_LEVELS[(slot - 16) // step % 6] for step in (36, 6, 1))
            return "#" + bytes(levels).hex()
        if slot < 256:
            return "#" + f"{8 + 10 * (slot - 232):02x}" * 3
        return (self.foreground, self.background, self.cursor)[slot - FOREGROUND]


def parse_color(spec: str) -> str | None:
    """Read `rgb:R/G/B` or `#RGB`, with one to four digits a channel, as views do."""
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
    """Apply one colour command to `changed`, and return the body of each answer."""
    parts = text.split(";")
    if command == "104":
        for slot in range(256) if not text else map(_palette_slot, parts):
            if slot is not None:
                changed.pop(slot, None)
        return []
    if len(command) == 3:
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
            answers.append(describe(slot, changed.get(slot) or theme.color(slot)))
        elif color := parse_color(spec):
            changed[slot] = color
    return answers


def describe(slot: int, color: str) -> str:
    """The body of the OSC that reports a colour, which is also the one that sets it."""
    name = f"4;{slot}" if slot < FOREGROUND else str(10 + slot - FOREGROUND)
    return f"{name};rgb:" + "/".join(color[at : at + 2] * 2 for at in (1, 3, 5))


def _palette_slot(text: str) -> int | None:
    index = _INDEX.fullmatch(text)
    return int(index[1]) if index and int(index[1]) < 256 else None
