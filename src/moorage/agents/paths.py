"""The paths and globs in a profile: expanding their variables, and looking for their files."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path

_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::-([^}]*))?\}|(\w+))")


def expand(template: str, env: Mapping[str, str], *, for_glob: bool = False) -> str:
    """Expand `~`, `$NAME` and `${NAME:-DEFAULT}` from `env`, the agent's own environment."""
    quote = glob.escape if for_glob else str
    path = _VARIABLE.sub(lambda m: quote(env.get(m[1] or m[3]) or m[2] or ""), template)
    return quote(env.get("HOME") or str(Path.home())) + path[1:] if path.startswith("~/") else path


def any_file_matches(pattern: str) -> bool:
    """This reads the disk, so call it from a worker thread."""
    return any(glob.iglob(pattern))  # noqa: PTH207
