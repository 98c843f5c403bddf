"""Starts an agent that was typed at a shell's prompt, with its profile's additions.

    python -m moorage.agents.launcher FOLDER PROGRAM [ARGUMENT…]

It becomes the agent, under the same pid. Whatever goes wrong here, the agent still starts.
"""

import contextlib
import os
import signal
import sys
import uuid
from pathlib import Path

import msgspec
from msgspec import Struct

from moorage.agents import arguments
from moorage.protocol.profile_schema import Profile, Strings

PROFILES_FILE = "profiles.1.json"
REPORTS_VARIABLE = "MOORAGE_REPORTS"
_ERASE_BELOW = b"\x1b[J"


class Typed(Struct, frozen=True):
    """A command before the additions, and the conversation that it has after them."""

    argv: Strings
    session: str | None


def typed_file(folder: Path, pid: int) -> Path:
    return folder / f"{pid}.typed.1.json"


def prepare(
    command: arguments.Command, env: dict[str, str], folder: Path
) -> tuple[Strings, dict[str, str], Typed]:
    argv = arguments.launched(command, str(uuid.uuid4()))
    session = arguments.named_session(command._replace(arguments=argv[len(command.program) :]))
    env = arguments.launch_environment(command.profile, env) | {REPORTS_VARIABLE: str(folder)}
    return argv, env, Typed((*command.program, *command.arguments), session)


def main(folder: Path, argv: Strings) -> None:
    env = dict(os.environ)
    with contextlib.suppress(OSError, msgspec.MsgspecError, UnicodeError):
        profiles = msgspec.json.decode((folder / PROFILES_FILE).read_bytes(), type=list[Profile])
        command = arguments.recognize(profiles, argv)
        if command and os.isatty(0) and os.isatty(1):
            # The rest of a killed agent's dialog may lie there, and seem to be this one's.
            os.write(1, _ERASE_BELOW)
            argv, env, typed = prepare(command, env, folder)
            typed_file(folder, os.getpid()).write_bytes(msgspec.json.encode(typed))
    # Python ignores them, and exec would keep that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        try:
            os.execvpe(argv[0], argv, env)
        except OSError:
            # A shell also runs a script with no `#!`, and knows how to say what failed.
            os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *argv], env)
    except OSError as error:
        sys.exit(f"{argv[0]}: {error.strerror}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), tuple(sys.argv[2:]))
