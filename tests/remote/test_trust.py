"""The hub takes in only so much from another machine, and only about its own terminals."""

from moorage.hub.remote import trust
from moorage.protocol.frames import Kind
from moorage.protocol.hosts import HostedTerminal, HostUpdate, Launch, Spawn
from moorage.protocol.records import MAX_HOSTED, Observed, Size
from moorage.protocol.remote import HostSettings
from tests.support.view import Peer


def hosted(name, **fields):
    return HostedTerminal(Observed(id=name, **fields), "durable", None)


def test_an_update_is_bounded():
    terminals = [hosted("big", title="x" * 10**6), hosted("y" * 10**6)]
    terminals += [hosted(str(n)) for n in range(2 * MAX_HOSTED)]
    update = HostUpdate(epoch="e" * 10**6, terminals=terminals, warnings=("w" * 10**5,) * 1000)
    taken = trust.bounded(update)
    assert len(taken.terminals) == MAX_HOSTED
    ordinary = HostUpdate(epoch="e", terminals=terminals[-MAX_HOSTED:])
    assert trust.size_of(taken) - trust.size_of(ordinary) < 50_000


def test_secrets_and_other_machines_stay_with_the_hub():
    settings = {"terminal": {"shell": "/near"}, "commands": {}, "hosts": {}, "web": {}}
    assert trust.settings_for(HostSettings(shell="/far"), settings) == {
        "terminal": {"shell": "/far"}
    }


def test_a_host_cannot_speak_for_the_terminal_of_another(machine):
    moorage, local = machine.moorage, machine.moorage.shell()
    before = moorage.show(local)
    impostor = Launch(argv=("sh", "-c", r"printf '\033]2;impostor\007'; exit 9"))
    with Peer(machine.far, "host") as host:
        host.send(Kind.CALL, 2, Spawn(local, impostor, Size(80, 24), "durable"))
        assert host.receive().kind == Kind.RESULT
    moorage.wait_exit(moorage.new("sleep", "0.2", location="far"))
    after = moorage.show(local)
    assert (after.location, after.pid, after.running) == ("local", before.pid, True)
    assert not moorage.facts(local, "exit")
    assert after.title != "impostor"
