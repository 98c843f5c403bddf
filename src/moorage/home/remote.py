"""The home of a host whose hub is on another machine. No hub may ever be started in one."""

from pathlib import Path

from moorage.home.paths import Home

HUB_AWAY = (
    "the Moorage that owns this terminal is not connected to this machine right now; "
    "try again once it is"
)


def release_file(home: Home) -> Path:
    """Names the release that the host was last started from."""
    return home.state / "release"


def is_remote(home: Home) -> bool:
    return release_file(home).exists()


def programs_folder(home: Home) -> Path:
    """Holds a `moorage` that belongs to this home, and goes on the PATH of its terminals."""
    return home.state / "bin"


def agent_link(home: Home) -> Path:
    """Leads to the SSH agent of the latest connection, so a terminal's path to it never ages."""
    return home.socket("agent")
