"""Puts the change between two trees onto a third, by a three-way merge of each changed file.

Only the changed paths are read, so the two trees may be those of a pin. Renames are not followed:
a change to a file that has moved since is a conflict.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.trees import entries
from moorage.host.repos.trees.entries import EXECUTABLE, FILE, FOLDER, Entry, parents_of
from moorage.host.repos.trees.objects import ObjectFolder


class Merged(NamedTuple):
    tree: str  # Meaningless if there are conflicts.
    conflicts: list[bytes]


async def merge_change(store: ObjectFolder, before: str, after: str, onto: str) -> Merged:
    changes = await entries.changed_entries(store, before, after)
    around = await entries.entries_around(store, onto, changes)
    files = {path: entry for path, entry in around.items() if entry.mode != FOLDER}
    edits, conflicts = dict[bytes, Entry | None](), []
    for path, (old, new) in changes.items():
        present = files.get(path)
        if present == old:
            edits[path] = new
        elif present != new:
            if merged := await _merge_file(store, old, new, present):
                edits[path] = merged
            else:
                conflicts.append(path)
    # A new file cannot go below what is now a file.
    files_left = {path for path, entry in (files | edits).items() if entry}
    conflicts += [p for p, e in edits.items() if e and not files_left.isdisjoint(parents_of(p))]
    # Nor can it replace a folder, unless the change empties that folder.
    if over_folders := [p for p, e in edits.items() if e and p in around and p not in files]:
        emptied = await entries.edit_tree(store, onto, {p: e for p, e in edits.items() if not e})
        left = await entries.entries_around(store, emptied, over_folders)
        conflicts += [path for path in over_folders if path in left]
    if conflicts:
        return Merged(onto, sorted(set(conflicts)))
    return Merged(await entries.edit_tree(store, onto, edits), [])


async def _merge_file(
    store: ObjectFolder, old: Entry | None, new: Entry | None, present: Entry | None
) -> Entry | None:
    """The entry with both changes to `old`, or None if they conflict."""
    if not (old and new and present) or {old.mode, new.mode, present.mode} - {FILE, EXECUTABLE}:
        return None
    mode = present.mode if new.mode == old.mode else new.mode
    if new.id == old.id or present.id in (old.id, new.id):
        return Entry(mode, present.id if new.id == old.id else new.id)
    names = (present.id, old.id, new.id)
    contents = await entries.read_blobs(store, names)
    if len(contents) < len(names):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            Path(folder, name).write_bytes(contents[name])
        # The exit status counts the conflicts, and is 255 for binary files.
        paths = (f"{folder}/{name}" for name in names)
        merged = await store.git("merge-file", "--quiet", "--stdout", *paths, ok=range(256))
    return None if merged.code else Entry(mode, await entries.write_blob(store, merged.stdout))
