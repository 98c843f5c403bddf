"""What a view paints: after a reveal, at another size, and during updates."""

import pytest
from playwright.sync_api import expect

from moorage.protocol.records import Size
from moorage.protocol.terminals import Resize, UpdateTerminal
from tests.support import views
from tests.support.views import numbered, park_at_once, picture, split, wait_watched

SMALL = Size(10, 4)
EMOJI = ["🚀", "⚠️", "👩‍💻", "🇳🇴", "🫠"]
# What is printed before the view is rebuilt, what after, and the rows that then show.
CUTS = [
    ("shell$ \x1b[?1049h\x1b[Heditor", "\x1b[?1049l!", "shell$ !"),
    ("top\x1b[4;1Hend\x1b[2;3r\x1b[2;1Ha\r\nb", "\r\nc", "top\nb\nc\nend"),
    ("a\x1b[38;5;", "208mb", "ab"),
    ("\x1b]2;na", "me\a.", "."),
    (b"x\xe2", b"\x80\xa6y", "x…y"),
    (b"x\xe2\x80", b"\xa6y", "x…y"),
    *((f"{emoji}ab", "\x1b[1;4HZ", f"{emoji}aZ") for emoji in EMOJI),
]


def test_a_view_rebuilt_at_any_cut_shows_what_a_live_one_does(tidy_moorage, open_app):
    moorage = tidy_moorage
    recorders = [moorage.recorder(size=SMALL) for _ in CUTS]
    split(moorage, *(recorder.id for recorder in recorders))
    everything = (
        f"() => document.querySelectorAll('[aria-busy=false] .xterm').length == {len(CUTS)}"
    )
    live = open_app(moorage)
    live.until(everything)
    for recorder, (before, _, _) in zip(recorders, CUTS, strict=True):
        recorder.print(before)
    live.wait_text(recorders[-1].id, "ab")
    rebuilt = open_app(moorage)
    rebuilt.until(everything)
    rebuilt.wait_text(recorders[0].id, "editor")
    for recorder, (_, after, rows) in zip(recorders, CUTS, strict=True):
        recorder.print(after)
        for app in (live, rebuilt):
            assert app.wait_text(recorder.id, rows.replace("$", r"\$")) == rows
        assert moorage.read(recorder.id).rstrip() == rows
    orange = rebuilt.pane(recorders[2].id).get_by_text("b", exact=True)
    expect(orange).to_have_css("color", "rgb(255, 135, 0)")
    moorage.until(recorders[3].id, lambda now: now.title == "name")
    assert not moorage.facts(recorders[3].id, "bell")
    assert not any(recorder.received() for recorder in recorders)


def wide_table():
    row = "│\x1b[1;3{}m{:>5}\x1b[0m│\x1b[48;2;40;{};90m 日本語 🚀 🇳🇴 "
    row += "\x1b[0m│\x1b[4:3m{}\x1b[0m│\x1b[44m\x1b[K\x1b[0m"
    return "".join(row.format(n % 8, n, n % 256, "wide " * (n % 40)) + "\r\n" for n in range(600))


@pytest.mark.parametrize("program", ["vim", "table"])
def test_a_revealed_view_matches_one_never_hidden_pixel_for_pixel(tidy_moorage, open_app, program):
    moorage, size = tidy_moorage, Size(100, 30)
    park_at_once(moorage)
    terminal, other = moorage.shell(size=size), moorage.shell()
    watching, returning = open_app(moorage), open_app(moorage)
    for app in (watching, returning):
        app.open(terminal)
    views.mark_xterm(watching, terminal)
    views.mark_xterm(returning, terminal)
    returning.open(other)
    if program == "vim":
        options = "+'syntax on' +'set number cursorline laststatus=2' +vsplit"
        moorage.send(terminal, f"vim -u NONE -N -n {options} {views.__file__}\r")
        moorage.wait_text(terminal, "import pytest")
        moorage.send(terminal, "\x06\x06Vjjj")
        last = r"VISUAL LINE"
    else:
        (moorage.folder / "table").write_text(wide_table())
        # Print it in two halves, each small enough that a slow page does not drop it as a flood.
        moorage.send(terminal, f"head -300 {moorage.folder}/table; echo half-$?\r")
        watching.wait_text(terminal, "half-0")
        moorage.send(terminal, f"tail -300 {moorage.folder}/table; printf %s. done; sleep 999\r")
        last = r"done\."
    watching.wait_text(terminal, last)
    returning.open(terminal)
    assert views.has_marked_xterm(watching, terminal)
    assert not views.has_marked_xterm(returning, terminal)

    def compare():
        screens = (app.pane(terminal).locator(".xterm-screen") for app in (watching, returning))
        views.assert_same_pixels(*map(picture, screens))

    compare()
    if program == "table":
        for app in (watching, returning):
            views.wheel(app, terminal, -50_000)
            app.wait_text(terminal, r"^\$ head")
        compare()


def test_a_second_smaller_view_leaves_the_size_alone_until_it_takes_input(tidy_moorage, open_app):
    recorder = tidy_moorage.recorder()
    large = open_app(tidy_moorage, viewport={"width": 1750, "height": 1000})
    large.open(recorder.id)
    size = views.take_size(large, recorder.id)
    small = open_app(tidy_moorage, viewport={"width": 720, "height": 300})
    small.open(recorder.id)
    recorder.print(f"\x1b[{size.rows};{size.cols}HX")
    for app in (large, small):
        rows = app.wait_text(recorder.id, "X").split("\n")
        assert (len(rows), len(rows[-1])) == (size.rows, size.cols)
    expect(small.page.get_by_role("button", name=f"{size.cols}×{size.rows}")).to_be_visible()
    assert recorder.resizes() == [str(size)]

    small.type("a")
    less = tidy_moorage.until(recorder.id, lambda now: now.size.cols < 60).size
    # The small view owns the size now, so reloading the large one does not take it back.
    large.reload().open(recorder.id)
    small.type("b")
    recorder.received(b"ab")
    assert recorder.resizes() == [str(size), str(less)]


