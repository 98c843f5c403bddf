"""What input means to an agent's input box. Pure."""

import re
from collections.abc import Iterator
from typing import Literal

Stroke = Literal["text", "submit", "interrupt", "key"]

# Only the end of a long paste matters here.
MAX_BYTES = 1 << 16

_TOKEN = re.compile(
    rb"(?P<unseen>\x1b\[(?:[IO]|<[0-9;]*[Mm]|M...|[0-9;:]*:3[u~A-Z]))"
    rb"|\x1b\[200~(?P<text>.*?)(?:\x1b\[201~|\Z)"
    rb"|(?P<submit>\r|\x1b\[13(?:;1(?::1)?)?u)"
    rb"|(?P<interrupt>\x03|\x1b\Z|\x1b\[(?:27(?:;1(?::1)?)?|99;5(?::1)?)u)"
    rb"|(?P<key>\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|[\x00-\x1f\x7f])"
    rb"|(?P<typed>[^\x00-\x1f\x7f]+)",
    re.DOTALL,
)


def strokes(data: bytes) -> Iterator[tuple[Stroke, str]]:
    """Reports of focus, of the mouse and of a key's release are left out."""
    for token in _TOKEN.finditer(data[-MAX_BYTES:]):
        match token.lastgroup:
            case "text" | "typed" as name:
                yield "text", token[name].decode(errors="replace")
            case "submit" | "interrupt" | "key" as name:
                yield name, ""
