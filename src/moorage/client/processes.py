"""Finding, restarting and stopping the background processes: the keeper, the host and the hub."""

import contextlib
import sys
from pathlib import Path
from typing import get_args

from moorage.client.connection import Connection
from moorage.client.here import environment_for
from moorage.home import Home, Role
from moorage.home.locks import role_holder
from moorage.home.remote import is_remote
from moorage.keeper import control
from moorage.protocol import LOCAL
from moorage.protocol.environment import SetLoginSession, session_variables
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import LeaveHosts
from moorage.protocol.system import PrepareStop

ROLES: tuple[Role, ...] = get_args(Role)
KEEPER_SECONDS = 25


def pids(home: Home) -> dict[Role, int | None]:
    return {role: role_holder(home, role) for role in ROLES}


def settled_pids(home: Home, seconds: float = 10) -> dict[Role, int | None]:
    """Like `pids`, but first wait up to `seconds` for any restart in progress to finish."""

    def attempt() -> dict[Role, int | None] | None:
        found = pids(home)
        if not (found["keeper"] or found["host"]):
            return found
        keeper = control.ask(home, "status", timeout=seconds)
        all_running = found["host"] and (found["hub"] or not home.hub_wanted.exists())
        return found if keeper and keeper["paired"] and all_running else None

    try:
        return control.until(attempt, "", seconds)
    except control.StartFailure:
        return pids(home)


def share_login_session(hub: Connection) -> None:
    """Make later starts use this process's SSH agent, display and other session variables."""
    variables = session_variables(environment_for(LOCAL) or {})
    # An old shell may name an agent that has ended.
    if not Path(variables.get("SSH_AUTH_SOCK", "")).is_socket():
        variables.pop("SSH_AUTH_SOCK", None)
    with contextlib.suppress(MoorageError):  # The hub of an earlier release lacks this call.
        hub.call(SetLoginSession(LOCAL, variables))


def restart(home: Home) -> None:
    """Replace the host and the hub with new ones that run this process's version of Moorage."""
    _refuse_if_remote(home)
    old = {role: role_holder(home, role) for role in ROLES[1:]}
    if any(old.values()):
        _tell_keeper(home, "restart", python=sys.executable)
        _wait_for_exit(home, old)
    Connection.open(home).close()


def stop(home: Home, *, everything: bool = False, remote: bool = False) -> list[str]:
    """Stop the hub and the ephemeral terminals. With `everything`, stop every local process.

    Returns a line for each remote machine on which programs keep running. With `remote`, those are
    stopped too.
    """
    _refuse_if_remote(home)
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
    _wait_for_exit(home, ending)
    return left


def _refuse_if_remote(home: Home) -> None:
    if is_remote(home):
        raise MoorageError(
            "forbidden", "this terminal belongs to a Moorage on another machine; run that there"
        )


def _tell_keeper(home: Home, op: str, **fields: object) -> None:
    try:
        control.until(lambda: control.ask(home, op, timeout=10, **fields), "", KEEPER_SECONDS)
    except control.StartFailure:
        raise MoorageError("failed", control.explain_no_reply(home)) from None


def _wait_for_exit(home: Home, old: dict[Role, int | None]) -> None:
    def ended() -> bool | None:
        return (
            all(pid is None or role_holder(home, role) != pid for role, pid in old.items()) or None
        )

    try:
        control.until(ended, f"the background processes did not end; see {home.logs}")
    except control.StartFailure as error:
        raise MoorageError("failed", str(error)) from None
