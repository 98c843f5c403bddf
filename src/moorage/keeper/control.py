"""A blocking client of the keeper, which also starts the background processes when needed."""

import socket
import time
from collections.abc import Callable
from typing import Any, TypeVar

from moorage.home import Home, Role, remote
from moorage.home.daemons import start_daemon
from moorage.home.locks import role_holder
from moorage.keeper.wire import Message, Wire

T = TypeVar("T")

START_SECONDS = 60.0
MAX_START_FAILURES = 3


class StartFailure(Exception):
    """A background process did not start or stop. The message is one line for the user."""


def ask(home: Home, op: str, *, timeout: float = 30, **fields: Any) -> Message | None:
    """Send the keeper one request, and return its reply. None if no keeper answers in time."""
    wire = Wire(socket.socket(socket.AF_UNIX))
    try:
        wire.socket.settimeout(timeout)
        wire.socket.connect(str(home.socket("keeper")))
        wire.send({"op": op, "tag": 1, **fields})
        wire.flush()
        while not (replies := wire.receive()):
            pass
        return replies[0]
    except OSError:
        return None
    finally:
        wire.close()


def explain_no_reply(home: Home) -> str:
    """The message for the user when the keeper does not reply."""
    keeper = role_holder(home, "keeper")
    if keeper and role_holder(home, "host"):
        return f"the keeper does not answer; `kill -9 {keeper}` replaces it, and ends no terminal"
    return f"the keeper does not answer; see {home.log('keeper')}"


def until(attempt: Callable[[], T | None], failure: str, seconds: float = START_SECONDS) -> T:
    """Poll `attempt` until it returns something other than None, and return that.

    After `seconds`, raise `StartFailure` with the message `failure`. Polling is needed because the
    processes that we wait for are not our children.
    """
    deadline = time.monotonic() + seconds
    while (result := attempt()) is None:
        if time.monotonic() > deadline:
            raise StartFailure(failure)
        time.sleep(0.02)
    return result


def connect(home: Home, role: Role) -> socket.socket:
    """Connect to the host or the hub, starting whatever is not running.

    Several processes may call this at once: a daemon that finds its role taken just exits.
    """
    if role == "hub" and remote.is_remote(home):
        raise StartFailure(remote.HUB_AWAY)
    try:
        home.create()
        if role == "hub":
            home.hub_wanted.touch(mode=0o600)
        path = str(home.socket(role))
    except OSError as error:
        raise StartFailure(f"cannot use {home.state}: {error}; set MOORAGE_HOME") from None
    keeper = None
    failures = 0

    def attempt() -> socket.socket | None:
        nonlocal keeper, failures
        status = ask(home, "status")
        if status is None:
            if role_holder(home, "keeper") is None and (not keeper or keeper.poll() is not None):
                failures += bool(keeper and keeper.returncode > 0)
                if failures >= MAX_START_FAILURES:
                    raise StartFailure(_describe_start_failure(home, "keeper"))
                keeper = start_daemon(home, "keeper")
            return None
        if status["quitting"]:
            return None
        for needed in ("host", role):
            if status[needed]["failures"] >= MAX_START_FAILURES and not status[needed]["pid"]:
                raise StartFailure(_describe_start_failure(home, needed))
        if status[role]["pid"] is None and not status[role]["failures"]:
            ask(home, "reconcile")
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(path) == 0:
            return connection
        connection.close()
        return None

    try:
        return until(attempt, f"the {role} did not start in time; see {home.log(role)}")
    finally:
        if keeper is not None:
            # Keep Popen from warning that the keeper, a daemon, is still running.
            keeper.returncode = 0


def _describe_start_failure(home: Home, role: Role) -> str:
    """A message with the last line of the process's log."""
    log = home.log(role)
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return f"the {role} cannot start: {lines[-1] if lines else 'it left no message'} (see {log})"
