"""Starting the keeper, the host or the hub as a daemon, and the set-up that each does first."""

import logging
import logging.handlers
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

from moorage.home.locks import take_role
from moorage.home.paths import Home, Role

MAX_LOG_BYTES = 1 << 20
WANTED_DESCRIPTORS = 65_536
# The keeper stops the host or the hub with this signal. That tells a restart from SIGTERM, which
# comes from outside, as when the machine shuts down.
STOP_SIGNAL = signal.SIGUSR1
# The daemons raise their limit on open files. This environment variable passes the user's original
# limit along, so that it can be restored for the programs in terminals.
_USER_LIMIT_VARIABLE = "MOORAGE_USER_NOFILE"


def start_daemon(home: Home, role: Role, python: str = sys.executable) -> subprocess.Popen[bytes]:
    """Start `python -m moorage.ROLE` in a session of its own, with its output in the role's log."""
    path = home.log(role)
    try:
        oversized = path.exists() and path.stat().st_size > MAX_LOG_BYTES
        log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC * oversized, 0o600)
    except OSError:
        log = os.open(os.devnull, os.O_WRONLY)  # A full disk must not stop a restart.
    try:
        return subprocess.Popen(
            [python, "-P", "-m", f"moorage.{role}", home.state, home.config],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            start_new_session=True,
        )
    finally:
        os.close(log)


def become_daemon(role: Role) -> Home:
    """Take the role's lock in the home that `sys.argv` names, and set up limits and logging.

    Exits if another process holds the lock.
    """
    home = Home(Path(sys.argv[1]), Path(sys.argv[2]))
    home.create()
    if not take_role(home, role):
        sys.exit(0)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    _raise_descriptor_limit()
    logging.raiseExceptions = False
    logging.basicConfig(
        level=logging.WARNING,
        format="%(asctime)s %(name)s: %(message)s",
        handlers=[_PrivateLog(home.log(role), maxBytes=MAX_LOG_BYTES, backupCount=1, delay=True)],
    )
    return home


def restore_descriptor_limit() -> None:
    """Go back to the user's own limit on open files, before a program is started."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(os.environ[_USER_LIMIT_VARIABLE]), hard))


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.environ.setdefault(_USER_LIMIT_VARIABLE, str(soft))
    # macOS reports no hard limit, yet refuses more than its OPEN_MAX of 10,240.
    for wanted in (WANTED_DESCRIPTORS, hard, 10_240):
        if 0 <= soft < wanted:
            try:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            except (OSError, ValueError):
                continue
        if wanted >= 0:
            return


class _PrivateLog(logging.handlers.RotatingFileHandler):
    """A rotating log that only its owner can read."""

    def doRollover(self) -> None:
        super().doRollover()
        Path(self.baseFilename).touch(mode=0o600)
