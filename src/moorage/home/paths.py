"""The folders and files of one instance."""

import os
import stat
from pathlib import Path
from typing import Literal, NamedTuple

Role = Literal["keeper", "host", "hub"]

# sockaddr_un holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH_BYTES = 100


class Home(NamedTuple):
    """The paths of one instance: its state folder and its settings file."""

    state: Path
    config: Path  # The settings file.

    @classmethod
    def at(cls, folder: str | Path) -> "Home":
        """The home that keeps everything in one folder, as `MOORAGE_HOME` does."""
        root = Path(folder).expanduser().resolve()
        return cls(root, root / "config.toml")

    @classmethod
    def locate(cls) -> "Home":
        """The home in `MOORAGE_HOME`, or else in the platform's usual folders."""
        if folder := os.environ.get("MOORAGE_HOME"):
            return cls.at(folder)
        # Imported here, since the keeper is given its paths and must not load it.
        import platformdirs

        config = platformdirs.user_config_path("moorage") / "config.toml"
        return cls(platformdirs.user_state_path("moorage"), config)

    @property
    def run(self) -> Path:
        """The folder of sockets and locks."""
        return self.state / "run"

    @property
    def data(self) -> Path:
        return self.state / "data"

    @property
    def logs(self) -> Path:
        return self.state / "logs"

    @property
    def hub_wanted(self) -> Path:
        """The keeper runs a hub while this file exists."""
        return self.run / "hub.wanted"

    def lock(self, role: Role) -> Path:
        return self.run / f"{role}.lock"

    def log(self, role: Role) -> Path:
        return self.logs / f"{role}.log"

    def environment(self) -> dict[str, str]:
        """What a program needs in its environment to find this instance."""
        return {"MOORAGE_HOME": str(self.state)} if self.config.parent == self.state else {}

    def create(self) -> None:
        self.state.mkdir(parents=True, exist_ok=True)
        # Make the folder private only if it is ours alone. The user may have other files in it.
        if set(self.state.iterdir()) <= {self.config}:
            self.state.chmod(0o700)
        for folder in (self.run, self.data, self.logs):
            folder.mkdir(mode=0o700, exist_ok=True)

    def socket(self, name: str) -> Path:
        """A path to the socket in `run`, through a short link if the real one is too long."""
        path = self.run / f"{name}.sock"
        if len(bytes(path)) <= MAX_SOCKET_PATH_BYTES:
            return path
        return _short_link(self.run) / path.name


def _short_link(target: Path) -> Path:
    import hashlib  # Slow to import, and most homes have short enough paths.

    # Not in TMPDIR, which may be a long path itself, and may differ between two processes.
    links = Path(f"/tmp/moorage-{os.getuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{links} is not private; remove it, or use a shorter MOORAGE_HOME")
    link = links / hashlib.sha256(bytes(target)).hexdigest()[:16]
    try:
        link.symlink_to(target)
    except FileExistsError:
        return link
    return link
