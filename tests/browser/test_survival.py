"""A page through reloads, restarts, kills and floods."""

import os
import signal

from playwright.sync_api import expect

from moorage.protocol.views import Costs
from tests.support import views


def test_the_same_programs_and_screens_outlive_a_reload_a_restart_and_each_kill(moorage, open_app):
    shell, editor = moorage.shell(), moorage.new("vim", "-u", "NONE", "-N", "-n", "notes")
    views.split(moorage, shell, editor)
    app = open_app(moorage)
    app.open(editor)
    app.type("i")
    app.wait_text(editor, "INSERT")
    pids = [moorage.show(terminal).pid for terminal in (shell, editor)]
    disruptions = {"reload": app.reload, "restart": moorage.restart}
    disruptions |= {
        role: lambda role=role: moorage.kill(role) for role in ("hub", "host", "keeper")
    }
    seen = []
    for name, disrupt in disruptions.items():
        disrupt()
        seen.append(name)
        # Once this shows, the page has reconnected.
        moorage.send(editor, f"{name} ")
        moorage.send(shell, f"echo {name}\r")
        app.wait_text(editor, "^" + r" \d+ ".join(seen))
        app.wait_text(shell, f"^{name}\n\\$$")
        app.open(editor)
        app.type(f"{len(seen)} ")
        app.wait_text(editor, f"{name} {len(seen)}")
        for terminal, pid in zip((shell, editor), pids, strict=True):
            assert app.screen(terminal) == moorage.read(terminal).rstrip(), name
            assert moorage.show(terminal).pid == pid


def test_input_is_refused_visibly_while_the_hub_is_away_and_never_replayed(moorage, open_app):
    recorder = moorage.recorder("ready")
    app = open_app(moorage, before=views.spy)
    app.open(recorder.id)
    hub = moorage.pids()["hub"]
    os.kill(hub, signal.SIGSTOP)
    app.page.evaluate("sockets.at(-1).onclose()")
    app.type("rm -rf\n")
    expect(app.pane(recorder.id).get_by_role("status")).to_contain_text("Input not sent")
    assert app.screen(recorder.id) == "ready"
    os.kill(hub, signal.SIGCONT)
    recorder.print(" again")
    app.wait_text(recorder.id, "ready again")
    app.type("ok")
    assert recorder.received(b"ok") == b"ok"


def test_ctrl_c_stops_a_flood_that_a_frozen_page_also_watches(tidy_moorage, open_app):
    moorage = tidy_moorage
    terminal = moorage.shell()
    frozen, app = open_app(moorage), open_app(moorage)
    for page in (frozen, app):
        page.open(terminal)
    chromium = frozen.page.context.new_cdp_session(frozen.page)
    chromium.send("Debugger.enable")
    chromium.send("Debugger.pause")

    app.type("head -c 30000000 /dev/zero | tr '\\0' x; echo; echo all $((1 + 1)) ends\n")
    app.wait_text(terminal, "^all 2 ends$")
    cost = moorage.call(Costs())[terminal]
    assert cost.bytes_sent < cost.bytes_read / 2
    assert len(moorage.read(terminal, tail=5)) < 1000

    app.type("yes\n")
    app.wait_text(terminal, "^y\ny\ny$")
    app.press("Control+c")
    screen = app.wait_text(terminal, r"^\$$")
    assert screen == moorage.read(terminal).rstrip()
    chromium.send("Debugger.disable")
    assert frozen.wait_text(terminal, r"^y\n[^]*^\$$") == screen
