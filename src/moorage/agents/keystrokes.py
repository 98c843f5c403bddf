"""What input means to an agent's input box. Pure."""

import re
from collections.abc import Iterator
from typing import Literal

Stroke = Literal["text", "submit", "interrupt", "key"]

# Only the end of a long paste matters here.
MAX_BYTES = 1 << 16

_TOKEN = re.compile(
    rb"\x1b\[200~(?P<text>.*?)(?:\x1b\[201~|\Z)"
    rb"|(?P<submit>\r)"
    rb"|(?P<interrupt>\x03|\x1b\Z|\x1b\[27u)"
    rb"|(?P<key>\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|[\x00-\x1f\x7f])"
    rb"|(?P<typed>[^\x00-\x1f\x7f]+)",
    re.DOTALL,
)


def strokes(data: bytes) -> Iterator[tuple[Stroke, str]]:
    """Takes keys in their plain spelling."""
    for token in _TOKEN.finditer(data[-MAX_BYTES:]):
        match token.lastgroup:
            case "text" | "typed" as name:
                yield "text", token[name].decode(errors="replace")
            case "submit" | "interrupt" | "key" as name:
                yield name, ""
