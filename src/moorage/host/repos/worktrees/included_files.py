"""Copies the ignored files that `.worktreeinclude` names into a new worktree."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.config_files import read_small_file
from moorage.host.repos.git.running import read_git
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError

INCLUDE_FILE = ".worktreeinclude"
LISTING_SECONDS = 300.0
MAX_WARNINGS = 10


async def files_to_include(top: Path) -> list[str]:
    """The files that `.worktreeinclude` names and that git ignores."""
    content = await asyncio.to_thread(read_small_file, top / INCLUDE_FILE)
    if not content:
        return []
    with tempfile.NamedTemporaryFile() as patterns:
        try:
            patterns.write(decode_text(content).encode())
        except MoorageError:  # Not text that we can decode. Git matches bytes, so pass them on.
            patterns.write(content)
        patterns.flush()
        listing = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns.name}")
        named = await read_git(top, *listing, timeout=LISTING_SECONDS)
    # The `./` keeps a name that starts with a colon from being taken for a pathspec.
    names = b"".join(b"./" + name + b"\0" for name in named.fields if not name.endswith(b"/"))
    ignored = await read_git(top, "check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1))
    return [os.fsdecode(name) for name in ignored.fields]


def copy_files(names: list[str], source: Path, target: Path) -> tuple[int, list[str]]:
    """Returns how many were copied, and a warning for each that could not be. Blocks."""
    copied, warnings = 0, []
    for name in names:
        copy = target / name
        # Never overwrite a file of the branch, or write through one of its symlinks.
        if os.path.lexists(copy) or copy.parent.resolve() != copy.parent:
            continue
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / name, copy, follow_symlinks=False)
        except OSError as error:
            warnings.append(f"{shown_name(Path(name))} was not copied: {error.strerror}")
        else:
            copied += 1
    return copied, warnings[:MAX_WARNINGS]
