"""The paths and globs in a profile: expanding their variables, and looking for their files."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path

# Names the folder in which an agent's hook or plugin reports its session id.
REPORTS_VARIABLE = "MOORAGE_REPORTS"
# Gives the terminal's lifetime, since an ephemeral one's usage must not be written to that folder.
LIFETIME_VARIABLE = "MOORAGE_LIFETIME"

_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::-([^}]*))?\}|(\w+))")


def expand(template: str, env: Mapping[str, str], *, for_glob: bool = False) -> str:
    """Expand `~`, `$NAME` and `${NAME:-DEFAULT}` from `env`, the agent's own environment."""
    quote = glob.escape if for_glob else str
    path = _VARIABLE.sub(lambda m: quote(env.get(m[1] or m[3]) or m[2] or ""), template)
    return quote(env.get("HOME") or str(Path.home())) + path[1:] if path.startswith("~/") else path


def any_file_matches(pattern: str) -> bool:
    """This reads the disk, so call it from a worker thread."""
    return any(glob.iglob(pattern))  # noqa: PTH207


def read_start(path: Path, limit: int) -> str:
    """The start of a file, or nothing if it is no regular file. This reads the disk too."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(limit).decode(errors="replace")
