"""The environment of the user's login shell. A command that SSH runs gets only a bare one."""

import json
import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

SHELL_SECONDS = 10
_DUMP = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"


def login_environment() -> dict[str, str]:
    """Empty if the shell does not tell."""
    try:
        shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:
        return {}
    # Version managers set themselves up only in an interactive shell. But start-up files may
    # also turn such a shell into tmux, or wait for a key.
    return _ask(shell, "-i", "-l") or _ask(shell, "-l")


def _ask(*shell: str) -> dict[str, str]:
    with suppress(OSError, ValueError), tempfile.NamedTemporaryFile() as answer:
        command = shlex.join([sys.executable, "-I", "-S", "-c", _DUMP, answer.name])
        with subprocess.Popen(
            [*shell, "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            try:
                process.wait(SHELL_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        found: dict[str, str] = json.load(answer)
        return found
    return {}
