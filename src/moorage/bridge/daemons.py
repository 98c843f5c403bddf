"""Starting, upgrading and stopping the keeper and the host on a remote machine."""

import contextlib
import fcntl
import os
import shlex
import shutil
import signal
import socket
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

from moorage import __version__
from moorage.home import Home, remote
from moorage.home.files import write_atomically
from moorage.home.locks import role_holder
from moorage.keeper import control

LOCK_SECONDS = 3


def take_bridge_lock(home: Home, owner: str) -> None:
    """Become the only bridge of this home.

    A bridge with the same `owner` is left over from a stalled link, and is killed. One with another
    owner is an error.
    """
    lock = os.open(home.run / "bridge.lock", os.O_RDWR | os.O_CREAT, 0o600)

    def attempt() -> bool | None:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            holder, _, pid = os.pread(lock, 200, 0).decode().rpartition(" ")
            if holder == owner and pid.isdecimal():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            return None
        return True

    control.until(
        attempt,
        f"another Moorage, or another host name, is connected to {home.state.parent} there; "
        "disconnect that one, or give this one a place of its own with --folder",
        LOCK_SECONDS,
    )
    # The pid is padded to a fixed width, so that rewriting the file works on a full disk.
    os.pwrite(lock, f"{owner} {os.getpid():010}".encode(), 0)


def ensure_running(home: Home, report_step: Callable[[str], None]) -> None:
    """Return once a host of this release is serving. An upgrade ends no program."""
    _link_ssh_agent(home)
    release, release_file = Path(sys.prefix).name, remote.release_file(home)
    previous = release_file.read_text() if release_file.exists() else None
    running = role_holder(home, "keeper") or role_holder(home, "host")
    if not running:
        report_step("Starting Moorage there")
        _remove_other_releases()
    elif previous != release:
        old = (previous or "").partition("-")[0]
        old_version = "another build" if old == __version__ else old
        report_step(
            f"Upgrading Moorage there from {old_version} to {__version__}; its programs run on"
        )
        _replace_host(home)
    if previous != release:
        _write_cli_wrapper(home)
        write_atomically(release_file, release.encode())
    connect_host(home).close()


def connect_host(home: Home) -> socket.socket:
    return control.connect(home, "host")


def stop_all(home: Home) -> None:
    control.ask(home, "quit")
    control.until(
        lambda: None if role_holder(home, "keeper") or role_holder(home, "host") else True,
        "the background processes did not end",
    )


def _replace_host(home: Home) -> None:
    old = role_holder(home, "host")
    control.until(
        lambda: control.ask(home, "restart", timeout=10, python=sys.executable),
        f"there, {control.explain_no_reply(home)}",
    )
    control.until(
        lambda: old is None or role_holder(home, "host") != old or None,
        f"the old host there did not end; see {home.log('host')}",
    )


def _link_ssh_agent(home: Home) -> None:
    """Point the home's stable symlink at the SSH agent that this connection forwards."""
    if forwarded := os.environ.pop("SSH_AUTH_SOCK", None):
        link = remote.ssh_agent_link(home)
        fresh = link.with_suffix(".new")
        with contextlib.suppress(OSError):  # A full disk must not keep the user out.
            fresh.unlink(missing_ok=True)
            fresh.symlink_to(forwarded)
            fresh.replace(link)


def _write_cli_wrapper(home: Home) -> None:
    """Write the `moorage` script that this home's terminals find on their PATH."""
    (folder := remote.bin_folder(home)).mkdir(exist_ok=True)
    state, python = shlex.quote(str(home.state)), shlex.quote(sys.executable)
    script = f'#!/bin/sh\nMOORAGE_HOME={state} exec {python} -I -m moorage "$@"\n'
    write_atomically(folder / "moorage", os.fsencode(script), 0o700)


def _remove_other_releases() -> None:
    """Delete every installed release and set of libraries but ours.

    Call this only while no daemon runs: the keeper and the programs' hooks keep using the release
    that they started with.
    """
    libraries = Path(os.fsdecode(Path(sysconfig.get_path("purelib"), "libraries.pth").read_bytes()))
    for ours in (Path(sys.prefix), libraries):
        for other in set(ours.parent.iterdir()) - {ours}:
            shutil.rmtree(other, ignore_errors=True)
