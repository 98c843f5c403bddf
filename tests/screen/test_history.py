"""Sealing changes nothing that a view or a reader sees, and the live model stays small."""

import os
from random import Random

import pytest

from moorage.screen import HistoryLimits, Screen
from moorage.screen.history import tail
from moorage.screen.history.segments import MAX_WIDTH_CHANGES, RawContent
from tests.screen.generated import generated_stream, smallest
from tests.screen.judge import THEME, Stream, new_screen, reloaded, run
from tests.screen.test_cuts import cuts_of

FUZZ = int(os.environ.get("FUZZ", 0))
SEEDS_PER_TEST = 25
# It pushes what a generated stream has printed far enough up to be sealed.
SCROLL = b"\x18\x1b\\\x1b[?1049l\x1b[r\x1b[0$}\x1b[99H" + b"\r\n." * 80
EVERYTHING = 10**7


@pytest.fixture
def short_segments(monkeypatch):
    monkeypatch.setattr(tail, "SEGMENT_ROWS", 7)
    monkeypatch.setattr(tail, "_WHOLE_HISTORY_CELLS", 0)


def sealing_stream(seed):
    first, second, third = (generated_stream(3 * seed + part) for part in range(3))
    steps = [*first.steps, SCROLL, *second.steps, SCROLL, *third.steps]
    resizes = [at for at, step in enumerate(steps) if isinstance(step, tuple)]
    extra = Random(seed).sample(resizes, max(0, len(resizes) - MAX_WIDTH_CHANGES))
    return Stream(first.size, [step for at, step in enumerate(steps) if at not in extra])


def log(first, count):
    """Coloured lines of one to three rows at 60 columns, with wide characters and blank lines."""
    lines = (
        f"\x1b[3{n % 8}m{n}\x1b[m {'語 ' * (n % 3)}{'word ' * (n * 7 % 31)}." if n % 11 else ""
        for n in range(first, first + count)
    )
    return "".join(f"{line}\r\n" for line in lines).encode()


def numbers(first, count):
    return b"".join(b"%d\r\n" % n for n in range(first, first + count))


@pytest.mark.parametrize("first", range(0, FUZZ or 75, SEEDS_PER_TEST))
def test_cuts_and_resizes_across_segments(judge, short_segments, first):
    sealed = 0
    for seed in range(first, first + SEEDS_PER_TEST):
        stream = sealing_stream(seed)
        if judge.faults(stream, cuts := cuts_of(stream, 4, seed)):
            stream, cuts = smallest(stream, cuts, judge.faults)
            pytest.fail(f"seed {seed}: {stream} cut at {cuts}: {judge.faults(stream, cuts)}")
        run(screen := new_screen(*stream.size), stream.steps)
        sealed += bool(screen.sealed.segments)
    assert sealed > SEEDS_PER_TEST / 2


def test_cuts_across_segments_of_the_real_size_and_many_widths(judge):
    steps = [log(0, 1500), (47, 20), log(1500, 900), b"\x1b[?1049hpager"]
    steps += [(cols, 9) for cols in (61, 90, 33, 120, 58)]
    stream = Stream((60, 10), [*steps, b"\x1b[?1049l", log(2400, 1200), (75, 12)])
    assert judge.faults(stream, cuts_of(stream, 2, 1)) == []


@pytest.mark.parametrize("seed", range(4))
def test_text_is_as_if_nothing_had_been_sealed(monkeypatch, seed):
    random, steps = Random(seed), []
    for part in range(12):
        oddity = random.choice([b"\r\n" * 900, b"\x1b[?1049hpager", b"\x1b[?1049l", b"\x1b[9S"])
        steps += [log(1000 * part, random.randint(1, 1500)), oddity]
        steps += [(random.randint(20, 200), random.randint(2, 50))] * (part % 4 == 0)

    def readings():
        run(screen := new_screen(60, 10, history=EVERYTHING), steps)
        options = [{"history": True}, {"tail": 5}, {"tail": 3000}]
        texts = [screen.text(**each, unwrap=joined) for each in options for joined in (False, True)]
        # The rows that are asked for may follow a lead-in of another length.
        newest = screen.view_snapshot(2500).content.split(b"\r\n")[-800:]
        return len(screen.sealed.segments), [*texts, screen.snapshot(None), newest]

    segments, read = readings()
    monkeypatch.setattr(tail.Tail, "can_seal", lambda *_: False)
    assert segments
    assert (0, read) == readings()


@pytest.mark.parametrize(
    "scroll",
    [b"\r\n", b"\r\v", b"\r\f", b"\x1bE", b"\r\x1bD", b"\x1b[99G.", b"\t" * 8 + b"."],
    ids=ascii,
)
def test_a_flood_loses_no_line_however_it_scrolls(scroll):
    screen = new_screen(60, 1, history=EVERYTHING)
    wide = b"".join(b"%-50d\r\n" % n for n in range(20_000))
    for start in range(0, len(wide), 30_000):
        screen.feed(wide[start : start + 30_000])
    assert screen._live.tail._reuse.active, "the test is of what follows the reuse of pages"
    screen.feed(b"".join(b"%d%b" % (n, scroll) for n in range(20_000, 45_000)))
    assert screen.text(history=True).replace(".", " ").split() == [*map(str, range(45_000))]


