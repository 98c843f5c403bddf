"""The keeper's state, and the requests that it serves.

A request is `{"op": NAME, ...}`. One with a `tag` is answered with that tag, and with `error` if it
failed. The keeper also sends the attached host `held`, `program`, `exit` and `ping` messages of its
own accord.
"""

import logging
import signal
import socket
from dataclasses import dataclass

from moorage import __version__
from moorage.home import Home
from moorage.keeper import KEEPER_PROTOCOL, MAX_MISSED_PINGS, PING_SECONDS
from moorage.keeper.loop import EventLoop
from moorage.keeper.spawn import spawn
from moorage.keeper.supervisor import SupervisedProcess
from moorage.keeper.wire import Message, Wire

# A host that has not attached yet is still starting, and gets longer.
MAX_MISSED_PINGS_AT_START = 20

log = logging.getLogger(__name__)


@dataclass
class Program:
    """A terminal's program: the terminal's id, the pid, the PTY master and the exit status."""

    id: str
    pid: int
    fd: int
    exited: bool = False
    code: int | None = None


class Keeper:
    def __init__(self, home: Home) -> None:
        self._loop = EventLoop()
        self._quitting = False
        self._host = SupervisedProcess(self._loop, home, "host", lambda: not self._quitting)
        self._hub = SupervisedProcess(
            self._loop, home, "hub", lambda: not self._quitting and home.hub_wanted.exists()
        )
        self._programs: dict[str, Program] = {}
        # Other descriptors that must survive a restart of the host, by the host's own keys.
        self._held_descriptors: dict[str, int] = {}
        # The connection to the current host.
        self._attached: Wire | None = None
        # True once the attached host and the keeper have exchanged all their descriptors.
        self._paired = False
        self._missed_pings = self._missed_heartbeats = 0
        # The hub that has sent a heartbeat. Until its first one, a hub is not checked for hangs.
        self._heartbeat_pid: int | None = None
        path = home.socket("keeper")
        path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        path.chmod(0o600)
        self._listener.listen(128)

    def run(self) -> None:
        self._loop.watch(self._listener.fileno(), self._accept)
        self._host.reconcile()
        self._hub.reconcile()
        self._check_for_hangs()
        self._loop.run()

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except OSError:  # Out of descriptors. Pause, or the loop would spin on the listener.
            self._loop.unwatch(self._listener.fileno())
            self._loop.call_later(
                1, lambda: self._loop.watch(self._listener.fileno(), self._accept)
            )
            return
        connection.setblocking(False)
        self._exchange(Wire(connection))

    def _exchange(self, wire: Wire, outgoing: Message | None = None) -> None:
        """Send `outgoing`, or else serve the requests that have arrived. Close on an error."""
        try:
            if outgoing is not None:
                wire.send(outgoing)
            else:
                for request in wire.receive():
                    self._answer(wire, request)
            flushed = wire.flush()
        except OSError:
            # A new connection is not watched yet, and `unwatch` requires that it is.
            self._loop.watch(wire.socket.fileno(), lambda: None)
            self._loop.unwatch(wire.socket.fileno())
            wire.close()
            if wire is self._attached:
                self._attached = None
        else:
            self._loop.watch(
                wire.socket.fileno(), lambda: self._exchange(wire), writing=not flushed
            )

    def _answer(self, wire: Wire, request: Message) -> None:
        try:
            reply = self._serve(wire, request)
        except (OSError, KeyError, TypeError, ValueError) as error:
            reply = {"error": str(error)}
        if "tag" in request:
            wire.send({"tag": request["tag"], **reply})

    def _serve(self, wire: Wire, request: Message) -> Message:
        match request["op"]:
            case "status":
                return self._status()
            case "reconcile":
                self._host.reconcile()
                self._hub.reconcile()
            case "restart":
                for service in (self._hub, self._host):
                    service.python, service.failures = request["python"], 0
                    service.stop()
            case "quit":
                self._quit()
            case "attach":
                self._attach(wire)
            case "pong":
                self._missed_pings, self._paired = 0, True
            case "beat":
                self._heartbeat_pid, self._missed_heartbeats = request["pid"], 0
            case "spawn":
                return self._spawn(request)
            case "adopt":
                self._adopt(request)
            case "release":
                if program := self._programs.pop(request["id"], None):
                    wire.disown(program.fd)
            case "hold" | "drop":
                if request["key"] in self._held_descriptors:
                    wire.disown(self._held_descriptors.pop(request["key"]))
                if request.get("fd") is not None:
                    self._held_descriptors[request["key"]] = request["fd"]
            case unknown:
                raise ValueError(f"the keeper does not know {unknown!r}")
        return {}

    def _status(self) -> Message:
        services = {"host": self._host, "hub": self._hub}
        return {
            "protocol": KEEPER_PROTOCOL,
            "version": __version__,
            "quitting": self._quitting,
            "paired": self._paired and self._attached is not None,
            **{name: {"pid": s.pid, "failures": s.failures} for name, s in services.items()},
        }

    def _attach(self, wire: Wire) -> None:
        """Make `wire` the host's connection, and send the host every descriptor and program."""
        self._attached, self._missed_pings, self._paired = wire, 0, False
        for key, descriptor in self._held_descriptors.items():
            wire.send({"op": "held", "key": key, "fd": descriptor})
        for program in self._programs.values():
            wire.send({"op": "program", **vars(program)})
        wire.send({"op": "ping"})

    def _spawn(self, request: Message) -> Message:
        if request["id"] in self._programs:
            raise ValueError("this terminal already has a program")
        pid, master = spawn(*(request[name] for name in ("argv", "cwd", "env", "cols", "rows")))
        program = self._programs[request["id"]] = Program(request["id"], pid, master)
        self._loop.when_child_ends(pid, lambda code: self._exited(program, code))
        return vars(program)

    def _adopt(self, request: Message) -> None:
        """Take over, from the host, a program that an earlier keeper started."""
        if request["fd"] is None:
            raise OSError("the keeper has no descriptors left")
        program = Program(*(request[name] for name in ("id", "pid", "fd", "exited", "code")))
        self._programs[program.id] = program
        if not program.exited:
            self._loop.when_non_child_ends(program.pid, lambda code: self._exited(program, code))

    def _exited(self, program: Program, code: int | None) -> None:
        program.exited, program.code = True, code
        if self._attached is not None and self._programs.get(program.id) is program:
            self._exchange(self._attached, {"op": "exit", "id": program.id, "code": code})

    def _check_for_hangs(self) -> None:
        self._loop.call_later(PING_SECONDS, self._check_for_hangs)
        self._check_hub_heartbeat()
        self._ping_host()

    def _check_hub_heartbeat(self) -> None:
        if self._heartbeat_pid is None or self._heartbeat_pid != self._hub.pid:
            return
        self._missed_heartbeats += 1
        if self._missed_heartbeats > MAX_MISSED_PINGS:
            log.error("the hub hangs; replacing it")
            self._hub.signal(self._heartbeat_pid, signal.SIGKILL)
            self._heartbeat_pid = None

    def _ping_host(self) -> None:
        if self._host.pid is None:
            self._missed_pings = 0
            return
        self._missed_pings += 1
        if self._missed_pings > (MAX_MISSED_PINGS if self._attached else MAX_MISSED_PINGS_AT_START):
            log.error("the host hangs; replacing it")
            self._missed_pings = 0
            self._host.signal(self._host.pid, signal.SIGKILL)
        elif self._attached is not None:
            self._exchange(self._attached, {"op": "ping"})

    def _quit(self) -> None:
        """Stop the host and the hub, and end the loop once both have exited."""
        if not self._quitting:
            self._quitting = True
            self._hub.reconcile()
            self._host.reconcile()
        if self._host.pid is None and self._hub.pid is None:
            self._loop.running = False
        else:
            self._loop.call_later(0.02, self._quit)
