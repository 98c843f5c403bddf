"""Gives a worktree's tree as it was at a moment that has just passed.

Nothing waits for a snapshot, so files may change before it reads them. Their times show which did,
and those are taken from an earlier snapshot.
"""

import asyncio
import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.trees import entries
from moorage.host.repos.trees.entries import SUBMODULE, EntryChange
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.errors import MoorageError


class PastTree(NamedTuple):
    tree: str
    exact: bool
    head: str | None


async def tree_at(store: TreeStore, moment: float, *, fresh_since: float, hold: str) -> PastTree:
    """The tree at `moment`, a `file_time`. It is held under `hold`.

    If files changed too soon, it is exact only if the earlier snapshot began after `fresh_since`.
    """
    earlier = store.latest_snapshot(finished_by=moment)
    now = await store.take_snapshot(hold=hold)
    changes: dict[bytes, EntryChange] | None = None
    if earlier:
        with contextlib.suppress(MoorageError):  # Its objects may be gone.
            changes = await entries.changed_entries(store, earlier.tree, now.tree)
    fresh = bool(earlier and changes is not None and earlier.began >= fresh_since)
    if changes is None:
        committed = now.head or await store.empty_tree()
        changes = await entries.changed_entries(store, committed, now.tree)
    top = store.repo.top
    late = await asyncio.to_thread(_changed_since, top, changes, moment) if changes else []
    if not late:
        return PastTree(now.tree, exact=True, head=now.head)
    old = {path: changes[path][0] for path in late}
    stored = await store.existing(entry.id for entry in old.values() if entry)
    edits = {p: e for p, e in old.items() if not e or e.id in stored or e.mode == SUBMODULE}
    tree = await entries.edit_tree(store, now.tree, edits)
    store.keep(now._replace(tree=tree), hold)
    return PastTree(tree, exact=fresh and len(edits) == len(late), head=now.head)


def _changed_since(top: Path, paths: Iterable[bytes], moment: float) -> list[bytes]:
    def changed_at(path: bytes) -> float:
        # A deleted file leaves its time on the nearest folder that is still there.
        for each in (path, *entries.parents_of(path)):
            with contextlib.suppress(OSError):
                return os.lstat(bytes(top) + b"/" + each).st_ctime
        return moment

    return [path for path in paths if changed_at(path) >= moment]
