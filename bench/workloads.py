"""What the terminals print."""

import itertools
import random
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from moorage.protocol.records import Size
from tests.support import recordings

LINE_COLUMNS = 90
_LEVELS = ("32mINFO ", "32mINFO ", "34mDEBUG", "33mWARN ", "1;31mERROR")


def log_lines() -> Iterator[bytes]:
    """A coloured log whose messages are the lines of Python's own standard library."""
    chance, count = random.Random(1), itertools.count()
    for path in itertools.cycle(sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))):
        for line in path.read_text(errors="replace").splitlines():
            if (text := line.strip()) and text.isascii() and text.isprintable():
                message = f"\x1b[36m{path.stem}\x1b[m {text[: LINE_COLUMNS - 17 - len(path.stem)]}"
                level = chance.choice(_LEVELS)
                yield f"\x1b[2m{next(count):09}\x1b[m \x1b[{level}\x1b[m {message}\n".encode()


def log(lines: int) -> bytes:
    return b"".join(itertools.islice(log_lines(), lines))


def cjk_lines() -> Iterator[bytes]:
    chance = random.Random(1)
    letters = [*map(chr, range(0x4E00, 0x5200)), *map(chr, range(0x3041, 0x3094))]
    letters += [*map(chr, range(0xAC00, 0xAD00))]
    emoji = ["🚀", "✅", "⚠️", "👩‍💻", "🇯🇵", "👍🏽"]
    while True:
        words = ("".join(chance.choices(letters, k=chance.randint(2, 7))) for _ in range(8))
        yield f"{chance.choice(emoji)} {' '.join(words)}\n".encode()


def recorded_output(path: Path) -> list[tuple[float, bytes]]:
    _, events = recordings.read(path)
    return [(at, data) for at, kind, data in events if kind == "o"]


def recorded_screens(pattern: str) -> dict[Size, Iterator[bytes]]:
    """The whole output of each matching recording, over and over, by the size it was made at."""
    outputs: dict[Size, list[bytes]] = {}
    for path in recordings.find(pattern):
        output = b"".join(data for _, data in recorded_output(path))
        outputs.setdefault(Size(*recordings.read(path)[0]), []).append(output)
    return {size: itertools.cycle(each) for size, each in outputs.items()}


def filled(pieces: Iterator[bytes], size: int) -> bytes:
    """Whole pieces, until there are `size` bytes."""
    content = bytearray()
    while len(content) < size:
        content += next(pieces)
    return bytes(content)
