"""The other machines that the settings name: adding, connecting, removing and leaving them."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterator

import msgspec

from moorage.hub.core import Hub
from moorage.hub.hosts import Manner
from moorage.hub.remote import trust
from moorage.hub.remote.machine import Machine
from moorage.hub.remote.questions import Questions
from moorage.protocol import remote as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import HostSettings, SshQuestion, Step
from moorage.rpc.channel import Channel

# For a host that is still making its first connection. One that is unreachable fails at once.
PATIENCE_SECONDS = 15.0
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.3, 15.0


def install(hub: Hub) -> None:
    machines = _Machines(hub)
    hub.installed.connect(machines.follow_settings)
    hub.settings.changed.connect(machines.follow_settings)
    hub.router.add(calls.AddHost, machines.add)
    hub.router.add(calls.ConnectHost, machines.connect)
    hub.router.add(calls.RemoveHost, machines.remove)
    hub.router.add(calls.LeaveHosts, machines.leave)


class _Machines:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._questions = Questions(hub)
        self._machines: dict[str, Machine] = {}
        # Being added, and not in the settings yet.
        self._trials: dict[str, Machine] = {}
        self._identity = hub.collections.private("identity", str)

    def follow_settings(self) -> None:
        wanted = self._hub.settings.current.tables(HostSettings)
        for name, machine in list(self._machines.items()):
            if wanted.get(name) != machine.host:
                self._machines.pop(name).disconnect()
                self._hub.hosts.remove(name)
                if name not in wanted:
                    self._hub.terminals.forget_host(name)
        for name in wanted.keys() - self._machines.keys():
            try:
                wanted[name].check(name)
            except MoorageError as error:
                self._hub.warnings.set(f"host {name}", f"[hosts] in the settings: {error.message}")
                continue
            self._hub.warnings.set(f"host {name}", None)
            trial = self._trials.get(name)
            self._attach(
                trial if trial and trial.host == wanted[name] else self._new(name, wanted[name])
            )

    async def add(self, call: calls.AddHost, channel: Channel) -> None:
        name = call.name
        call.settings.check(name)
        if name in self._machines or name in self._trials:
            raise MoorageError("conflict", f"a host is named {name} already; pick another name")
        machine = self._trials[name] = self._new(name, call.settings)
        try:
            with self._telling(machine, channel):
                await machine.link()
                self._hub.settings.set(("hosts", name), msgspec.to_builtins(call.settings))
                await self._hub.hosts.link(name).retry()
        finally:
            del self._trials[name]
            if self._machines.get(name) is not machine:
                machine.disconnect()

    async def connect(self, call: calls.ConnectHost, channel: Channel) -> None:
        machine = self._named(call.name)
        machine.release()
        with self._telling(machine, channel):
            await machine.link()
            await self._hub.hosts.link(call.name).retry()

    async def remove(self, call: calls.RemoveHost, _: Channel) -> int:
        machine, terminals = self._named(call.name), self._hub.terminals
        if call.close:
            await self._hub.hosts.link(call.name).ready()
            closed = terminals.closed.reopenable(call.name)
            await asyncio.gather(
                *(terminals.close(half.id, purge=True) for half in terminals.within(call.name)),
                *(terminals.closed.purge(each.authored.id) for each in closed),
            )
            await machine.quit()
        running = self._running_on(call.name)
        self._hub.settings.set(("hosts", call.name), None)
        return running

    async def leave(self, call: calls.LeaveHosts, _: Channel) -> list[str]:
        lines = await asyncio.gather(*(self._leave(m, call.stop) for m in self._machines.values()))
        return [line for line in lines if line]

    async def _leave(self, machine: Machine, stop: bool) -> str | None:
        name = machine.name
        with contextlib.suppress(MoorageError):
            await self._hub.terminals.wind_down(name, durable_too=stop)
            if stop:
                await machine.quit()
        if not (running := self._running_on(name)):
            return None
        count = f"{running} program{'s' * (running != 1)}"
        if not self._hub.hosts.link(name).connected:
            return f"{name} is unreachable, so {count} may still run there"
        return f"{count} left running on {name}; `moorage stop --all --remote` ends them"

    def _running_on(self, name: str) -> int:
        terminals = self._hub.terminals
        halves = (terminals.observed.get(half.id) for half in terminals.within(name))
        return sum(1 for seen in halves if seen and seen.running)

    def _named(self, name: str) -> Machine:
        if name not in self._machines:
            raise MoorageError(
                "not_found",
                f"no other machine is named {name[:80]!r}; `moorage host ls` lists them",
            )
        return self._machines[name]

    def _new(self, name: str, host: HostSettings) -> Machine:
        if "hub" not in self._identity:
            self._identity.put("hub", uuid.uuid4().hex)
        return Machine(self._hub, name, host, self._identity["hub"], self._questions)

    def _attach(self, machine: Machine) -> None:
        manner = Manner(
            patience=PATIENCE_SECONDS,
            grace=0,
            first_retry=FIRST_RETRY_SECONDS,
            last_retry=LAST_RETRY_SECONDS,
            settings=lambda values: trust.settings_for(machine.host, values),
            updates=trust.bounded,
        )
        link = self._hub.hosts.add(machine.name, machine.dial, manner)
        machine.stepped.connect(lambda text: link.report(state="connecting", detail=text))
        self._machines[machine.name] = machine

    @contextlib.contextmanager
    def _telling(self, machine: Machine, channel: Channel) -> Iterator[None]:
        def asked(_key: str, _old: SshQuestion | None, new: SshQuestion | None) -> None:
            if new is not None and new.location == machine.name:
                channel.emit(Step(question=new))

        channel.emit(Step(text=f"Connecting to {machine.name}"))
        for key in machine.questions():
            channel.emit(Step(question=self._questions.open[key]))
        with (
            machine.stepped.connected(lambda text: channel.emit(Step(text=text))),
            self._questions.open.changed.connected(asked),
        ):
            yield