def test_selecting_in_a_view_leaves_the_size_alone(tidy_moorage, open_app):
    recorder = tidy_moorage.recorder("select these words", size=Size(60, 10))
    app = open_app(tidy_moorage)
    app.open(recorder.id)
    app.wait_text(recorder.id, "words")
    views.drag(app, recorder.id, 1, 8, 12)
    recorder.print(" and more")
    app.wait_text(recorder.id, "and more")
    assert views.copied(app) == "these"
    assert recorder.resizes() == []
    views.take_size(app, recorder.id)


def test_a_font_that_comes_after_the_screen_gives_the_right_size_at_once(tidy_moorage, open_app):
    recorder, fonts = tidy_moorage.recorder("shown", size=SMALL), []
    app = open_app(tidy_moorage)
    app.page.route("**/jetbrains-mono*", lambda request: fonts.append(request))
    app.page.reload(wait_until="domcontentloaded")
    app.wait_text(recorder.id, "shown")
    assert fonts
    for request in fonts:
        request.continue_()
    app.page.evaluate("document.fonts.ready.then(() => {})")
    size = views.take_size(app, recorder.id)
    app.type("a")
    recorder.received(b"a")
    assert recorder.resizes() == [str(size)]


def test_a_hidden_view_never_resizes(tidy_moorage, open_app):
    moorage = tidy_moorage
    other, recorder = moorage.shell(), moorage.recorder(size=Size(200, 50))
    app = open_app(moorage)
    app.open(recorder.id)
    app.open(other)
    app.type("true\n")
    app.page.set_viewport_size({"width": 900, "height": 500})
    app.reload().open(other)
    recorder.print("\x1b[1;190HX")
    app.open(recorder.id)
    assert app.wait_text(recorder.id, "X") == " " * 189 + "X"
    assert recorder.resizes() == []


@pytest.mark.parametrize("tens", [47, 470])
def test_a_view_without_its_history_reflows_as_the_host_does(tidy_moorage, open_app, tens):
    # The screen starts in the middle of a wrapped line, whose head the view was never sent.
    recorder = tidy_moorage.recorder(numbered(50) + "0123456789" * tens, size=Size(40, 10))
    tidy_moorage.wait_text(recorder.id, "89$")
    app = open_app(tidy_moorage)
    app.open(recorder.id)
    tidy_moorage.call(Resize(recorder.id, Size(67, 30)))
    recorder.print(" end")
    assert app.wait_text(recorder.id, "end") == tidy_moorage.read(recorder.id).rstrip()


def test_nothing_that_the_user_rearranges_resets_a_mounted_view(tidy_moorage, open_app):
    moorage = tidy_moorage
    terminal, other = moorage.shell(name="kept"), moorage.shell(name="other")
    app = open_app(moorage, before=views.spy)
    app.open(terminal)
    app.type("echo before\n")
    views.mark_xterm(app, terminal)

    def still_the_same(step):
        app.open(terminal)
        app.type(f"echo {step}\n")
        app.wait_text(terminal, f"^{step}$")
        assert views.has_marked_xterm(app, terminal), step

    app.page.get_by_role("tab", name="other").click()
    app.focused(other)
    still_the_same("tabs")
    moorage.call(UpdateTerminal(terminal, name="renamed", intent="x", muted=True))
    app.page.emulate_media(color_scheme="dark")
    still_the_same("metadata")
    split(moorage, other, terminal)
    app.pane(other).click()
    still_the_same("split")
    app.leader("z")
    expect(app.pane(other)).to_have_count(0)
    still_the_same("zoom")
    app.leader("!")
    still_the_same("moved")
    app.page.evaluate("location.hash = 'page=diagnostics'")
    expect(app.pane(terminal)).to_have_count(0)
    still_the_same("page")
    app.page.evaluate("sockets.at(-1).close()")
    moorage.send(terminal, "echo missed\r")
    app.until("() => sockets.length > 1")
    app.online().wait_text(terminal, "^missed$")
    still_the_same("reconnected")
    assert app.screen(terminal) == moorage.read(terminal).rstrip()
    wait_watched(moorage, terminal, other)


# Each write ends inside an update, so at no frame is the terminal outside one.
RELAY = r"""
import itertools, os, time
for n in itertools.count():
    os.write(1, b"\x1b[2;1H%d\x1b[?2026l\x1b[?2026h\x1b[1;1H%d" % (n, n + 1))
    time.sleep(0.005)
"""


def test_synchronized_updates_never_tear_and_never_freeze(tidy_moorage, open_app):
    relay, stuck = tidy_moorage.python(RELAY), tidy_moorage.recorder()
    app = open_app(tidy_moorage)
    app.open(relay)
    frames = app.until(
        """() => {
            const [a, b] = [...document.querySelectorAll(".xterm-rows > *")]
                .map((row) => row.textContent.trim());
            if (b) (window.seen ??= new Map()).set(a, b);
            return window.seen?.size >= 10 && [...seen];
        }"""
    )
    assert all(top == bottom for top, bottom in frames), frames
    app.open(stuck.id)
    stuck.print("\x1b[?2026hnever ended")
    app.wait_text(stuck.id, "never ended")
