"""`moorage service`: install or remove the service that starts Moorage at login."""

import hashlib
import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json, print_text
from moorage.cli.service_files import launchd_agent, systemd_unit
from moorage.client import MoorageError
from moorage.home import Home
from moorage.home.files import write_atomically

# A service starts with almost no environment. These variables decide which programs and folders
# Moorage finds, so their current values are written into the service.
_INHERITED_VARIABLES = ("PATH", "SHELL", "LANG", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


class _Service(NamedTuple):
    path: Path
    content: str
    enable: str


def _service() -> _Service:
    home_variables = Home.locate().environment()
    name = "moorage"
    if home_variables:  # Each instance has a service of its own.
        name += f"-{hashlib.sha256(os.fsencode(home_variables['MOORAGE_HOME'])).hexdigest()[:8]}"
    env = {
        key: os.environ[key] for key in _INHERITED_VARIABLES if os.environ.get(key)
    } | home_variables
    argv = [sys.executable, "-P", "-m", "moorage", "up", "--no-open"]
    if os.uname().sysname == "Darwin":
        path = Path.home() / "Library/LaunchAgents" / f"{name}.plist"
        enable = f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}"
        return _Service(path, launchd_agent(name, argv, env), enable)
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"
    enable = f"systemctl --user enable --now {name} && loginctl enable-linger"
    return _Service(folder / f"{name}.service", systemd_unit(argv, env), enable)


@click.group("service", epilog=examples("moorage service install"))
def command() -> None:
    """Start Moorage at login, with a systemd user unit or a launchd agent."""


@command.command("install")
@click.option("--print", "only_print", is_flag=True, help="Print the file, and write nothing.")
@json_option
def install(only_print: bool, as_json: bool) -> None:
    """Write the unit or the agent, and print the command that turns it on."""
    service = _service()
    if not only_print:
        service.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(service.path.resolve(), os.fsencode(service.content), 0o644)
    if as_json:
        print_json(service._asdict() | {"path": str(service.path)})
    elif only_print:
        print_text(service.content)
    else:
        print_text(f"Wrote {service.path}\nTurn it on with:\n  {service.enable}\n")


@command.command("uninstall")
def uninstall() -> None:
    """Remove the unit or the agent. What runs now runs on."""
    path = _service().path
    if not path.exists():
        raise MoorageError("not_found", f"no service is installed at {path}")
    (path.parent / "default.target.wants" / path.name).unlink(missing_ok=True)
    path.unlink()
    print_text(f"Removed {path}\n")
