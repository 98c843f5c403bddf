"""Handing terminals from one host process to the next."""

import asyncio
import contextlib
import time

from moorage.host import lifecycle
from moorage.host.core import EPHEMERAL_FOLDER, TERMINAL_ID, Host
from moorage.host.storage.formats import Damaged, Record, decode_record
from moorage.host.storage.record_file import RECORD
from moorage.host.storage.shelves import Shelf
from moorage.host.terminal import Terminal
from moorage.protocol.hosts import Launch
from moorage.protocol.records import Lifetime, Observed

# At a shutdown of the machine, programs are often hung up this long before the host is told.
SHUTDOWN_LEAD_SECONDS = 10.0
_INPUT = "input.1"


async def recover(host: Host) -> None:
    """Take on every stored terminal and every running program. No screen is loaded yet."""
    found: dict[str, Lifetime] = dict.fromkeys(host.keeper.programs, "durable")
    for folder in host.terminals_folder.iterdir():
        if TERMINAL_ID.fullmatch(folder.name) and folder.is_dir():
            found[folder.name] = "durable"
    for key in host.keeper.held:
        if key.startswith(f"{EPHEMERAL_FOLDER}/"):
            found[key.split("/")[1]] = "ephemeral"
    for terminal_id, lifetime in found.items():
        await _recover(host, terminal_id, lifetime)
    host.recovered.set()


async def _recover(host: Host, terminal_id: str, lifetime: Lifetime) -> None:
    shelf = host.shelf(terminal_id, lifetime)
    program = host.keeper.programs.get(terminal_id)
    record = _read_record(host, terminal_id, shelf)
    if program is None and (record is None or not record.run):
        shelf.destroy()  # Its start or its removal was cut short.
        return
    record = record or _blank_record(terminal_id)
    terminal = Terminal(record, shelf, lifetime, host.look_for(record), host)
    host.terminals[terminal_id] = terminal
    if program is None:
        record.starting = False
        if record.ending is None or (host.facts.cold_start and record.ending == "exited"):
            record.ending = "lost"
    elif record.starting:
        await lifecycle.begin(host, terminal, program)
    elif record.ending == "suspended":
        host.tasks.start(lifecycle.suspend(host, terminal))
    elif record.ending is not None and program.exited:
        host.keeper.release(terminal_id)
    else:
        private = host.private_shelf(terminal)
        typed = private.read(_INPUT) if _INPUT in private.names() else b""
        private.delete(_INPUT)
        record.ending = None
        lifecycle.attend(host, terminal, program, typed)


def _read_record(host: Host, terminal_id: str, shelf: Shelf) -> Record | None:
    try:
        record = decode_record(shelf.read(RECORD))
        if record.observed.id != terminal_id:
            raise Damaged("it belongs to another terminal")
    except FileNotFoundError:
        damaged = any(name.startswith("damaged-") for name in shelf.names())
        return _blank_record(terminal_id) if damaged else None
    except (OSError, Damaged) as error:
        warning = f"terminal {terminal_id[:8]}: its record cannot be read ({error})"
        host.warnings.set(terminal_id, f"{warning}, and was set aside")
        with contextlib.suppress(OSError):
            shelf.set_aside(RECORD)
        return _blank_record(terminal_id)
    return record


def _blank_record(terminal_id: str) -> Record:
    return Record(launch=Launch(), observed=Observed(id=terminal_id), run="unknown")


async def hand_over(host: Host, *, machine_stopping: bool) -> None:
    """Leave everything for the next host. Output needs nothing: it is in the logs."""
    terminals = list(host.terminals.values())
    for terminal in terminals:
        if terminal.pty is not None:
            terminal.pty.stop_reading()
    await asyncio.gather(*(terminal.model.settle() for terminal in terminals))
    recent = time.time() - SHUTDOWN_LEAD_SECONDS
    just_ended = {
        fact.terminal for fact in host.facts.since(0) if fact.kind == "exit" and fact.at > recent
    }
    for terminal in terminals:
        # A shell is only still there with a code of 0 if nobody told it to exit.
        failed = terminal.observed.exit_code != 0 or not terminal.launch.argv
        fell = failed and terminal.id in just_ended and terminal.record.ending == "exited"
        if machine_stopping and fell:
            terminal.record.ending = "lost"
    await asyncio.gather(*(terminal.record_file.save() for terminal in terminals))
    for terminal in terminals:
        if (pty := terminal.pty) is not None:
            pty.close()
            if pty.unwritten:
                host.private_shelf(terminal).put(_INPUT, bytes(pty.unwritten))
    await host.keeper.settle()
