"""Asking after the background processes, restarting them and stopping them."""

import sys
from typing import get_args

from moorage.client.connection import Connection
from moorage.home import Home, Role
from moorage.home.locks import role_holder
from moorage.home.remote import is_remote
from moorage.keeper import control
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import LeaveHosts
from moorage.protocol.system import PrepareStop

ROLES: tuple[Role, ...] = get_args(Role)
KEEPER_SECONDS = 25


def pids(home: Home) -> dict[Role, int | None]:
    return {role: role_holder(home, role) for role in ROLES}


def settled_pids(home: Home, seconds: float = 10) -> dict[Role, int | None]:
    """While one of the three is being replaced, wait a little for its successor to take over."""

    def settled() -> dict[Role, int | None] | None:
        found = pids(home)
        if not (found["keeper"] or found["host"]):
            return found
        keeper = control.ask(home, "status", timeout=seconds)
        whole = found["host"] and (found["hub"] or not home.hub_wanted.exists())
        return found if keeper and keeper["paired"] and whole else None

    try:
        return control.until(settled, "", seconds)
    except control.StartFailure:
        return pids(home)


def restart(home: Home) -> None:
    """Replace host and hub with ones from the Moorage that is running this."""
    _check_own(home)
    old = {role: role_holder(home, role) for role in ROLES[1:]}
    if any(old.values()):
        _tell_keeper(home, "restart", python=sys.executable)
        _await_end(home, old)
    Connection.open(home).close()


def stop(home: Home, *, everything: bool = False, remote: bool = False) -> list[str]:
    """End the hub and the ephemeral terminals. With `everything`, leave no process behind here.

    Returns a line for each other machine where programs run on. `remote` ends those too.
    """
    _check_own(home)
    running = pids(home)
    left: list[str] = []
    if not (any(running.values()) or remote):
        return left
    if everything or running["hub"] or home.hub_wanted.exists():
        with Connection.open(home) as hub:
            left = hub.call(LeaveHosts(stop=remote))
            hub.call(PrepareStop(all=everything))
    home.hub_wanted.unlink(missing_ok=True)
    ending = pids(home) if everything else {ROLES[2]: role_holder(home, "hub")}
    _tell_keeper(home, "quit" if everything else "reconcile")
    _await_end(home, ending)
    return left


def _check_own(home: Home) -> None:
    if is_remote(home):
        raise MoorageError(
            "forbidden", "this terminal belongs to a Moorage on another machine; run that there"
        )


def _tell_keeper(home: Home, op: str, **fields: object) -> None:
    try:
        control.until(lambda: control.ask(home, op, timeout=10, **fields), "", KEEPER_SECONDS)
    except control.StartFailure:
        raise MoorageError("failed", control.why_silent(home)) from None


def _await_end(home: Home, old: dict[Role, int | None]) -> None:
    def ended() -> bool | None:
        return (
            all(pid is None or role_holder(home, role) != pid for role, pid in old.items()) or None
        )

    try:
        control.until(ended, f"the background processes did not end; see {home.logs}")
    except control.StartFailure as error:
        raise MoorageError("failed", str(error)) from None
