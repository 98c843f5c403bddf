"""Recordings of real programs, as streams."""

import json
from pathlib import Path

import pytest

from tests.screen.judge import Stream

OURS = Path(__file__).with_name("recordings")
SHARED = Path(__file__).parents[3] / "shared" / "recordings"


def recordings():
    """Parameters for a test: the project's own recordings, and those beside the checkout."""
    shared = sorted([*SHARED.glob("*/*.vt"), *SHARED.glob("*/*.cast")])
    found = [
        pytest.param(path, id=f"{path.parent.name}/{path.stem}")
        for path in [*sorted(OURS.glob("*.cast")), *shared]
    ]
    return found if shared else [*found, absent()]


def absent():
    skip = pytest.mark.skip(reason=f"{SHARED} is absent, so its recordings were not played")
    return pytest.param(None, id="shared", marks=skip)


def recorded_stream(path):
    """Reads asciicast v2, or raw output that has its size in a file beside it."""
    if path.suffix == ".vt":
        size = json.loads(path.with_suffix(".json").read_text())
        return Stream((size["columns"], size["screen_lines"]), [path.read_bytes()])
    header, *events = map(json.loads, path.read_text(encoding="utf-8").rstrip().split("\n"))
    steps = [
        text.encode() if kind == "o" else tuple(map(int, text.split("x")))
        for _, kind, text in events
        if kind in "or"
    ]
    return Stream((header["width"], header["height"]), steps)
