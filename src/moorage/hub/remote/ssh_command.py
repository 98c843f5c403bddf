"""Builds the `ssh` command and the script that it runs, and explains its failures. Pure.

The remote end is a plain `sh` that reads the script from stdin, so the quoting rules of the user's
login shell do not matter.
"""

import json
import re
import shlex
import sys
from typing import NamedTuple

from moorage.protocol.remote import HostSettings

_VERSION_CHECK = "import sys; sys.exit(sys.version_info < (3, 11))"
# The hub's own version comes first. The hub's libraries fit it, so none has to be downloaded.
_PYTHONS = (
    "python{}.{}".format(*sys.version_info),
    "python3",
    *(f"python3.{minor}" for minor in range(15, 10, -1)),
    "/opt/homebrew/bin/python3",
    "/usr/local/bin/python3",
)
# These override the user's SSH configuration, since the session needs only a pipe and a shell.
_SSH_OPTIONS = (
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardX11=no",
    # With QUIET, SSH would not say that a key was refused, and we would keep trying to log in.
    "LogLevel=INFO",
    # As a control master, this session would end the user's own sessions at each restart of the
    # hub. A master that the user has opened is still used.
    "ControlMaster=no",
)


class Diagnosis(NamedTuple):
    message: str
    # True if retrying cannot help until the user acts, and might get their address banned.
    needs_user: bool = False


_KNOWN_FAILURES = (
    (
        r"REMOTE HOST IDENTIFICATION HAS CHANGED|Host key for .* has changed",
        Diagnosis(
            "the host key of {target} has changed. If you expected that, remove the old key with "
            "`ssh-keygen -R`; if not, someone may be in between",
            True,
        ),
    ),
    (
        r"Host key verification failed",
        Diagnosis("the host key of {target} was not accepted; connect again to be asked", True),
    ),
    (
        r"Permission denied \(|Too many authentication failures",
        Diagnosis("{target} refused your key or password; make `ssh {target}` work first", True),
    ),
    (
        r"Could not resolve hostname",
        Diagnosis("no machine is named {target}; check the name, the network and ~/.ssh/config"),
    ),
    (r"Connection refused", Diagnosis("{target} refused the connection; check that sshd runs")),
)


def command(name: str, host: HostSettings) -> list[str]:
    if host.command:
        return [*host.command, "sh"]
    options = [word for option in _SSH_OPTIONS for word in ("-o", option)]
    return ["ssh", *options, *["-A"] * host.forward_agent, "--", host.ssh or name, "sh"]


def script(host: HostSettings, installer: str, request: dict[str, object]) -> bytes:
    """The shell script that finds a Python and runs the installer with it.

    It is one compound command, so that `sh` has read all of it before Python takes over stdin.
    """
    lack = f"{host.python} there is not" if host.python else "that machine has no"
    error = f"{lack} Python 3.11 or later; install one there, or name one with --python"
    refusal = f"{request['mark']}{json.dumps({'error': error})}"
    pythons = " ".join(map(_quote_path, [host.python] if host.python else _PYTHONS))
    arguments = shlex.join([installer, json.dumps(request)])
    return (
        f"{{ for python in {pythons}; do\n"
        f'"$python" -c {shlex.quote(_VERSION_CHECK)} </dev/null >/dev/null 2>&1 &&\n'
        f'exec "$python" -I -c {arguments}\n'
        f"done; printf '\\n%s\\n' {shlex.quote(refusal)}; exit; }}\n"
    ).encode()


def diagnose(target: str, errors: str) -> Diagnosis:
    """Explain a failed connection from what the command wrote to stderr."""
    for pattern, known in _KNOWN_FAILURES:
        if re.search(pattern, errors):
            return known._replace(message=known.message.format(target=target))
    last = errors.strip().rpartition("\n")[2].strip()[:300]
    return Diagnosis(f"the connection to {target} ended{f': {last}' if last else ''}")


def _quote_path(path: str) -> str:
    """Quote a path for the shell, but leave a leading `~/` to be expanded."""
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
