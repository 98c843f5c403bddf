"""What the user does in a view, judged by what the program receives."""

import hashlib
import os

import pytest
from playwright.sync_api import expect

from moorage.protocol.records import Size
from tests.support import views
from tests.support.views import cell_point, copied, drag, numbered, set_clipboard, wheel


@pytest.fixture
def typing(tidy_moorage, open_app):
    """Gives a function that opens a recorder which has printed `prints`, and returns both."""

    def typing(prints="", size=None, **options):
        recorder = tidy_moorage.recorder(prints + "ready", size=size)
        app = open_app(tidy_moorage, **options)
        app.open(recorder.id)
        app.wait_text(recorder.id, "ready")
        return app, recorder

    return typing


def test_keys_a_paste_and_a_resize_reach_the_program_exactly(typing):
    app, recorder = typing(size=Size(50, 10))
    words = "The quick  brown Fox: jumps ~ over | 12 dogs! é→語😀"
    app.type(words + "\n")
    app.press("Control+c", "Escape", "ArrowUp", "ArrowLeft", "Backspace", "Tab", "Shift+Tab")
    app.press("Alt+b", "Control+v", "Shift+Enter", "F5")
    set_clipboard(app, "one\ntwo\r\nthree")
    app.press("Control+Shift+V")
    keys = b"\r\x03\x1b\x1b[A\x1b[D\x7f\t\x1b[Z\x1bb\x16\n\x1b[15~"
    assert recorder.received(b"three") == words.encode() + keys + b"one\rtwo\rthree"

    moorage = app.instance
    before = moorage.until(recorder.id, lambda now: now.size != Size(50, 10)).size
    app.page.set_viewport_size({"width": 1000, "height": 600})
    after = moorage.until(recorder.id, lambda now: now.size.rows < before.rows).size
    app.type("!")
    recorder.received(b"!")
    assert after.cols < before.cols
    assert recorder.resizes()[-1] == str(moorage.show(recorder.id).size)


def test_keys_follow_the_modes_that_a_snapshot_restores(typing):
    app, recorder = typing("\x1b[?1h")
    app.press("ArrowUp")
    recorder.print("\x1b[>1u kitty")
    app.wait_text(recorder.id, "kitty")
    app.reload().open(recorder.id)
    app.press("Shift+Enter", "Control+c", "Escape", "a", "Enter")
    assert recorder.received(b"a\r") == b"\x1bOA\x1b[13;2u\x1b[99;5u\x1b[27ua\r"


def test_fast_korean_input_neither_doubles_nor_drops(typing):
    app, recorder = typing()
    chromium = app.page.context.new_cdp_session(app.page)

    def syllable(*stages):
        for text in stages:
            key = {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229}
            chromium.send("Input.dispatchKeyEvent", key)
            composition = {"text": text, "selectionStart": 1, "selectionEnd": 1}
            chromium.send("Input.imeSetComposition", composition)
        chromium.send("Input.insertText", {"text": stages[-1]})

    syllable("ㄱ", "가")
    app.type("1")
    syllable("ㄴ", "나")
    app.press("Enter")
    # The same events with no time between them, which the browser's own tools cannot do.
    app.page.evaluate(
        """async () => {
            const area = document.activeElement;
            const send = (Kind, type, init) =>
                area.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, ...init }));
            const steps = (data) => [
                () => send(CompositionEvent, "compositionstart"),
                () => send(CompositionEvent, "compositionupdate", { data }),
                () => (area.value += data),
                () => send(InputEvent, "input", { data, inputType: "insertCompositionText" }),
                () => send(CompositionEvent, "compositionend", { data }),
            ];
            const key = (key, keyCode) => () => send(KeyboardEvent, "keydown", { key, keyCode });
            const all = [...steps("가"), key("1", 49), ...steps("나"), key("Enter", 13)];
            for (let run = 0; run < 30; run++) {
                for (const step of all) {
                    step();
                    if (run % 2) await new Promise((resolve) => setTimeout(resolve, 1));
                }
            }
        }"""
    )
    app.type("!")
    assert recorder.received(b"!") == "가1나\r".encode() * 31 + b"!"


