"""Input that a stalled link held up is dropped, on each link that it crosses."""

import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from moorage.protocol.agents import Answer
from moorage.protocol.errors import LATE_INPUT, MoorageError
from moorage.protocol.terminals import Send
from moorage.rpc.deadlines import ServerClock
from tests.support.network import Network
from tests.support.views import set_clipboard

LIMIT = 1.0


def outlast_the_limit():
    time.sleep(LIMIT + 0.5)  # The stall's length is what is being tested.


def test_a_slow_greeting_does_not_spoil_the_estimate_of_a_clock():
    clock = ServerClock()
    clock.observe(1010, asked_at=10, answered_at=11)
    clock.observe(1020, asked_at=20, answered_at=65)
    assert clock.offset == 999
    clock.observe(70, asked_at=70, answered_at=71)  # One of the clocks has jumped.
    assert clock.offset == 0


@pytest.fixture
def impatient(machine):
    machine.moorage.set("terminal.late_input_seconds", LIMIT)
    yield machine.moorage
    machine.moorage.set("terminal.late_input_seconds", None)


@pytest.fixture
def page_network(impatient):
    network = Network(urlsplit(impatient.sign_in_url()).port)
    impatient.set("web.origin", f"http://127.0.0.1:{network.port}")
    yield network
    impatient.set("web.origin", None)
    network.close()


def test_late_keys_are_dropped_on_the_way_to_the_hub_and_to_a_host(
    impatient, machine, page_network, open_app
):
    recorder = impatient.recorder("ready", location="far")
    url = urlsplit(impatient.sign_in_url())._replace(netloc=f"127.0.0.1:{page_network.port}")
    clock_a_day_slow = "{ const now = Date.now; Date.now = () => now() - 86_400_000 }"
    app = open_app(
        impatient, url=url.geturl(), before=lambda page: page.add_init_script(clock_a_day_slow)
    ).online()
    notice = app.open(recorder.id).locator(".terminal-status")

    def lose(network, text):
        network.stall()
        set_clipboard(app, "pasted ")
        app.press("Shift+Insert")
        app.type(text)
        outlast_the_limit()
        network.restore()
        expect(notice).to_contain_text("Input not sent: it was held up")
        recorder.print(mark := f" back {time.time()}")
        app.wait_text(recorder.id, mark)

    for network in (page_network, machine.network):
        before = recorder.received()
        lose(network, "reboot\n")
        app.type("ls\n")
        assert recorder.received(len(before) + 3) == before + b"ls\r"

        lose(network, "echo ")
        app.type("rm\n")
        expect(notice).to_contain_text("Part of this line was lost")
        app.type("!\n")
        assert recorder.received(b"!\r") == before + b"ls\rrm!\r"

    page_network.stall()
    app.leader("t")
    outlast_the_limit()
    page_network.restore()
    expect(app.page.get_by_role("log")).to_contain_text("held up in a stalled link")
    assert len(impatient.json("ls")) == 1


def test_a_late_answer_is_refused_and_the_question_stays(impatient, machine, agents):
    terminal = agents.idle(location="far")
    impatient.run("prompt", terminal, "ask Go on?")
    agents.notices(lambda pairs: pairs == [(terminal, "question")])
    machine.network.stall()
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(impatient.call, c) for c in (Answer(terminal, "1"), Send(terminal, "1"))
        ]
        outlast_the_limit()
        machine.network.restore()
    for call in calls:
        with pytest.raises(MoorageError) as refusal:
            call.result()
        assert refusal.value.cause == LATE_INPUT
    assert impatient.json("answer", terminal)["text"] == "Go on?"
