"""A network drive stops answering. Here it is a real mount, whose server is stopped."""

import contextlib
import os
import shutil
import subprocess

import psutil
import pytest

from moorage.client import MoorageError
from tests.support.instance import wait_until
from tests.support.repo import Repo

# More than the host has threads in ordinary times, and more than it looks at with git at once.
TERMINALS, WORKTREES = 12, 3
NO_CACHE = "attr_timeout=0,entry_timeout=0"


@pytest.fixture
def drive(moorage):
    """The folder, and its server."""
    if not (shutil.which("bindfs") and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("this needs bindfs and FUSE")
    source, folder = moorage.folder / "server", moorage.user_home / "drive"
    for made in (source, folder):
        made.mkdir()
    command = ["bindfs", "-f", "--no-allow-other", "-o", NO_CACHE, source, folder]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            wait_until(lambda: folder.is_mount() or server.poll() is not None)
            if server.poll() is not None:
                pytest.skip(f"this machine allows no mount: {server.stderr.read()}")
            yield folder, server
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                server.resume()
                server.terminate()


def branch_shows(moorage, terminal, branch):
    moorage.until(terminal, lambda shown: shown.git and shown.git.branch == branch)


def test_a_lost_drive_holds_up_nothing_that_is_elsewhere(moorage, drive):
    folder, server = drive
    repos = [Repo.create(moorage, name=f"{folder.name}/{n}") for n in range(WORKTREES)]
    lost = [moorage.recorder(cwd=repos[n % WORKTREES].path) for n in range(TERMINALS)]
    for program in lost:
        moorage.until(program.id, lambda shown: shown.git)
    near = Repo.create(moorage)
    # The host sees these changes, and runs git for them when the drive has gone.
    moorage.set("sensors.git_delay_seconds", 1)
    for repo in repos:
        repo.git("switch", "--quiet", "--create", "before")
    server.suspend()

    def all_else_works(word):
        host = moorage.pids()["host"]
        for program in lost:
            moorage.send(program.id, word, "enter")
            program.print(word)
            moorage.wait_text(program.id, word)
        terminal = moorage.shell(cwd=near.path)
        moorage.send(terminal, f"git switch --create {word}", "enter")
        branch_shows(moorage, terminal, word)
        assert moorage.pids()["host"] == host

    all_else_works("first")
    moorage.restart()
    all_else_works("second")
    moorage.close(lost.pop().id)
    with pytest.raises(MoorageError, match="does not answer; check its drive"):
        moorage.shell(cwd=folder)

    server.resume()
    branch_shows(moorage, lost[0].id, "before")
