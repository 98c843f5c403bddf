"""Stand-ins: the small blobs that take the place of files whose content is not recorded.

One names its file's size and modification time, so a tree's id still changes when the file does.
"""

import os
from collections.abc import Iterable

from moorage.host.repos.trees.entries import (
    SUBMODULE,
    Entry,
    changed_entries,
    edit_tree,
    read_blobs,
    write_blobs,
)
from moorage.host.repos.trees.objects import ObjectFolder

TOO_LARGE = "too large to record"
UNREADABLE = "that cannot be read"
NOT_KEPT = "whose content is no longer kept"

# The NUL makes git take a stand-in for binary.
_PREFIX = b"\0A file "
_MAX_BYTES = 200


def content_for(reason: str, status: os.stat_result) -> bytes:
    return _PREFIX + f"{reason}: {status.st_size} bytes, changed at {status.st_mtime_ns}".encode()


async def find(store: ObjectFolder, names: Iterable[str]) -> dict[str, bytes]:
    """The content of each of these objects that is a stand-in."""
    existing = await store.existing(set(names))
    small = (name for name, info in existing.items() if info.size <= _MAX_BYTES)
    return {n: c for n, c in (await read_blobs(store, small)).items() if c.startswith(_PREFIX)}


def reason_of(content: bytes) -> str:
    """Words that follow "a file", such as `TOO_LARGE`."""
    return content.removeprefix(_PREFIX).partition(b":")[0].decode(errors="replace")


async def for_missing_files(store: ObjectFolder, before: str, after: str) -> tuple[str, str]:
    """The two trees, with a stand-in for each differing file whose content is gone."""
    changes = await changed_entries(store, before, after)
    names = {e.id for sides in changes.values() for e in sides if e and e.mode != SUBMODULE}
    missing = sorted(names - (await store.existing(names)).keys())
    made = await write_blobs(store, [_PREFIX + f"{NOT_KEPT}: {n}".encode() for n in missing])
    replacements = dict(zip(missing, made, strict=True))

    async def repaired(tree: str, side: int) -> str:
        lost = {p: e for p, sides in changes.items() if (e := sides[side]) and e.id in replacements}
        edits = {path: Entry(entry.mode, replacements[entry.id]) for path, entry in lost.items()}
        return await edit_tree(store, tree, edits)

    return await repaired(before, 0), await repaired(after, 1)
