"""The files with which systemd or launchd starts Moorage at login. Pure.

Both only run `moorage up`, and then leave its processes alone. The keeper supervises those, and
stopping or restarting the service must not end anyone's work.
"""

import plistlib
from collections.abc import Mapping, Sequence

_SYSTEMD = """\
[Unit]
Description=Moorage, a terminal workspace

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={command}
{environment}
# It prints a sign-in code, which has no place in the journal.
StandardOutput=null
StandardError=journal
# The terminals outlive this unit, and one that runs out of memory takes no other with it.
KillMode=process
OOMPolicy=continue
TasksMax=infinity

[Install]
WantedBy=default.target
"""


def systemd_unit(argv: Sequence[str], env: Mapping[str, str]) -> str:
    program, *arguments = argv
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    return _SYSTEMD.format(
        command=" ".join(map(_quoted, words)),
        environment="\n".join(f"Environment={_quoted(f'{k}={v}')}" for k, v in env.items()),
    )


def launchd_agent(label: str, argv: Sequence[str], env: Mapping[str, str]) -> str:
    agent = {
        "Label": label,
        "ProgramArguments": list(argv),
        "EnvironmentVariables": dict(env),
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",  # Otherwise launchd throttles every terminal's CPU and I/O.
    }
    return plistlib.dumps(agent).decode()


def _quoted(word: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
        word = word.replace(plain, escaped)
    return f'"{word}"'
