"""Wherever a stream is cut, the snapshot and the rest leave a view as the whole stream does."""

import os
from functools import partial
from random import Random

import pytest

from moorage.screen import SavedScreen, Screen
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS
from tests.screen.generated import generated_stream, mangled_stream, smallest
from tests.screen.judge import HISTORY, THEME, Stream, new_screen, reloaded, run
from tests.screen.recorded import recorded_stream
from tests.support import recordings

FUZZ = int(os.environ.get("FUZZ", 0))
CUTS_PER_RECORDING = max(11, FUZZ // 100)
SEEDS_PER_TEST = 50


def cuts_of(stream, count, seed):
    """The end is always one: there the cut compares the model's every cell with the view's."""
    return [*Random(seed).sample(range(len(stream)), min(count - 1, len(stream))), len(stream)]


@pytest.mark.parametrize("path", recordings.find("*/*"), ids=recordings.label)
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


@pytest.mark.parametrize("first", range(0, FUZZ or 100, SEEDS_PER_TEST))
def test_mangled_streams_leave_a_screen_that_loads_again(first):
    for seed in range(first, first + SEEDS_PER_TEST):
        stream = mangled_stream(seed)
        screen = new_screen(*stream.size)
        for step in stream.steps:
            run(screen, [step])
            before = screen.snapshot(None)
            screen = reloaded(screen)
            assert screen.snapshot(None) == before, f"seed {seed}"
        screen.close()


RESIZES = {
    "a blank row that continues a line is on top when the screen is loaded": Stream(
        (9, 3), [b"\x1b[2;11f", (8, 2), b"\n", (4, 1), (6, 6)]
    ),
    "the same row is under a line that it joins": Stream(
        (14, 2), [b"\x1b[2Ca", (3, 3), b"\nbkx#defgh", (2, 3)]
    ),
    "a cursor is saved below blank history": Stream(
        (3, 4), [b"\x1b[Sdefgh", (14, 3), b"\x1b[2Ca\x1b[?1049h", (7, 5)]
    ),
    "the alternate screen was once as wide": Stream(
        (9, 3), [b"\x1b[?1049h", (4, 3), b"abcdefg", (9, 3)]
    ),
    "the alternate screen is widened with a link and a cluster on its second page": Stream(
        (11, 2),
        [b"\x1b[?47h\x1b[;11Ha", (2, 6), "}\x1b]8;;h\aab\u20e3\x1b[Hc\x1b[5H".encode(), (6, 6)],
    ),
    "a line starts far above the screen": Stream((3, 4), [b"a\x1b[400bz", (7, 4)]),
}


@pytest.mark.parametrize("history", [0, None])
@pytest.mark.parametrize("case", RESIZES)
def test_a_resize_depends_on_nothing_that_a_view_lacks(judge, case, history):
    stream = RESIZES[case]
    for cut in range(len(stream)):
        assert judge.faults(stream, [cut, len(stream)], history) == []


def test_a_view_follows_a_resize_unless_the_line_on_top_starts_out_of_reach():
    rows_above = (MAX_LEAD_IN_ROWS, MAX_LEAD_IN_ROWS + 1)
    screens = [new_screen(10, 1, b"\r\n" * 99 + b"x" * (10 * rows + 1)) for rows in rows_above]
    assert [screen.resize(7, 1) for screen in screens] == [True, False]


def test_the_head_of_a_stored_screen_is_all_that_a_reveal_needs():
    screen = new_screen(500, 3)  # So wide that the library's pages are short.
    for number in range(250):
        screen.feed(b"%d" % number + b"x" * 2000 + b"\r\n")
        head = SavedScreen(screen.save().head, b"")
        assert Screen.load(head, history=HISTORY, theme=THEME).snapshot() == screen.snapshot()


ODDITIES = {
    "an empty last parameter": [b"abc\x1b[2;Z"],
    "a control byte inside a character of a string": [b"\x1b]8;;\xc3\n\xa9\x1b\\"],
    "a padded mode": [b"\x1b[?" + b"0" * 200 + b"69h\x1b[2;5s\x1b[mabcdefg"],
    "a padded palette index": [b"\x1b]4;0000000000001;#123456\a"],
    "erasing the alternate screen into history": [b"\x1b[?47h", (8, 4), b"\x1b[8mi\x1b[H\x1b[22J5"],
}


@pytest.mark.parametrize("case", ODDITIES)
def test_oddities(judge, case):
    stream = Stream((11, 1), ODDITIES[case])
    assert judge.faults(stream, range(len(stream) + 1)) == []


SPELLINGS = [
    *(b"\x1b[%b;", b"\x1b[\0%b", b"\x1b\r[%b\xff", b"\x1b[" + b"0" * 300 + b"%b"),
    *(b"\x1b(\x9b%b", b"\x1bP1<\x9b%b", b"\x1b_string\x9e\x9b%b"),
]


@pytest.mark.parametrize("spelling", SPELLINGS, ids=lambda spelling: ascii(spelling[:20]))
def test_no_spelling_of_a_sequence_gets_past_the_filter(judge, spelling):
    # Below such margins, the last cluster here crashes the library.
    corner = spelling % b"1;2" + "r\x1b[9;99H☝\u200d👩".encode()
    for output in (corner, b"a" + spelling % b"65535" + b"b"):
        stream = Stream((13, 6), [output])
        assert judge.faults(stream, range(1, len(stream), 1 + len(stream) // 30), history=0) == []
        # Long output takes another way through the filter.
        assert judge.faults(Stream((13, 6), [output + b"\x1b[m" * 200]), []) == []


def test_the_judge_notices_what_a_snapshot_leaves_out(judge, monkeypatch):
    monkeypatch.setattr("moorage.screen.snapshot.writer._tab_stops", lambda state: "")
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
