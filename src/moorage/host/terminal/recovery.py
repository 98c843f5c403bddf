"""Handing terminals from one host process to the next."""

import asyncio
import contextlib
import time

from moorage.host.keeper_link import KeeperLink
from moorage.host.terminal.lifecycle import Lifecycle
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.host.terminal.storage.formats import Damaged, Record, decode_record
from moorage.host.terminal.storage.locations import StorageLocations
from moorage.host.terminal.storage.record_file import RECORD
from moorage.protocol.hosts import Launch
from moorage.protocol.records import Lifetime, Observed
from moorage.rpc.tasks import Tasks

# At a shutdown of the machine, programs are often hung up this long before the host is told.
SHUTDOWN_LEAD_SECONDS = 10.0
_INPUT = "input.1"


class Recovery:
    def __init__(
        self,
        keeper: KeeperLink,
        terminals: TerminalRegistry,
        services: TerminalServices,
        storage: StorageLocations,
        lifecycle: Lifecycle,
        tasks: Tasks,
    ) -> None:
        self._keeper = keeper
        self._terminals = terminals
        self._storage = storage
        self._lifecycle = lifecycle
        self._tasks = tasks
        self._facts = services.facts
        self._warnings = services.warnings

    async def recover(self) -> None:
        """Register every stored terminal and every running program. No screen is loaded yet."""
        found: dict[str, Lifetime] = dict.fromkeys(self._keeper.programs, "durable")
        found |= self._storage.stored_terminals()
        for terminal_id, lifetime in found.items():
            await self._recover(terminal_id, lifetime)

    async def _recover(self, terminal_id: str, lifetime: Lifetime) -> None:
        blobs = self._storage.main(terminal_id, lifetime)
        program = self._keeper.programs.get(terminal_id)
        record = self._read_record(terminal_id, blobs)
        if program is None and (record is None or not record.run):
            blobs.destroy()  # Its start or its removal was cut short.
            return
        record = record or _blank_record(terminal_id)
        terminal = self._lifecycle.build_terminal(record, blobs, lifetime)
        self._terminals[terminal_id] = terminal
        if program is None:
            record.starting = False
            if record.ending is None or (self._facts.cold_start and record.ending == "exited"):
                record.ending = "lost"
        elif record.starting:
            await self._lifecycle.begin_run(terminal, program)
        elif record.ending == "suspended":
            self._tasks.start(self._lifecycle.suspend(terminal))
        elif record.ending is not None and program.exited:
            self._keeper.release(terminal_id)
        else:
            private = terminal.private_blobs
            typed = private.read(_INPUT) if _INPUT in private.names() else b""
            private.delete(_INPUT)
            record.ending = None
            self._lifecycle.attach_program(terminal, program, typed)

    def _read_record(self, terminal_id: str, blobs: BlobStore) -> Record | None:
        try:
            record = decode_record(blobs.read(RECORD))
            if record.observed.id != terminal_id:
                raise Damaged("it belongs to another terminal")
        except FileNotFoundError:
            damaged = any(name.startswith("damaged-") for name in blobs.names())
            return _blank_record(terminal_id) if damaged else None
        except (OSError, Damaged) as error:
            warning = f"terminal {terminal_id[:8]}: its record cannot be read ({error})"
            self._warnings.set(terminal_id, f"{warning}, and was set aside")
            with contextlib.suppress(OSError):
                blobs.set_aside(RECORD)
            return _blank_record(terminal_id)
        return record

    async def hand_over(self, *, machine_stopping: bool) -> None:
        """Store what the next host needs. Output is in the logs already."""
        terminals = list(self._terminals.values())
        for terminal in terminals:
            if terminal.pty is not None:
                terminal.pty.stop_reading()
        await asyncio.gather(*(terminal.model.settle() for terminal in terminals))
        recent = time.time() - SHUTDOWN_LEAD_SECONDS
        just_ended = {
            fact.terminal
            for fact in self._facts.since(0)
            if fact.kind == "exit" and fact.at > recent
        }
        for terminal in terminals:
            # A shell that the user exited was removed, so one that is still here was hung up.
            failed = terminal.observed.exit_code != 0 or not terminal.launch.argv
            killed_by_shutdown = (
                failed and terminal.id in just_ended and terminal.record.ending == "exited"
            )
            if machine_stopping and killed_by_shutdown:
                terminal.record.ending = "lost"
        await asyncio.gather(*(terminal.record_file.save() for terminal in terminals))
        for terminal in terminals:
            if (pty := terminal.pty) is not None:
                pty.close()
                if pty.unwritten:
                    terminal.private_blobs.put(_INPUT, bytes(pty.unwritten))
        await self._keeper.flush_requests()


def _blank_record(terminal_id: str) -> Record:
    return Record(launch=Launch(), observed=Observed(id=terminal_id), run="unknown")
