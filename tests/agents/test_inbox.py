"""Notices: one for each thing that needs the user, wherever they are."""

import json
from itertools import takewhile

from moorage.protocol.attention import MarkRead, Presence, WatchNotices
from moorage.protocol.calls import Hello
from moorage.protocol.frames import Kind
from moorage.protocol.system import GetStatus
from tests.support.instance import wait_until
from tests.support.view import Peer


def test_each_signal_gives_one_notice_longest_wait_first(agents):
    moorage = agents.instance
    signals = ["\a\a\a", "\x1b]9;nine\a", "\x1b]99;;kitty\x1b\\", "\x1b]777;notify;Title;body\a"]
    for output in signals:
        terminal = moorage.recorder(output).id
        agents.notices(lambda found, terminal=terminal: terminal in dict(found))
    moorage.wait_exit(failed := moorage.new("sh", "-c", "exit 3"))
    agents.notices(lambda found: (failed, "exit") in found)
    moorage.restart()

    told = [(notice["kind"], notice["text"] or notice["title"]) for notice in moorage.json("inbox")]
    notified = [("notification", text) for text in ("nine", "kitty", "body")]
    assert told == [("bell", ""), *notified, ("exit", "Exited with 3")]
    assert len(moorage.run("inbox", "--read").stdout.splitlines()) == 5
    assert moorage.json("inbox") == []


def test_none_for_a_muted_terminal_or_the_pane_that_is_looked_at(agents):
    moorage = agents.instance
    muted, watched, other = (moorage.recorder() for _ in range(3))
    moorage.run("mute", muted.id)
    with Peer(moorage) as page:
        page.send(Kind.CALL, 2, WatchNotices())
        page.send(Kind.ITEM, 2, Presence(looking_at=watched.id, seconds=60))
        page.send(Kind.CALL, 3, Hello(1))
        page.receive()
        for program in (muted, watched, other):
            program.print("\a")
            moorage.wait_fact(program.id, "bell")
        assert other.id.encode() in page.receive().payload
        assert agents.notices() == [(other.id, "bell")]
        page.send(Kind.ITEM, 2, Presence(looking_at=other.id, seconds=60))
        agents.notices(lambda found: not found)


def test_a_page_that_was_away_for_a_moment_is_told_what_nobody_was(agents):
    moorage = agents.instance
    missed, read = (moorage.recorder("\a") for _ in range(2))
    agents.notices(lambda found: len(found) == 2)
    moorage.call(MarkRead(read.id))

    def told():
        with Peer(moorage) as page:
            page.send(Kind.CALL, 2, WatchNotices())
            page.send(Kind.CALL, 3, GetStatus())
            frames = takewhile(lambda frame: frame.channel == 2, iter(page.receive, None))
            return [json.loads(frame.payload)["terminal"] for frame in frames]

    assert [told(), told()] == [[missed.id], []]


def test_the_users_command_runs_when_no_page_is_open_and_gets_text_as_text(agents):
    moorage = agents.instance
    log = moorage.folder / "told"
    moorage.set("attention.command", f'echo "$MOORAGE_NOTICE_NAME: $MOORAGE_NOTICE_TEXT" >>{log}')
    program = moorage.recorder(name="job")
    with Peer(moorage) as page:
        page.send(Kind.CALL, 2, WatchNotices())
        page.send(Kind.CALL, 3, Hello(1))
        page.receive()
        program.print("\x1b]9;to the page\a")
        page.receive()
        page.send(Kind.CANCEL, 2, b"")
        page.send(Kind.CALL, 4, Hello(1))
        page.receive()
    program.print("\x1b]9;$(touch pwned) `id`\a")
    assert wait_until(lambda: log.exists() and log.read_text()) == "job: $(touch pwned) `id`\n"
    moorage.set("attention", None)
