"""The extra files in the home of a host whose hub is on another machine.

No hub may ever be started in such a home.
"""

from pathlib import Path

from moorage.home.paths import Home

HUB_AWAY = (
    "the Moorage that owns this terminal is not connected to this machine right now; "
    "try again once it is"
)


def release_file(home: Home) -> Path:
    """The file that names the release from which the host was last started."""
    return home.state / "release"


def is_remote(home: Home) -> bool:
    return release_file(home).exists()


def bin_folder(home: Home) -> Path:
    """The folder with this home's `moorage` command, which is put on its terminals' PATH."""
    return home.state / "bin"


def ssh_agent_link(home: Home) -> Path:
    """A symlink to the latest forwarded SSH agent, so that `SSH_AUTH_SOCK` survives reconnects."""
    return home.socket("agent")
