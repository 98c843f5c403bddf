"""Real agents' recordings, replayed on a clock of our own, give the states that are marked."""

from itertools import pairwise

import pytest

from moorage import screen
from moorage.agents import profiles
from moorage.agents.state_machine import AgentStateMachine, Alert, StateChange, TrackedState
from moorage.protocol.agents import AgentSettings
from moorage.protocol.keyboard import plain_keys
from tests.screen.judge import new_screen
from tests.support import recordings


class Replay:
    def __init__(self, profile, size):
        self.profile, self.size = profile, size
        self.raised = []
        self.machine = None

    def run_until(self, now):
        while self.machine and (due := self.machine.next_deadline()) <= now:
            due += 0.002
            if self.profile.works_without_paste:
                self.machine.hidden_work = "" if self.screen.bracketed_paste else "no pastes"
            self.machine.advance(
                due, self.screen.text() if self.machine.wants_screen(due) else None
            )
            self.raised += self.machine.take_events()

    def take(self, now, kind, data):
        self.run_until(now)
        if self.machine is None and kind == "o":
            self.screen = new_screen(*self.size)
            self.machine = AgentStateMachine(self.profile, AgentSettings(), TrackedState(), now)
        if (machine := self.machine) is None:
            return
        if kind == "i":
            machine.on_input(plain_keys(data.encode()), now)
        elif kind == "o":
            machine.on_output(now)
            for effect in self.screen.feed(data):
                match effect:
                    case screen.StatusReport(fields):
                        machine.on_status(fields, now)
                    case screen.Title(title):
                        machine.on_title(title, now)
                    case screen.Bell():
                        machine.on_alert(Alert("bell"), now)
                    case screen.Notification(title, body):
                        machine.on_alert(Alert("notification", title, body), now)
        elif data == "exited":
            machine.on_exit(now)
            self.machine = None
        self.raised += machine.take_events()


@pytest.mark.parametrize("path", recordings.find("agents/*.cast"), ids=recordings.label)
def test_states_and_notices(path):
    size, events = recordings.read(path)
    profile = profiles.in_force({})[path.stem.partition("-")[0]]
    replay = Replay(profile, size)
    for event in events:
        replay.take(*event)

    marks = [(at, state) for at, kind, state in events if kind == "m"]
    changes = [(t.since, t.state) for t in replay.raised if isinstance(t, StateChange)]
    assert [state for _, state in changes] == [s.replace("error", "idle") for _, s in marks]
    assert [
        (at, s) for (at, s), (mark, _) in zip(changes, marks, strict=True) if abs(at - mark) > 1
    ] == []

    keys = [at for at, kind, text in events if kind == "i" and text in ("\x1b", "\x1b[27u")]
    wanted = []
    for (_, before), (at, state) in pairwise(marks):
        by_the_user = before == "waiting" or any(abs(at - key) < 1 for key in keys)
        if state == "waiting":
            wanted.append("question")
        elif state == "error":
            wanted.append("error")
        elif state == "idle" and before == "working" and not by_the_user:
            wanted.append("done")
    alerts = [each for each in replay.raised if isinstance(each, Alert)]
    assert [alert.kind for alert in alerts] == wanted
    assert all(alert.text for alert in alerts if alert.kind == "question")
