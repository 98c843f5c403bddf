"""Starts an agent that was typed at a shell's prompt, with its profile's additions.

    python -m moorage.agents.launcher FOLDER PROGRAM [ARGUMENT…]

The host's shell wrappers run this. It reads the profiles that the host wrote in FOLDER, records
the user's command there, and execs the agent under the same pid. If anything before the exec
fails, the agent still starts.

Wrappers from earlier releases run it too, so its arguments and files must stay compatible. Every
start of an agent waits for its imports, so keep them few.
"""

import contextlib
import os
import signal
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from moorage.agents import arguments
from moorage.protocol.profile_schema import Profile, Strings

PROFILES_FILE = "profiles.1.json"
# Names the folder in which an agent's hook or plugin reports its session id.
REPORTS_VARIABLE = "MOORAGE_REPORTS"
_ERASE_BELOW = b"\x1b[J"


class OriginalCommand(Struct, frozen=True):
    """The user's command, which the process's own argv no longer shows."""

    argv: Strings  # Without the profile's additions.
    session: str | None  # The session id in the arguments, after the additions.


class PreparedLaunch(NamedTuple):
    argv: Strings
    env: dict[str, str]
    original: OriginalCommand


def original_command_file(folder: Path, pid: int) -> Path:
    return folder / f"{pid}.typed.1.json"


def prepare(command: arguments.AgentCommand, env: dict[str, str], folder: Path) -> PreparedLaunch:
    """Apply the profile's additions. The host also calls this for the agents that it starts."""
    argv = arguments.launch_argv(command, str(uuid.uuid4()))
    session = arguments.named_session(command._replace(arguments=argv[len(command.program) :]))
    env = arguments.launch_environment(command.profile, env) | {REPORTS_VARIABLE: str(folder)}
    original = OriginalCommand((*command.program, *command.arguments), session)
    return PreparedLaunch(argv, env, original)


def main(folder: Path, argv: Strings) -> None:
    env = dict(os.environ)
    with contextlib.suppress(OSError, msgspec.MsgspecError, UnicodeError):
        profiles = msgspec.json.decode((folder / PROFILES_FILE).read_bytes(), type=list[Profile])
        command = arguments.recognize(profiles, argv)
        if command and os.isatty(0) and os.isatty(1):
            # A killed agent can leave a dialog below the cursor, which would be read as a question.
            os.write(1, _ERASE_BELOW)
            argv, env, original = prepare(command, env, folder)
            original_command_file(folder, os.getpid()).write_bytes(msgspec.json.encode(original))
    # Python ignores these signals, and the agent would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        try:
            os.execvpe(argv[0], argv, env)
        except OSError:
            # A shell also runs a script with no `#!`, and prints the usual error if it cannot.
            os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *argv], env)
    except OSError as error:
        sys.exit(f"{argv[0]}: {error.strerror}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), tuple(sys.argv[2:]))
