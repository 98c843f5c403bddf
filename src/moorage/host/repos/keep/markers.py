"""Finds the files to which a change adds git's conflict markers."""

import re

from moorage.host.repos.trees import entries
from moorage.host.repos.trees.store import TreeStore

MAX_FILES_READ = 100
_MARKERS = (re.compile(rb"^<{7} ", re.MULTILINE), re.compile(rb"^>{7} ", re.MULTILINE))


async def files_with_markers(store: TreeStore, before: str, after: str) -> list[bytes]:
    # A partial clone may lack the older contents. Git then fails, and nothing is reported.
    finding = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-G^<<<<<<< ")
    paths = (await store.git(*finding, before, after, ok=(0, 128))).fields[:MAX_FILES_READ]
    if not paths:
        return []
    found = await entries.entries_around(store, after, paths)
    contents = await entries.read_blobs(store, [found[path].id for path in paths])
    return [
        path
        for path in paths
        if all(marker.search(contents.get(found[path].id, b"")) for marker in _MARKERS)
    ]
