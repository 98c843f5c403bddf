"""Hidden views going down the ladder, and coming back."""

import json

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from moorage.protocol.views import Costs
from tests.support import views
from tests.support.views import numbered, park_at_once, set_ladder, wait_watched


def diagnosis(app, terminal):
    """The terminal's row on the diagnostics page, which hides every pane."""
    app.page.evaluate("location.hash = 'page=diagnostics'")
    return app.page.locator(f'[data-diagnosed="{terminal}"]')


def test_of_fifty_terminals_only_the_visible_and_warm_have_views(tidy_moorage, open_app):
    moorage = tidy_moorage
    park_at_once(moorage, warm_tabs=3)
    editor, monitor = moorage.shell(), moorage.new("htop", "-d", "5")
    ringer = moorage.recorder()
    rest = [moorage.new("cat") for _ in range(47)]
    app = open_app(moorage)
    app.open(editor)
    app.type("echo underneath; vim -u NONE -N -n\n")
    app.wait_text(editor, "^~$")
    app.type("ifirst")
    app.wait_text(editor, "^first$")
    for terminal in (monitor, ringer.id, *rest):
        app.open(terminal)
    wait_watched(moorage, *rest[-4:])

    before = moorage.call(Costs())
    moorage.send(editor, " unseen")
    moorage.send(monitor, "t")
    ringer.print("\a\x1b]2;news\a")
    moorage.wait_text(editor, "first unseen")
    app.page.get_by_role("tree").evaluate("(tree) => tree.scrollTo(0, 0)")
    row = app.page.locator(f'[data-terminal-id="{ringer.id}"]')
    expect(row).to_contain_text("news")
    expect(row).to_have_attribute("data-unread", "true")
    after = moorage.call(Costs())
    for terminal in (editor, monitor, ringer.id):
        assert after[terminal].bytes_sent == before[terminal].bytes_sent

    # No waiting between the click and the keys.
    app.page.locator(f'[data-terminal-id="{monitor}"]').click()
    app.type("/")
    app.wait_text(monitor, "Search:")
    app.page.locator(f'[data-terminal-id="{editor}"]').click()
    app.type("!")
    app.wait_text(editor, "^first unseen!$")
    app.press("Escape")
    app.type(":q!\n")
    app.wait_text(editor, r"^underneath\n\$$")


SCRIPT = "\a\x1b]2;title\a\x1b]9;ping\a\x1b]777;notify;head;body\a\x1b]9;4;1;50\a"
SCRIPT += "https://git.example/a/b/pull/7 \x1b]7501;state=working:app=some\a"


def test_the_facts_are_the_same_on_every_rung(tidy_moorage, open_app):
    moorage = tidy_moorage
    park_at_once(moorage, warm_tabs=1)
    set_ladder(moorage, background_after_seconds=0.001)
    parked, background, visible, unparked = (moorage.recorder() for _ in range(4))
    app = open_app(moorage)

    def facts_of(recorder):
        recorder.print(SCRIPT)
        moorage.wait_fact(recorder.id, "agent", state="working")
        recorder.print("\x1b]7501;state=done:app=some\a")
        moorage.wait_fact(recorder.id, "attention", reason="done")
        moorage.sleep(recorder.id)
        moorage.wake(recorder.id, "again")
        recorder.print("\x1b]2;woken\a")
        moorage.wait_fact(recorder.id, "title", title="woken")
        app.open(recorder.id)
        return [replace(f, seq=0, terminal="", at=0) for f in moorage.facts(recorder.id)]

    app.open(visible.id)
    expected = facts_of(visible)
    assert {fact.kind for fact in expected} >= {"bell", "notification", "progress", "link"}
    app.open(parked.id)
    app.open(background.id)
    expect(diagnosis(app, parked.id)).to_contain_text("parked it is not among the last 1 tabs")
    expect(diagnosis(app, background.id)).to_contain_text("background it is in the warm set")
    app.check_accessibility()
    assert facts_of(background) == facts_of(parked) == expected

    set_ladder(moorage, parking=False, warm_tabs=0)
    app.open(unparked.id)
    expect(diagnosis(app, unparked.id)).to_contain_text("background parking is off")
    assert facts_of(unparked) == expected


