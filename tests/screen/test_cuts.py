"""Wherever a stream is cut, the snapshot and the rest leave a view as the whole stream does."""

import os
from functools import partial
from random import Random

import pytest

from tests.screen.generated import generated_stream, smallest
from tests.screen.judge import Stream
from tests.screen.recorded import recorded_stream, recordings

FUZZ = int(os.environ.get("FUZZ", 0))
CUTS_PER_RECORDING = max(11, FUZZ // 100)
SEEDS_PER_TEST = 50


def cuts_of(stream, count, seed):
    """The end is always one: there the cut compares the model's every cell with the view's."""
    return [*Random(seed).sample(range(len(stream)), min(count - 1, len(stream))), len(stream)]


@pytest.mark.parametrize("path", recordings())
def test_recording(judge, path):
    stream = recorded_stream(path)
    cuts = cuts_of(stream, CUTS_PER_RECORDING, path.name)
    assert judge.faults(stream, cuts) == []


@pytest.mark.parametrize("first", range(0, FUZZ or 300, SEEDS_PER_TEST))
def test_generated_streams(judge, first):
    for seed in range(first, first + SEEDS_PER_TEST):
        stream = generated_stream(seed)
        cuts = cuts_of(stream, 5, seed)
        faults = partial(judge.faults, history=0 if seed % 3 == 0 else None)
        if faults(stream, cuts):
            stream, cuts = smallest(stream, cuts, faults)
            pytest.fail(f"seed {seed}: {stream} cut at {cuts}: {faults(stream, cuts)}")


def test_the_judge_notices_what_a_snapshot_leaves_out(judge, monkeypatch):
    monkeypatch.setattr("moorage.screen.snapshot._tab_stops", lambda state: "")
    stream = Stream((20, 2), [b"\x1b[3g", b"\tx"])
    assert [fault.split(" is ")[0] for fault in judge.faults(stream, [4])][:2] == [
        "at cut 4: tabs",
        "after cut 4: cursor",
    ]


@pytest.mark.parametrize("first", [b"\x1b_G", b"\x1b^", b"\x1bX", b"\x1b[1\x9f", b"\x1b_\x9b\x98"])
@pytest.mark.parametrize("second", [b"\x9b31mred", b"\x90$q\x9bm\x1b\\", b"\x9d99;\x9b\a"])
def test_a_string_that_an_eight_bit_start_breaks_off(judge, first, second):
    stream = Stream((20, 2), [b"a" + first + b"\xc4" + second + b"z"])
    assert judge.faults(stream, range(len(stream) + 1)) == []
