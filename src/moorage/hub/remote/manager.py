"""The remote hosts that the settings name, and the calls that add, connect and remove them."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterator

import msgspec

from moorage.hub.hosts.links import HostLinks, LinkPolicy
from moorage.hub.remote import trust
from moorage.hub.remote.machine import RemoteMachine
from moorage.hub.remote.ssh_questions import SshQuestions
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import remote as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import ConnectStep, HostSettings, SshQuestion
from moorage.rpc.callee import Serve
from moorage.rpc.channel import Channel, decode
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# How long a call waits for a host's first connection. A call to an unreachable host fails at once.
CALL_WAIT_SECONDS = 15.0
MIN_RETRY_SECONDS, MAX_RETRY_SECONDS = 0.3, 15.0


class RemoteHosts:
    def __init__(
        self,
        warnings: Warnings,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        questions: SshQuestions,
        serve: Serve,
        tasks: Tasks,
    ) -> None:
        self._warnings = warnings
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._questions = questions
        self._serve = serve
        self._tasks = tasks
        self._machines: dict[str, RemoteMachine] = {}
        # Machines that are being added. Each enters the settings once it has connected.
        self._being_added: dict[str, RemoteMachine] = {}
        # This hub's id, by which a remote installation knows which hub it belongs to.
        self._identity = collections.private("identity", str)
        # Packing libraries takes tens of megabytes, so it is done for one caller at a time.
        self._packing = asyncio.Lock()
        settings.changed.connect(self.apply_settings)

    def register(self, router: Router) -> None:
        router.add(calls.AddHost, self._serve_add)
        router.add(calls.ConnectHost, self._serve_connect)
        router.add(calls.RemoveHost, self._serve_remove)
        router.add(calls.LeaveHosts, self._serve_leave)
        router.add(calls.FetchMcpLibraries, self._serve_mcp_libraries, scoped=True)

    def apply_settings(self) -> None:
        """Connect to each host in the settings. A host whose settings changed is reconnected."""
        wanted = self._settings.current.tables(HostSettings)
        for name, machine in list(self._machines.items()):
            if wanted.get(name) != machine.host:
                self._machines.pop(name).disconnect()
                self._hosts.remove(name)
                if name not in wanted:
                    self._terminals.forget_host(name)
        for name in wanted.keys() - self._machines.keys():
            try:
                wanted[name].check(name)
            except MoorageError as error:
                self._warnings.set(f"host {name}", f"[hosts] in the settings: {error.message}")
                continue
            self._warnings.set(f"host {name}", None)
            new = self._being_added.get(name)
            self._add_link(
                new if new and new.host == wanted[name] else self._new_machine(name, wanted[name])
            )

    async def _serve_add(self, call: calls.AddHost, channel: Channel) -> None:
        name = call.name
        call.settings.check(name)
        if name in self._machines or name in self._being_added:
            raise MoorageError("conflict", f"a host is named {name} already; pick another name")
        machine = self._being_added[name] = self._new_machine(name, call.settings)
        try:
            with self._streaming_progress(machine, channel):
                await machine.link()
                self._settings.set(("hosts", name), msgspec.to_builtins(call.settings))
                await self._hosts.link(name).retry()
        finally:
            del self._being_added[name]
            if self._machines.get(name) is not machine:
                machine.disconnect()

    async def _serve_connect(self, call: calls.ConnectHost, channel: Channel) -> None:
        machine = self._named(call.name)
        machine.allow_retry()
        with self._streaming_progress(machine, channel):
            await machine.link()
            await self._hosts.link(call.name).retry()

    async def _serve_remove(self, call: calls.RemoveHost, _: Channel) -> int:
        machine, terminals = self._named(call.name), self._terminals
        if call.close:
            await self._hosts.link(call.name).ready()
            closed = terminals.closed.reopenable(call.name)
            await asyncio.gather(
                *(terminals.close(half.id, purge=True) for half in terminals.within(call.name)),
                *(terminals.closed.purge(each.authored.id) for each in closed),
            )
            await machine.quit()
        running = self._count_running(call.name)
        self._settings.set(("hosts", call.name), None)
        return running

    async def _serve_leave(self, call: calls.LeaveHosts, _: Channel) -> list[str]:
        lines = await asyncio.gather(*(self._leave(m, call.stop) for m in self._machines.values()))
        return [line for line in lines if line]

    async def _serve_mcp_libraries(self, call: calls.FetchMcpLibraries, channel: Channel) -> None:
        # Imported late, because it is slow to load and most hubs have no remote host.
        from moorage.hub.remote import install_bundle

        platform = decode(msgspec.json.encode(call.platform), install_bundle.Platform)
        async with self._packing:
            await channel.write(await asyncio.to_thread(install_bundle.mcp_libraries, platform))

    async def _leave(self, machine: RemoteMachine, stop: bool) -> str | None:
        """Prepare one host for the hub's stop. Returns a message if programs are left running."""
        name = machine.name
        with contextlib.suppress(MoorageError):
            await self._terminals.prepare_stop(name, durable_too=stop)
            if stop:
                await machine.quit()
        if not (running := self._count_running(name)):
            return None
        count = f"{running} program{'s' * (running != 1)}"
        if not self._hosts.link(name).connected:
            return f"{name} is unreachable, so {count} may still run there"
        return f"{count} left running on {name}; `moorage stop --all --remote` ends them"

    def _count_running(self, name: str) -> int:
        terminals = self._terminals
        halves = (terminals.observed.get(half.id) for half in terminals.within(name))
        return sum(1 for observed in halves if observed and observed.running)

    def _named(self, name: str) -> RemoteMachine:
        if name not in self._machines:
            raise MoorageError(
                "not_found",
                f"no other machine is named {name[:80]!r}; `moorage host ls` lists them",
            )
        return self._machines[name]

    def _new_machine(self, name: str, host: HostSettings) -> RemoteMachine:
        if "hub" not in self._identity:
            self._identity.put("hub", uuid.uuid4().hex)
        return RemoteMachine(
            name, host, self._identity["hub"], self._questions, self._serve, self._tasks
        )

    def _add_link(self, machine: RemoteMachine) -> None:
        policy = LinkPolicy(
            call_wait=CALL_WAIT_SECONDS,
            grace=0,
            min_retry=MIN_RETRY_SECONDS,
            max_retry=MAX_RETRY_SECONDS,
            filter_settings=lambda values: trust.settings_for(machine.host, values),
            filter_update=trust.bounded,
        )
        link = self._hosts.add(machine.name, machine.dial, policy)
        machine.progress.connect(lambda text: link.update_state(state="connecting", detail=text))
        self._machines[machine.name] = machine

    @contextlib.contextmanager
    def _streaming_progress(self, machine: RemoteMachine, channel: Channel) -> Iterator[None]:
        """Send the caller each step of connecting, and each question that SSH asks."""

        def on_question(_key: str, _old: SshQuestion | None, new: SshQuestion | None) -> None:
            if new is not None and new.location == machine.name:
                channel.emit(ConnectStep(question=new))

        channel.emit(ConnectStep(text=f"Connecting to {machine.name}"))
        for key in machine.open_questions():
            channel.emit(ConnectStep(question=self._questions.open[key]))
        with (
            machine.progress.connected(lambda text: channel.emit(ConnectStep(text=text))),
            self._questions.open.changed.connected(on_question),
        ):
            yield