def test_a_trim_loses_no_history_and_waits_for_the_reader(tidy_moorage, open_app):
    moorage = tidy_moorage
    set_ladder(moorage, background_after_seconds=0.001)
    recorder = moorage.recorder()
    app = open_app(moorage)
    app.open(recorder.id)
    app.type("x")  # The pane gives the terminal its size now, and not halfway through.
    recorder.received(b"x")
    recorder.print(numbered(2000) + "\x1b[2;40r\x1b[40Hend")
    app.wait_text(recorder.id, "end")
    views.mark_xterm(app, recorder.id)
    app.press("Shift+PageUp")
    reading = app.wait_text(recorder.id, "^line 1930$")
    row = diagnosis(app, recorder.id)
    expect(row).to_contain_text("scrolled up or has a selection2,001")
    app.open(recorder.id)
    assert app.screen(recorder.id) == reading

    app.leader("End")
    expect(diagnosis(app, recorder.id)).to_contain_text("last left540")
    # The margins still hold, and the limit is the configured one again.
    recorder.print("\r\nin margins\x1b[r\x1b[40H")
    app.open(recorder.id)
    assert app.wait_text(recorder.id, "in margins") == moorage.read(recorder.id).rstrip()
    recorder.print("\r\n" + numbered(1000, 5001))
    app.wait_text(recorder.id, "line 6000")
    app.press("Shift+PageUp")
    assert views.has_marked_xterm(app, recorder.id)
    expect(diagnosis(app, recorder.id)).to_contain_text("1,541")
    app.open(recorder.id)
    app.leader("Home")
    app.wait_text(recorder.id, "^line 1$")


def test_a_hidden_view_that_outruns_its_budget_parks(tidy_moorage, open_app):
    moorage = tidy_moorage
    set_ladder(moorage, hidden_budget_bytes=20_000)
    recorder, other = moorage.recorder(), moorage.shell()
    app = open_app(moorage)
    app.open(recorder.id)
    app.open(other)
    wait_watched(moorage, recorder.id, other)
    recorder.print(numbered(5000))
    wait_watched(moorage, other)
    app.open(recorder.id)
    app.wait_text(recorder.id, "line 5000")


def test_a_parked_terminal_sleeps_wakes_and_closes_cleanly(tidy_moorage, open_app):
    moorage = tidy_moorage
    park_at_once(moorage)
    other = moorage.shell()
    modes = "\x1b[?1049h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[>1u"
    recorder = moorage.recorder(f"history\r\n{modes}frozen")
    app = open_app(moorage)
    pane = app.open(recorder.id)
    expect(pane.get_by_label("The program has the mouse")).to_be_visible()
    app.open(other)
    wait_watched(moorage, other)
    moorage.sleep(recorder.id)
    app.open(recorder.id)
    app.wait_text(recorder.id, "frozen")
    app.type("x")
    expect(pane.locator(".terminal-status")).to_contain_text("Input not sent")

    moorage.wake(recorder.id, "shell")
    app.wait_text(recorder.id, r"^\$$")
    app.type("stty raw -echo; printf 'in %s' raw; head -c 1 | od -An -tx1; stty sane\n")
    app.wait_text(recorder.id, "in raw")
    views.drag(app, recorder.id, 1, 1, 5)
    app.press("Control+c")
    app.wait_text(recorder.id, "in raw 03")

    app.open(other)
    wait_watched(moorage, other)
    moorage.close(recorder.id)
    expect(diagnosis(app, other)).to_be_visible()
    expect(app.page.locator("[data-diagnosed]")).to_have_count(1)


