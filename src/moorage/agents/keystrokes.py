"""Splits a terminal's input into what it does in an agent's input box. Pure."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# Only the end of longer input is read, since callers need only the last text and keys.
MAX_BYTES = 1 << 16

_TOKEN = re.compile(
    rb"\x1b\[200~(?P<text>.*?)(?:\x1b\[201~|\Z)"
    rb"|(?P<submit>\r)"
    rb"|(?P<interrupt>\x03|\x1b\Z|\x1b\[27u)"
    rb"|(?P<key>\x1b\[[0-?]*[ -/]*[@-~]|\x1bO?.|[\x00-\x1f\x7f])"
    rb"|(?P<typed>[^\x00-\x1f\x7f]+)",
    re.DOTALL,
)


class Keystroke(NamedTuple):
    kind: Literal["text", "submit", "interrupt", "key"]  # `key` is any other key, such as an arrow.
    text: str = ""


def parse(data: bytes) -> Iterator[Keystroke]:
    """`data` must have keys in the legacy encoding, as `protocol.keyboard.plain_keys` gives."""
    for token in _TOKEN.finditer(data[-MAX_BYTES:]):
        match token.lastgroup:
            case "text" | "typed" as name:
                yield Keystroke("text", token[name].decode(errors="replace"))
            case "submit" | "interrupt" | "key" as name:
                yield Keystroke(name)
