"""Narrows a review to the files and hunks that the user chose."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.keep.hunks import without_hunks
from moorage.host.repos.trees import diffs, entries
from moorage.host.repos.trees.diffs import DiffEntry
from moorage.host.repos.trees.entries import EXECUTABLE, FILE, Entry, entry_or_none, parents_of
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.changes import ReadPatch
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import FilePart
from moorage.protocol.projects import some_of

_WHOLE_FILE = 100_000_000  # Lines of context.


class Selection(NamedTuple):
    tree: str
    kept: set[bytes]  # The paths at which `tree` differs from the tree before.
    left: set[bytes]  # The paths at which it differs from the tree after.


async def select(
    store: TreeStore, before: str, after: str, only: Sequence[str], leave_out: Sequence[FilePart]
) -> Selection:
    """The tree `after`, without the changes since `before` that are not chosen."""
    edits: dict[bytes, Entry | None] = {}
    if only or leave_out:
        changed = _ChangedFiles(await diffs.list_changed(store, before, after))
        dropped = changed.all - {f for path in only for f in changed.at(path)} if only else set()
        hunks: dict[DiffEntry, list[str]] = defaultdict(list)
        for part in leave_out:
            if part.hunks:
                hunks[changed.text_file(part.path)] += part.hunks
            else:
                dropped.update(changed.at(part.path))
        for file in hunks.keys() - dropped:
            if entry := await _without_hunks(store, before, after, file, hunks[file]):
                edits[file.paths[-1]] = entry
            else:
                dropped.add(file)
        for file in dropped:
            edits[file.paths[-1]] = None
            edits[file.paths[0]] = entry_or_none(file.modes[0], file.objects[0])
        _check_separable(changed.all - dropped, edits)
    tree = await entries.edit_tree(store, after, edits)
    kept, left = [await entries.changed_entries(store, other, tree) for other in (before, after)]
    return Selection(tree, set(kept), set(left))


class _ChangedFiles:
    """Finds changed files by name or by folder. A renamed file is found by either name."""

    def __init__(self, files: Sequence[DiffEntry]) -> None:
        self.all = set(files)
        self._within: dict[str, list[DiffEntry]] = defaultdict(list)
        self._named = {shown_name(file.paths[-1]): file for file in files}
        for file in files:
            for name in {name for path in file.paths for name in (path, *parents_of(path))}:
                self._within[shown_name(name) or "."].append(file)

    def at(self, path: str) -> list[DiffEntry]:
        if not (found := self._within.get(path and posixpath.normpath(path))):
            raise MoorageError(
                "not_found",
                f"the review has no change in {path[:200]!r} that can be chosen; "
                "nothing was changed",
            )
        return found

    def text_file(self, path: str) -> DiffEntry:
        self.at(path)
        file = self._named.get(posixpath.normpath(path))
        if not file or not file.lines:
            raise MoorageError("invalid", f"{path[:200]} has no hunks; choose it whole")
        return file


async def _without_hunks(
    store: TreeStore, before: str, after: str, file: DiffEntry, headers: list[str]
) -> Entry | None:
    """The file's new entry, or None if its one hunk is the whole change, as for a new file."""
    reading = ReadPatch("", store.comparison(before, after), "-".join(file.objects), _WHOLE_FILE)
    contents = await entries.read_blobs(store, file.objects)
    old, new = (contents.get(name, b"") for name in file.objects)
    try:
        content = without_hunks(old, new, await diffs.patch(store, reading), headers)
    except MoorageError as error:
        raise MoorageError(error.code, f"{shown_name(file.paths[-1])}: {error.message}") from None
    if not {FILE, EXECUTABLE}.issuperset(file.modes):
        return None
    return Entry(file.modes[1], await entries.write_blob(store, content))


def _check_separable(chosen: set[DiffEntry], edits: dict[bytes, Entry | None]) -> None:
    """Where a file became a folder or the reverse, a tree cannot have both."""
    files = {file.paths[-1] for file in chosen if file.status != "D"}
    files |= {path for path, entry in edits.items() if entry}
    if both := {folder for path in files for folder in parents_of(path)} & files:
        raise MoorageError(
            "invalid",
            f"{some_of(summarize_names(both))} would be both a file and a folder; "
            "choose the file and the folder's files together",
        )
