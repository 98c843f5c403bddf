"""Starts an agent at a shell's prompt, in the way that the host says.

    python launcher.py FOLDER PROGRAM [ARGUMENT…]    an agent that the user typed
    python launcher.py FOLDER --resume               the agent that a wake brings back

It sends the host its command and environment, and execs what the host answers under the same pid.
Both may hold secrets, so they cross a socket and never a file or the screen. If the host does not
answer, a typed agent starts just as it was typed.

Wrappers from earlier releases run it as a module. It imports only the standard library, so that it
starts quickly and can ignore the user's Python settings.
"""

import json
import os
import signal
import socket
import sys
import time
from typing import Any

# In FOLDER, a link to the host's socket. The socket's real path may be too long to connect to.
SOCKET_LINK = "host"
RESUME = "--resume"
# A restarting host is back within this time.
CONNECT_SECONDS = 2.0
# The host greets at once. Its answer may wait for `agents.help_seconds`, which is at most 60.
GREETING_SECONDS, ANSWER_SECONDS = 5.0, 65.0
_ERASE_BELOW = b"\x1b[J"


def _ask_host(folder: str, argv: list[str]) -> Any:
    """The host's answer: `argv`, `env` and `cwd`. None if it has none, or cannot be reached."""
    give_up_at = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            request = {"pid": os.getpid(), "argv": argv, "env": dict(os.environ)}
            request["cwd"] = os.getcwd()  # noqa: PTH109
            with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as answers:
                link.settimeout(GREETING_SECONDS)
                link.connect(os.readlink(f"{folder}/{SOCKET_LINK}"))  # noqa: PTH115
                answers.readline()
                link.settimeout(ANSWER_SECONDS)
                link.sendall(json.dumps(request).encode() + b"\n")
                return json.loads(answers.readline())
        except ConnectionError:
            if time.monotonic() > give_up_at:
                return None
            time.sleep(0.05)
        except (OSError, ValueError):
            return None


def main(folder: str, argv: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C prints no traceback.
    env = dict(os.environ)
    answer = _ask_host(folder, argv) if os.isatty(0) and os.isatty(1) else None
    if answer is None and argv[0] == RESUME:
        sys.exit("Moorage has no agent to resume here. Put the terminal to sleep and wake it.")
    # Python ignores these signals, and the agent would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        if answer is not None:
            # A killed agent can leave a dialog below the cursor, which would be read as a question.
            os.write(1, _ERASE_BELOW)
            argv, env = answer["argv"], answer["env"]
            if answer["cwd"]:
                os.chdir(answer["cwd"])
        try:
            os.execvpe(argv[0], argv, env)
        except OSError:
            # A shell also runs a script with no `#!`, and prints the usual error if it cannot.
            os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *argv], env)
    except OSError as error:
        sys.exit(f"{error.filename or argv[0]}: {error.strerror}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
