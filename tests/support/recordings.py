"""Finding and reading the recordings of real programs and agents.

MORE_RECORDINGS may name a folder of further ones. Like ours, it has the subfolders `programs` and
`agents`. An agent's file is named `PROFILE.cast` or `PROFILE-ANYTHING.cast`.
"""

import json
import os
from pathlib import Path

RECORDINGS = Path(__file__).parents[1] / "screen/recordings"


def find(pattern):
    """The recordings that match a pattern such as `agents/*`, ours first."""
    found = _matching(RECORDINGS, pattern)
    if not found:
        raise FileNotFoundError(f"there are no recordings {pattern} in {RECORDINGS}")
    if more := os.environ.get("MORE_RECORDINGS"):
        if not _matching(Path(more), "*/*"):
            raise FileNotFoundError(f"MORE_RECORDINGS names {more}, which has no recordings")
        found += _matching(Path(more), pattern)
    return found


def _matching(folder, pattern):
    return sorted(path for path in folder.glob(pattern) if path.suffix in (".cast", ".vt"))


def label(path):
    """A name for a test case."""
    return f"{'' if path.is_relative_to(RECORDINGS) else 'more/'}{path.parent.name}/{path.stem}"


def read(path):
    """The size, and the events as (seconds, kind, data). Output is bytes, and the rest is text.

    A `.cast` file is asciicast v2. A `.vt` file is raw output, with its size in a `.json` file.
    """
    if path.suffix == ".vt":
        size = json.loads(path.with_suffix(".json").read_text())
        return (size["columns"], size["screen_lines"]), [(0, "o", path.read_bytes())]
    header, *events = map(json.loads, path.read_bytes().splitlines())
    return (header["width"], header["height"]), [
        (at, kind, text.encode() if kind == "o" else text) for at, kind, text in events
    ]