@pytest.mark.parametrize("presses", [[0xD83D, 0xDE80], [0x1F680]], ids=["in halves", "whole"])
def test_a_key_that_types_an_emoji(typing, presses):
    app, recorder = typing()
    app.page.evaluate(
        """(presses) => presses.forEach((charCode) => document.activeElement.dispatchEvent(
            new KeyboardEvent("keypress", { charCode, bubbles: true })))""",
        presses,
    )
    app.page.keyboard.insert_text("🚀")
    app.type("!")
    assert recorder.received(b"!") == "🚀!".encode()


@pytest.mark.parametrize("announced", [False, True])
def test_text_that_an_input_method_commits_as_in_webkit(typing, announced):
    app, recorder = typing()
    app.page.evaluate(
        """(announced) => {
            const send = (event) => document.activeElement.dispatchEvent(event);
            const init = { data: "語", bubbles: true };
            if (announced) send(new CompositionEvent("compositionstart", { bubbles: true }));
            // Chromium's constructor drops a type that Chromium itself never uses.
            const inputType = { value: "insertFromComposition" };
            send(Object.defineProperties(new InputEvent("input", init), { inputType }));
            send(new CompositionEvent("compositionend", init));
        }""",
        announced,
    )
    app.type("!")
    assert recorder.received(b"!") == "語!".encode()


SLOW_READER = r"""
import hashlib, os, sys, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004hready")
open(sys.argv[1]).read()
data = bytearray()
while not data.endswith(b"\x1b[201~"):
    data += os.read(0, 256)
os.write(1, b" " + hashlib.md5(data).hexdigest().encode())
"""


def test_a_long_paste_arrives_whole_in_one_bracket(tidy_moorage, open_app, tmp_path):
    moorage, gate = tidy_moorage, tmp_path / "gate"
    os.mkfifo(gate)
    reader, other = moorage.python(SLOW_READER, gate), moorage.recorder()
    app = open_app(moorage)
    app.open(reader)
    app.wait_text(reader, "ready")
    text = "".join(f"{number:015}\n" for number in range(1 << 16))
    set_clipboard(app, f"\x1b[201~{text}")
    app.press("Shift+Insert")
    app.open(other.id)
    app.type("hi")
    assert other.received(2) == b"hi"
    gate.write_text("")
    expected = "\x1b[200~␛[201~" + text.replace("\n", "\r") + "\x1b[201~"
    moorage.wait_text(reader, hashlib.md5(expected.encode()).hexdigest())


def test_mouse_reports_and_the_modifier_that_takes_the_mouse_back(typing):
    size = Size(200, 50)
    app, recorder = typing(numbered(100) + "\x1b[?1000h", size=size)
    # Too large for the pane, it is drawn to scale until the first click makes it fit.
    point = cell_point(app, recorder.id, 150, 40)
    app.page.mouse.click(*point)
    assert recorder.received(6)[:6] == b"\x1b[M " + bytes([32 + 150, 32 + 40])
    app.instance.until(recorder.id, lambda now: now.size != size)
    expect(app.page.get_by_label("The program has the mouse")).to_be_visible()

    recorder.print("\x1b[?1003h\x1b[?1006h\x1b[Hpick me")
    app.wait_text(recorder.id, "^pick me")
    app.type("<")
    app.page.keyboard.down("Shift")
    drag(app, recorder.id, 1, 1, 4)
    app.page.keyboard.up("Shift")
    app.page.mouse.move(*cell_point(app, recorder.id, 9, 9))
    assert copied(app) == "pick"
    app.page.keyboard.down("Shift")
    wheel(app, recorder.id, -5000)
    app.page.keyboard.up("Shift")
    app.wait_text(recorder.id, "^line 1$")
    app.type(">")
    app.page.mouse.click(*cell_point(app, recorder.id, 3, 2))
    assert recorder.received(b"m").endswith(b"<>\x1b[<35;3;2M\x1b[<0;3;2M\x1b[<0;3;2m")


