"""What output asks of the world: replies and reports, wherever a read ends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.screen import (
    Bell,
    Cwd,
    Notification,
    PrintedLink,
    ProgressReport,
    PromptMark,
    Reply,
    StatusReport,
    Theme,
    Title,
)
from tests.screen.judge import new_screen, reloaded

ST = "\x1b\\"
ANSWERS = {
    "ab\x1b[6n": "\x1b[1;3R",
    "\x1b[?6n": "\x1b[?1;1R",
    "\x1b[5n": "\x1b[0n",
    "\x1b[>c": "\x1b[>1;277;0c",
    "\x1b[>q": f"\x1bP>|Moorage{ST}",
    "\x1b[18t": "\x1b[8;4;20t",
    "\x1b[?996n": "\x1b[?997;1n",
    "\x1b[>5u\x1b[?u": "\x1b[?5u",
    "\x1b[?2004h\x1b[?2004$p": "\x1b[?2004;1$y",
    "\x1b[?2026$p": "\x1b[?2026;2$y",
    "\x1bc\x1b[?2027l\x1b[?2027$p": "\x1b[?2027;3$y",
    "\x1b[?69h\x1b[?69$p": "\x1b[?69;0$y",
    "\x1b]10;?\a": "\x1b]10;rgb:d0d0/d1d1/d2d2\a",
    f"\x1b]11;#123456\a\x1b]11;?{ST}": f"\x1b]11;rgb:1212/3434/5656{ST}",
    "\x1b]4;1;?\a": "\x1b]4;1;rgb:0101/8080/4040\a",
    f"\x1b]7501;?{ST}": f"\x1b]7501;?{ST}",
}
REPORTS = {
    "\a": [Bell()],
    "\x1b]0;né\a": [Title("né")],
    "\x1b]7;file://box/a%20b\a": [Cwd("/a b", "box")],
    "\x1b]9;3 tests passed\a": [Notification("", "3 tests passed")],
    "\x1b]9;4;1;40\a": [ProgressReport("set", 40)],
    f"\x1b]99;i=1:d=0;Head{ST}\x1b]99;i=1:p=body;Text{ST}": [Notification("Head", "Text")],
    "\x1b]777;notify;Head;a;b\a": [Notification("Head", "a;b")],
    "\x1b]133;D;2\a": [PromptMark("done", 2)],
    "\x1b]633;E;ls\\x3b pwd\a\x1b]633;C\a": [PromptMark("output", None, "ls; pwd")],
    f"\x1b]7501;state=idle:app=a{ST}": [StatusReport({"state": "idle", "app": "a"})],
    "https://git.example/a/b/pull/12 ": [PrintedLink("https://git.example/a/b/pull/12")],
    # Nothing may be read back: the clipboard, the title, or support for images.
    f"\x1b]52;c;?\a\x1b[21t\x1b]99;i=1:p=?;{ST}\x1b_Gi=1,a=q;AAAA{ST}": [],
}
CASES = REPORTS | {asked: [Reply(answer.encode())] for asked, answer in ANSWERS.items()}


@pytest.mark.parametrize("output", CASES, ids=ascii)
def test_each_has_its_effect_once_even_across_a_restart(output):
    data = output.encode()
    for cut in range(len(data) + 1):
        screen = new_screen()
        before = screen.feed(data[:cut])
        screen = reloaded(screen)
        assert before + screen.feed(data[cut:]) == CASES[output], cut


def test_a_long_notification_is_not_dropped():
    assert new_screen().feed(b"\x1b]9;%b\a" % (b"x" * 5000)) == [Notification("", "x" * 5000)]


def test_a_snapshot_has_no_effect_but_what_the_screen_shows():
    snapshot = new_screen(output="".join(CASES).encode()).snapshot(None)
    assert not [e for e in new_screen().feed(snapshot) if not isinstance(e, Title)]


def test_only_a_subscriber_hears_of_a_change_to_light():
    light = Theme("#000000", "#ffffff", "#000000", ("#808080",) * 16)
    assert new_screen().set_theme(light) == []
    assert new_screen(output=b"\x1b[?2031h").set_theme(light) == [Reply(b"\x1b[?997;2n")]


@given(
    st.lists(st.sampled_from([b"\x1b[201~", b"\x1b[20", b"1~", b"\x1b", b"[", b"\xc2\x9b", b"x"]))
)
def test_a_paste_cannot_end_its_own_bracket(pieces):
    pasted = new_screen(output=b"\x1b[?2004h").encode_paste(b"".join(pieces))
    assert pasted.replace(b"\xc2\x9b", b"\x1b[").index(b"\x1b[201~") == len(pasted) - 6


@pytest.mark.parametrize("history", [0, 100, 10_000])
def test_history_keeps_at_least_what_the_setting_says(history):
    screen = new_screen(120, 40, history=history)
    for first in range(0, 60_000, 1500):
        screen.feed(b"".join(b"\x1b[3%dm%d\r\n" % (n % 8, n) for n in range(first, first + 1500)))
        assert min(history, first) <= screen.history_rows <= history + 1500
    assert screen.text(history=True).split()[-history - 39] == str(60_000 - history - 39)


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        pytest.param("\t\x1b[g\r\tx", " " * 16 + "x", id="a tab stop is cleared with no parameter"),
        pytest.param("\t\x1b[0g\r\tx", " " * 16 + "x", id="a tab stop is cleared with 0"),
        pytest.param("\x1b[3g\tx", " " * 19 + "x", id="all tab stops are cleared"),
        pytest.param("\x1b[1$}\x1b[!px", "x", id="a soft reset leaves the status line"),
    ],
)
def test_sequences_that_the_library_gets_wrong(output, shown):
    screen = new_screen(20, 4)
    screen.feed(output.encode())
    assert screen.text() == shown
