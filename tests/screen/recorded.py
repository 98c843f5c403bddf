"""Recordings of real programs, as streams."""

from tests.screen.judge import Stream
from tests.support import recordings


def recorded_stream(path):
    size, events = recordings.read(path)
    steps = [
        data if kind == "o" else tuple(map(int, data.split("x")))
        for _, kind, data in events
        if kind in "or"
    ]
    return Stream(size, steps)