def test_focus_is_reported_as_it_is_and_not_for_a_snapshot_or_a_swap(typing):
    app, recorder = typing(numbered(100))
    other = app.instance.shell()
    app.type("a")
    recorder.received(b"a")
    recorder.print("\x1b[?1004h on")
    app.wait_text(recorder.id, "ready on")
    app.type("b")
    start = len(recorder.received(b"b"))
    wheel(app, recorder.id, -5000)
    app.wait_text(recorder.id, "^line 1$")
    app.type("c")
    app.open(other)
    app.open(recorder.id)
    app.type("d")
    assert recorder.received(b"d")[start:] == b"c\x1b[O\x1b[Id"


def test_a_query_is_answered_once_however_many_views_there_are(typing, open_app):
    query, last = "\x1b]11;?\x1b\\\x1b[6n\x1b[c", b"c"
    app, recorder = typing(query)
    once = recorder.received(last)
    pages = [app, open_app(app.instance), open_app(app.instance)]
    for page in pages:
        page.open(recorder.id)
    recorder.print(f"\r{query}asked")
    for page in pages:
        page.wait_text(recorder.id, "asked")
    app.reload().open(recorder.id)
    for count, page in enumerate(pages, 1):
        page.type(".")
        recorder.received(2 * len(once) + count)
    assert once.count(b"\x1b]11;") == once.count(b"R") == 1
    assert recorder.received() == once * 2 + b"..."


def test_only_the_focused_view_writes_the_clipboard_and_none_reads_it(tidy_moorage, open_app):
    moorage = tidy_moorage
    first, second = moorage.recorder("\x1b]52;c;b2xk\a"), moorage.recorder()
    views.split(moorage, first.id, second.id)
    app = open_app(moorage)
    set_clipboard(app, "secret")
    app.open(first.id)
    app.until("() => document.querySelectorAll('[aria-busy=false] .xterm').length === 2")
    second.print("\x1b]52;c;bm8=\aunfocused")
    first.print("\x1b]52;c;?\aasked")
    app.wait_text(second.id, "unfocused")
    app.wait_text(first.id, "asked")
    assert views.clipboard(app) == "secret"
    first.print("\x1b]52;c;eWVzIOKckw==\a")
    assert views.clipboard(app, "secret") == "yes ✓"
    app.type("!")
    assert first.received(b"!") == b"!"


def test_links_open_on_purpose_and_only_as_web_pages(typing):
    link = "\x1b]8;;{}\x1b\\{}\x1b]8;;\x1b\\\r\n".format
    url = "http://127.0.0.1/real"
    app, recorder = typing(
        link("javascript:alert(1)", "script") + link(url, "docs") + f"{url}2\r\n"
    )
    app.page.evaluate("() => { window.opened = []; window.open = (url) => opened.push(`${url}`) }")
    for row, hint in enumerate(["Only web and file links open", url, f"{url}2"], 1):
        point = cell_point(app, recorder.id, 2, row)
        app.page.mouse.move(*point)
        expect(app.pane(recorder.id).locator(".terminal-chips")).to_contain_text(hint)
        app.page.keyboard.down("Control")
        app.page.mouse.click(*point)
        app.page.keyboard.up("Control")
    app.page.mouse.click(*cell_point(app, recorder.id, 9, 3))
    assert app.page.evaluate("opened") == [url, f"{url}2"]


def test_a_finger_scrolls_into_history_and_a_tap_focuses(typing):
    app, recorder = typing(numbered(300), has_touch=True)
    top = app.screen(recorder.id).splitlines()[0]
    app.page.evaluate("document.activeElement.blur()")
    chromium = app.page.context.new_cdp_session(app.page)
    for kind, ys in [("Start", [200]), ("Move", [300]), ("Move", [500]), ("End", [])]:
        points = [{"x": 600, "y": y} for y in ys]
        chromium.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    app.wait_text(recorder.id, f"^line {int(top.split()[1]) - 5}$")
    app.pane(recorder.id).tap()
    app.focused(recorder.id)
