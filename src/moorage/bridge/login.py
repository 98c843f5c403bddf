"""Reading the environment of the user's login shell, since SSH gives a command only a bare one."""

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
    """The login shell's environment, or an empty one if the shell fails or hangs."""
    try:
        shell = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:
        return {}
    # Try an interactive shell first, because version managers set themselves up only there. Its
    # start-up files may exec tmux or wait for a key, so fall back to a plain login shell.
    return _read_environment(shell, "-i", "-l") or _read_environment(shell, "-l")


def _read_environment(*shell: str) -> dict[str, str]:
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
