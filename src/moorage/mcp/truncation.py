"""Truncating a tool's result to fit a model's context, and marking it as `cut`. Pure."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

MAX_RESULT_CHARS = 20_000


def bounded_text(text: str, *, keep: Literal["start", "end"]) -> dict[str, Any]:
    if (extra := len(text) - MAX_RESULT_CHARS) <= 0:
        return {"text": text, "cut": False}
    kept = text[:MAX_RESULT_CHARS] if keep == "start" else text[extra:]
    return {"text": kept, "cut": True, "omitted_characters": extra}


def bounded_list(name: str, items: Iterable[object], omitted: int = 0) -> dict[str, Any]:
    """The leading items that fit, under the key `name`. `omitted` counts items already left out."""
    kept, room = [], MAX_RESULT_CHARS
    for item in items:
        if (room := room - len(msgspec.json.encode(item))) >= 0:
            kept.append(msgspec.to_builtins(item))
        else:
            omitted += 1
    return {name: kept, "cut": omitted > 0} | ({"omitted": omitted} if omitted else {})