CYCLE = """async ([ids, count]) => {
    for (let i = 0; i < count; i++) {
        location.hash = `terminal=${ids[i % 2]}`;
        const ready = `[data-terminal="${ids[i % 2]}"][aria-busy=false] textarea:focus`;
        while (!document.querySelector(ready)) await new Promise((go) => setTimeout(go, 1));
        if (document.querySelector("[data-seen]")) throw new Error("it was not parked");
        document.querySelector(".xterm").dataset.seen = 1;
        await new Promise((go) => setTimeout(go, 1));
    }
}"""


def object_bytes(chromium):
    """The heap's objects, without the compiled code, which grows as V8 warms up."""
    chunks = []

    def keep(event):
        chunks.append(event["chunk"])

    chromium.on("HeapProfiler.addHeapSnapshotChunk", keep)
    chromium.send("HeapProfiler.takeHeapSnapshot")
    chromium.remove_listener("HeapProfiler.addHeapSnapshotChunk", keep)
    heap = json.loads("".join(chunks))
    fields, kinds = (heap["snapshot"]["meta"][key] for key in ("node_fields", "node_types"))
    columns = (heap["nodes"][fields.index(name) :: len(fields)] for name in ("type", "self_size"))
    ours = {"object", "closure", "array", "string", "regexp"}
    return sum(size for kind, size in zip(*columns, strict=True) if kinds[0][kind] in ours)


@pytest.mark.timeout(600)
def test_the_page_is_level_after_500_cycles_of_park_and_reveal(tidy_moorage, open_app):
    moorage = tidy_moorage
    park_at_once(moorage)
    ids = [moorage.recorder(numbered(50)).id for _ in range(2)]
    app = open_app(moorage, before=views.spy, viewport={"width": 720, "height": 400})
    chromium = app.page.context.new_cdp_session(app.page)

    def after(cycles):
        for terminal in ids * (cycles // 100 + 1):
            moorage.sleep(terminal)
            app.open(terminal)
            moorage.wake(terminal, "again")
        app.page.evaluate(CYCLE, [ids, cycles])
        wait_watched(moorage, ids[1])
        for _ in range(2):
            app.page.evaluate("new Promise(requestAnimationFrame)")
            chromium.send("HeapProfiler.collectGarbage")
        counters = chromium.send("Memory.getDOMCounters")
        memory = (
            object_bytes(chromium) + chromium.send("Runtime.getHeapUsage")["backingStorageSize"]
        )
        return memory, counters["nodes"], counters["jsEventListeners"]

    memory, nodes, listeners = after(50)
    later = after(450)
    print(memory, nodes, listeners, later)
    # One view is some 200 nodes, 60 listeners and 500 kB.
    assert later[0] < memory + 300_000
    assert later[1] < nodes + 100
    assert later[2] < listeners + 20


def test_webgl_keeps_to_its_budget_and_a_lost_context_leaves_no_blank(tidy_moorage, open_app):
    moorage = tidy_moorage
    park_at_once(moorage)
    set_ladder(moorage, webgl="on", webgl_contexts=2)
    ids = [moorage.recorder(f"\x1b[31mpane\x1b[m {n}").id for n in range(4)]
    elsewhere = moorage.shell()
    views.split(moorage, *ids)
    app = open_app(moorage, before=views.spy, viewport={"width": 800, "height": 400})
    for terminal in ids:
        app.open(terminal).locator("canvas").first.wait_for(state="attached")
        assert app.page.evaluate("liveContexts().length") <= 2
    for n in (0, 1):
        app.wait_text(ids[n], f"pane {n}")
    assert len(views.picture(app.pane(ids[3])).getcolors(1 << 24)) > 10

    app.page.evaluate(
        "liveContexts().forEach((gl) => gl.getExtension('WEBGL_lose_context').loseContext())"
    )
    for n in (2, 3):
        app.wait_text(ids[n], f"pane {n}")
    app.open(elsewhere)
    wait_watched(moorage, elsewhere)
    app.until("() => liveContexts().length === 1")
