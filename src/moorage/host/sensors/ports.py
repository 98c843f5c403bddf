"""Finds the ports on which a terminal's worktree is serving, for the web preview."""

import asyncio
import contextlib

import psutil

from moorage.host import processes
from moorage.host.file_names import shown_name
from moorage.host.ports.sockets import REACHED_BY_LOOPBACK
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.files import Listener, ListListeners, PortAnswers
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

CONNECT_SECONDS = 2.0
MAX_SESSIONS = 20
MAX_LISTENERS = 12


def register(router: Router, terminals: TerminalRegistry) -> None:
    async def listeners(call: ListListeners, _: Channel) -> list[Listener]:
        own = terminals.require(call.terminal).observed
        # The server usually runs in a terminal beside the agent's.
        beside = [
            other.observed.pid
            for other in terminals.values()
            if own.git and other.observed.git and other.observed.git.worktree == own.git.worktree
        ]
        sessions = [pid for pid in dict.fromkeys((own.pid, *beside)) if pid]
        return await asyncio.to_thread(_listeners, sessions[:MAX_SESSIONS])

    async def answers(call: PortAnswers, _: Channel) -> bool:
        for address in ("127.0.0.1", "::1"):
            with contextlib.suppress(OSError):
                connecting = asyncio.open_connection(address, call.port)
                (await asyncio.wait_for(connecting, CONNECT_SECONDS))[1].close()
                return True
        return False

    router.add(ListListeners, listeners)
    router.add(PortAnswers, answers)


def _listeners(sessions: list[int]) -> list[Listener]:
    programs: dict[int, str] = {}
    for process in {member for session in sessions for member in processes.process_tree(session)}:
        with contextlib.suppress(psutil.Error):
            for held in process.net_connections("tcp"):
                address = held.laddr if held.status == psutil.CONN_LISTEN else None
                if address and address.ip in REACHED_BY_LOOPBACK:
                    programs[address.port] = shown_name(process.name())
    found = sorted(programs.items())[:MAX_LISTENERS]
    return [Listener(port=port, program=program) for port, program in found]
