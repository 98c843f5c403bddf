"""The host's connection to the keeper.

Both processes hold every PTY master and every shared-memory descriptor. If either dies, the
other starts a new one and hands the descriptors back.
"""

import asyncio
import itertools
import logging
import os
import socket
import subprocess

from moorage.home import Home
from moorage.home.daemons import start_daemon
from moorage.home.locks import role_holder
from moorage.keeper.server import Program
from moorage.keeper.wire import Message, Wire
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.rpc.signal import Signal

# Wait before restarting a lost keeper: at a shutdown, the host's own SIGTERM is about to arrive.
RESTART_DELAY_SECONDS = 0.05
RETRY_SECONDS = 0.02

log = logging.getLogger(__name__)


class KeeperLink:
    def __init__(self, home: Home) -> None:
        # By terminal id.
        self.programs: dict[str, Program] = {}
        # Shared-memory descriptors, by key.
        self.held: dict[str, int] = {}
        self.attached = asyncio.Event()
        self.exited: Signal[[Program]] = Signal()
        self.restart_keeper = True
        self._home = home
        self._loop = asyncio.get_running_loop()
        self._wire: Wire | None = None
        self._lost = asyncio.Event()
        self._tags = itertools.count(1)
        self._replies: dict[int, asyncio.Future[Message]] = {}
        # True while the descriptors that the keeper sends are those of an earlier host.
        self._first_attach = True

    async def run(self) -> None:
        """Stay attached, starting a new keeper whenever there is none."""
        started: subprocess.Popen[bytes] | None = None
        while True:
            connection = socket.socket(socket.AF_UNIX)
            connection.setblocking(False)
            if connection.connect_ex(str(self._home.socket("keeper"))) == 0:
                await self._stay_attached(Wire(connection))
                await asyncio.sleep(RESTART_DELAY_SECONDS)
                continue
            connection.close()
            starting = started is not None and started.poll() is None
            if self.restart_keeper and not starting and role_holder(self._home, "keeper") is None:
                if not self._home.run.exists():
                    raise SystemExit("the home folder was deleted")
                started = start_daemon(self._home, "keeper")
            await asyncio.sleep(RETRY_SECONDS)

    async def spawn(
        self, terminal: str, argv: list[str], cwd: str, env: dict[str, str], size: Size
    ) -> Program:
        await self.attached.wait()
        request = {"op": "spawn", "id": terminal, "argv": argv, "cwd": cwd, "env": env}
        await self._request(request | {"cols": size.cols, "rows": size.rows})
        if terminal not in self.programs:
            self._send({"op": "release", "id": terminal})
            raise MoorageError("limit", "the host has no descriptors left; close some terminals")
        return self.programs[terminal]

    def release(self, terminal: str) -> None:
        """Close the master on both sides, which hangs up whatever still has the tty open."""
        if program := self.programs.pop(terminal, None):
            self._send({"op": "release", "id": terminal})
            self._close(program.fd)

    def hold(self, key: str, descriptor: int) -> None:
        """Take over a descriptor, and keep it open for as long as either process lives."""
        if key in self.held:
            self._close(self.held[key])
        self.held[key] = descriptor
        self._send({"op": "hold", "key": key, "fd": descriptor})

    def drop(self, key: str) -> None:
        if key in self.held:
            self._close(self.held.pop(key))
            self._send({"op": "drop", "key": key})

    async def flush_requests(self) -> None:
        """Return once the keeper has processed everything sent so far."""
        if self._wire is not None:
            await self._request({"op": "status"})

    def _close(self, descriptor: int) -> None:
        (self._wire.disown if self._wire else os.close)(descriptor)

    async def _stay_attached(self, wire: Wire) -> None:
        self._wire = wire
        self._lost.clear()
        self._loop.add_reader(wire.socket.fileno(), self._read, wire)
        for key, descriptor in self.held.items():
            self._send({"op": "hold", "key": key, "fd": descriptor})
        for program in self.programs.values():
            self._send({"op": "adopt", **vars(program)})
        try:
            await self._request({"op": "attach"})
        except MoorageError:
            return
        self._first_attach = False
        self.attached.set()
        await self._lost.wait()

    async def _request(self, request: Message) -> Message:
        tag = next(self._tags)
        reply: asyncio.Future[Message] = self._loop.create_future()
        self._replies[tag] = reply
        self._send(request | {"tag": tag})
        try:
            answer = await reply
        finally:
            del self._replies[tag]
        if "error" in answer:
            raise MoorageError("failed", answer["error"])
        return answer

    def _send(self, message: Message) -> None:
        if (wire := self._wire) is None:
            self._fail_requests()
            return  # The next keeper is told everything when we attach.
        try:
            wire.send(message)
        except OSError:
            log.exception("cannot send to the keeper")
            self._fail_requests()
        self._flush(wire)

    def _flush(self, wire: Wire) -> None:
        try:
            if wire.flush():
                self._loop.remove_writer(wire.socket.fileno())
            else:
                self._loop.add_writer(wire.socket.fileno(), self._flush, wire)
        except OSError:
            self._disconnect(wire)

    def _read(self, wire: Wire) -> None:
        try:
            messages = wire.receive()
        except OSError:
            self._disconnect(wire)
            return
        for message in messages:
            self._handle(message)

    def _handle(self, message: Message) -> None:
        op, descriptor = message.get("op"), message.get("fd")
        if descriptor is not None:
            if op is not None and not self._first_attach:
                os.close(descriptor)  # A new keeper echoes the descriptors that we gave it.
            elif op == "held":
                self.held[message["key"]] = descriptor
            else:
                fields = (message[name] for name in ("id", "pid", "fd", "exited", "code"))
                self.programs[message["id"]] = Program(*fields)
        if op == "ping":
            self._send({"op": "pong"})
        elif op == "exit" or (op == "program" and message["exited"]):
            if program := self.programs.get(message["id"]):
                program.exited, program.code = True, message["code"]
                self.exited.emit(program)
        elif (reply := self._replies.get(message.get("tag", 0))) and not reply.done():
            reply.set_result(message)

    def _disconnect(self, wire: Wire) -> None:
        self._loop.remove_reader(wire.socket.fileno())
        self._loop.remove_writer(wire.socket.fileno())
        wire.close()
        self._wire = None
        self.attached.clear()
        self._fail_requests()
        self._lost.set()

    def _fail_requests(self) -> None:
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result({"error": "the keeper is being replaced; try again"})