@pytest.mark.parametrize("between", [b"", b"\x1b[?1049l\x1b[?1049h"], ids=["primary", "alternate"])
def test_a_short_history_keeps_its_newest_lines_whether_or_not_it_is_sealed(between):
    screen, random, end = new_screen(60, 1, history=3000), Random(1), 0
    for _ in range(40):
        count = random.choice([200, 900, 7000])
        screen.feed(between[:8] + numbers(end, count) + between[8:])
        end += count
        if random.random() < 0.3:
            screen = reloaded(screen, 3000)
        kept = screen.text(history=True).split()
        assert kept == [*map(str, range(end - len(kept), end))]
        assert min(end, 3000) <= len(kept) < 4500
        assert screen.cell_bytes < 10 << 20


def test_the_live_model_and_its_saved_form_do_not_grow_with_history():
    screen, sizes = new_screen(120, 40, history=EVERYTHING), []
    for first in range(0, 120_000, 6000):
        screen.feed(numbers(first, 6000))
        saved = screen.save()
        sizes.append((screen.cell_bytes, len(saved.head) + len(saved.history)))
    memory, stored = map(max, zip(*sizes, strict=True))
    assert (screen.history_rows, memory < 16 << 20, stored < 40_000) == (119_961, True, True)


@pytest.mark.parametrize("cols", [50, 33, 200])
def test_a_line_longer_than_any_segment_keeps_every_character(cols):
    line = " ".join(map(str, range(90_000)))
    screen = new_screen(50, 5, f"first\r\n{line}\r\nlast".encode(), history=EVERYTHING)
    assert any(segment.info.open_end for segment in screen.sealed.segments)
    screen.resize(cols, 5)
    screen = reloaded(screen, EVERYTHING)
    screen.feed(b"\r\n" * 4000)
    assert screen.text(history=True, unwrap=True) == f"first\n{line}\nlast"
    assert "".join(screen.text(history=True).split()) == f"first{line}last".replace(" ", "")


def test_a_line_keeps_its_number_as_old_lines_are_dropped_and_the_width_changes():
    screen, given = new_screen(30, 5, history=5000), {}
    for first in range(0, 20_000, 500):
        screen.feed(
            b"".join(b"%d%b\r\n" % (n, b" x" * (n % 40)) for n in range(first, first + 500))
        )
        screen.resize(20 + first // 100 % 70, 5)
        screen = reloaded(screen, 5000)
        starts = [(s.info.first_line, s.content.text().decode()) for s in screen.sealed.segments]
        for start, text in [*starts, (screen.sealed.next_line, screen.unsealed_text())]:
            for number, line in enumerate(text.rstrip("\n").split("\n"), start):
                assert given.setdefault(line, number) == number
    assert (len(set(given.values())), screen.sealed.first_line > 10_000) == (20_000, True)


def test_the_limit_in_bytes_drops_the_oldest_segments():
    limits = HistoryLimits(EVERYTHING, size=50_000)
    screen = Screen(60, 5, history=limits, theme=THEME)
    screen.feed(numbers(0, 100_000))
    assert 40_000 < sum(each.content.stored_bytes for each in screen.sealed.segments) <= 50_000
    kept = screen.text(history=True).split()
    assert kept == [*map(str, range(100_000 - len(kept), 100_000))]


@pytest.mark.parametrize(
    ("output", "erases"),
    [
        *((each, True) for each in (b"\x1b[3J", b"\x1b[?03;J", b"\x1bc", b"\x1b\0c")),
        (b"\x1b[?1049h\x1bc", True),
        *((each, False) for each in (b"\x1b[2J", b"\x1b[13J", b"\x1b[3;1J", b"\x1b(c", b"\x1b[c")),
        (b"\x1b[?1049h\x1b[3J", False),
    ],
    ids=ascii,
)
def test_erasing_history_erases_its_segments(output, erases):
    for reads in ([output], [bytes([byte]) for byte in output]):
        run(screen := new_screen(60, 1, numbers(0, 6000), EVERYTHING), reads)
        kept = [] if erases else [*map(str, range(6000))]
        assert screen.text(history=True).split() == kept


def test_a_window_has_whole_segments_and_says_where_they_start():
    screen = new_screen(60, 5, numbers(1, 40_000), history=EVERYTHING)
    serials = [segment.info.serial for segment in screen.sealed.segments]
    for around, older, gap in [(0, False, True), (serials[6], True, True), (10**9, True, False)]:
        content, window = screen.view_snapshot(3000, around=around)
        rows = new_screen(60, 5, content, EVERYTHING).text(history=True).split()
        assert (window.has_older, window.gap, rows[-1]) == (older, gap, "40000")
        assert 3000 <= len(rows) < 16_000
        for mark in window.marks[: -1 if gap else None]:
            assert rows[-4 - mark.rows_above_screen] == str(mark.line)


@pytest.mark.parametrize("pages", ["refused", "lost"])
def test_a_segment_that_the_library_cannot_decode_is_still_read(pages):
    screen = new_screen(60, 5, log(0, 3000), history=EVERYTHING)
    screen.resize(41, 5)
    before = screen.text(history=True), screen.snapshot(None)
    for segment in screen.sealed.segments:
        whole = segment.content.pages()
        spoiled = whole[:6] + bytes(4) + whole[10:] if pages == "refused" else b""
        segment.content = RawContent(spoiled, segment.content.text())
    assert screen.text(history=True) == before[0]
    assert (screen.snapshot(None) == before[1]) == (pages == "refused")
