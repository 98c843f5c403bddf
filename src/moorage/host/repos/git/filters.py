"""What git says of files whose clean and smudge filters it was not allowed to run.

A repository's own filters are programs, so they run only once the repository is trusted. Until
then, git compares a filtered file's raw content with the cleaned one, and reports a change.
"""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from moorage.host.repos.git.running import read_git

_PATHS_PER_COMMAND = 500
# One entry of `git ls-files -z --debug`.
_INDEX_STAT = re.compile(
    rb"(?P<path>[^\0]*)\0.*\n  mtime: (?P<seconds>\d+):(?P<nanoseconds>\d+)\n.*\n.*\n"
    rb"  size: (?P<size>\d+)\t.*\n"
)


async def filtered_by(top: Path, paths: Collection[bytes], filters: Collection[str]) -> list[bytes]:
    """The paths to which the attributes give one of these filters."""
    if not (paths and filters):
        return []
    names = b"".join(b"./" + path + b"\0" for path in paths)
    fields = (await read_git(top, "check-attr", "-z", "--stdin", "filter", stdin=names)).fields
    return [p for p, name in zip(paths, fields[2::3], strict=True) if os.fsdecode(name) in filters]


async def untouched(top: Path, paths: Sequence[bytes]) -> set[bytes]:
    """The files that still have the size and the modification time that the index recorded."""
    found = set()
    for start in range(0, len(paths), _PATHS_PER_COMMAND):
        wanted = (f":(literal){os.fsdecode(p)}" for p in paths[start : start + _PATHS_PER_COMMAND])
        listing = await read_git(top, "ls-files", "-z", "--debug", "--", *wanted)
        for entry in _INDEX_STAT.finditer(listing.stdout):
            recorded = int(entry["seconds"]) * 10**9 + int(entry["nanoseconds"]), int(entry["size"])
            with contextlib.suppress(OSError):
                status = (top / os.fsdecode(entry["path"])).lstat()
                # The index keeps only the low 32 bits of a size.
                if recorded == (status.st_mtime_ns, status.st_size % (1 << 32)):
                    found.add(entry["path"])
    return found
