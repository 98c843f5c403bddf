"""Compares two trees: lists the files that differ, and makes their patches."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.changes import Changes, Comparison, FileChange, ReadPatch, ReviewSettings
from moorage.protocol.errors import MoorageError

MAX_DIFF_BYTES = 64 << 20
_SUBMODULE_MODE = "160000"
_OBJECT_ID = "(?:[0-9a-f]{40}|[0-9a-f]{64})"
_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}
# Makes git report a file over this size as binary, without reading it.
_SKIP_LARGE_FILES = {"GIT_CONFIG_PARAMETERS": "'core.bigFileThreshold=8m'"}


class DiffEntry(NamedTuple):
    """A file in the output of `git diff-tree -z --raw --numstat`. A binary one has no `lines`."""

    modes: tuple[str, str]
    objects: tuple[str, str]
    status: str
    paths: tuple[bytes, ...]
    lines: tuple[int, int] | None


def parse_entries(fields: list[bytes]) -> Iterator[DiffEntry]:
    """Git prints a raw record for every file, and then their line counts in the same order."""
    rest = iter(fields)
    raw_entries = []
    counted = 0
    for field in rest:
        if field.startswith(b":"):
            old_mode, new_mode, old, new, status = field[1:].decode().split()
            paths = tuple(next(rest) for _ in range(2 if status[0] == "R" else 1))
            raw_entries.append(DiffEntry((old_mode, new_mode), (old, new), status[0], paths, None))
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:  # The two names of a rename follow.
            next(rest), next(rest)
        lines = None if added == b"-" else (int(added), int(removed))
        yield raw_entries[counted]._replace(lines=lines)
        counted += 1


async def compare(store: TreeStore, comparison: Comparison, settings: ReviewSettings) -> Changes:
    listing = ("diff-tree", "-r", "-z", "--raw", "--numstat", "-M", *_tree_ids(comparison))
    entries = list(parse_entries((await store.git(*listing, env=_SKIP_LARGE_FILES)).fields))
    listed = entries[: settings.max_files]
    objects = "".join(f"{name}\n" for entry in listed for name in entry.objects).encode()
    sizes = await store.git("cat-file", "--batch-check", stdin=objects)
    huge = store.placeholders() | {
        words[0]
        for words in map(str.split, sizes.text.splitlines())
        if words[1] == "blob" and int(words[2]) > settings.max_file_bytes
    }
    return Changes(
        comparison=comparison,
        files=[_file_change(entry, huge) for entry in listed],
        count=len(entries),
        insertions=sum(entry.lines[0] for entry in entries if entry.lines),
        deletions=sum(entry.lines[1] for entry in entries if entry.lines),
    )


async def patch(store: TreeStore, call: ReadPatch) -> bytes:
    """The hunks of one file, without the header. The call's key is the two blob ids."""
    if not re.fullmatch(f"{_OBJECT_ID}-{_OBJECT_ID}", call.key):
        raise MoorageError("invalid", f"{call.key[:80]!r} is not the key of a changed file")
    objects = call.key.split("-")
    for side, name in enumerate(objects):
        if not name.strip("0"):  # The file is absent on this side, so use an empty blob.
            objects[side] = (await store.git("hash-object", "-w", "--stdin", stdin=b"")).text
    options = [f"--unified={call.context}", "--text", "--inter-hunk-context=0"]
    if call.ignore_space:
        options.append("--ignore-all-space")
    env = {"GIT_CONFIG_PARAMETERS": "'diff.suppressBlankEmpty=false'"}
    text = (await store.git("diff", *options, *objects, "--", env=env)).stdout
    return text[start + 1 :] if (start := text.find(b"\n@@ ")) >= 0 else b""


async def whole_diff(store: TreeStore, comparison: Comparison) -> bytes:
    args = ("diff-tree", "-r", "-p", "-M", *_tree_ids(comparison))
    return (await store.git(*args, env=_SKIP_LARGE_FILES, limit=MAX_DIFF_BYTES)).stdout


def _tree_ids(comparison: Comparison) -> tuple[str, str]:
    trees = comparison.before, comparison.after
    if not all(re.fullmatch(_OBJECT_ID, tree) for tree in trees):
        raise MoorageError("invalid", "a comparison names two trees by their whole ids")
    return trees


def _file_change(entry: DiffEntry, huge: set[str]) -> FileChange:
    notice: Literal["binary", "huge", "submodule", "type", "same"] | None = None
    if _SUBMODULE_MODE in entry.modes:
        notice = "submodule"
    elif entry.status == "T":
        notice = "type"
    elif entry.lines == (0, 0) or entry.objects[0] == entry.objects[1]:
        notice = "same"
    elif huge.intersection(entry.objects):
        notice = "huge"
    elif entry.lines is None:
        notice = "binary"
    insertions, deletions = entry.lines or (0, 0)
    return FileChange(
        path=shown_name(entry.paths[-1]),
        old_path=shown_name(entry.paths[0]) if entry.status == "R" else None,
        status=_STATUS.get(entry.status, "modified"),
        key="-".join(entry.objects),
        insertions=insertions,
        deletions=deletions,
        notice=notice,
    )
