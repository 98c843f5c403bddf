"""Starting a background process, and what each one does first."""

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
# How the keeper ends host or hub. SIGTERM comes from outside, as when the machine shuts down.
STOP_SIGNAL = signal.SIGUSR1
# Carries the user's own limit from process to process, so that programs get it back.
_USER_LIMIT = "MOORAGE_USER_NOFILE"


def start_daemon(home: Home, role: Role, python: str = sys.executable) -> subprocess.Popen[bytes]:
    path = home.log(role)
    try:
        full = path.exists() and path.stat().st_size > MAX_LOG_BYTES
        log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC * full, 0o600)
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
    """Take the role in the home that the arguments name, or exit if it is taken."""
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
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (int(os.environ[_USER_LIMIT]), hard))


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.environ.setdefault(_USER_LIMIT, str(soft))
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
    def doRollover(self) -> None:
        super().doRollover()
        Path(self.baseFilename).touch(mode=0o600)
