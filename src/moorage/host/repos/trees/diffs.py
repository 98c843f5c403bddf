"""Compares two trees: lists the files that differ, and makes their patches."""

import contextlib
import os
import re
from collections.abc import AsyncIterator, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.repos.trees import stand_ins, submodules
from moorage.host.repos.trees.entries import SUBMODULE, write_blob
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.changes import Changes, Comparison, FileChange, ReadPatch, ReviewSettings
from moorage.protocol.errors import MoorageError

MAX_DIFF_BYTES = 64 << 20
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


def no_longer_kept() -> MoorageError:
    return MoorageError(
        "not_found",
        "these changes are no longer kept; the oldest go when a repository's changes fill "
        "`review.store_megabytes`",
    )


@contextlib.asynccontextmanager
async def explaining_expiry(store: TreeStore, comparison: Comparison) -> AsyncIterator[None]:
    """Replace git's error with a clear one if the comparison's trees are gone."""
    trees = _tree_ids(comparison)
    try:
        yield
    except MoorageError as error:
        if error.code == "failed" and (await store.existing(trees)).keys() != set(trees):
            raise no_longer_kept() from None
        raise


async def compare(store: TreeStore, comparison: Comparison, settings: ReviewSettings) -> Changes:
    """List the files that differ. A submodule is followed by the files that differ inside it."""
    async with explaining_expiry(store, comparison):
        try:
            entries, inner = await _list_entries(store, comparison)
        except MoorageError:
            before, after = await stand_ins.for_missing_files(store, *_tree_ids(comparison))
            comparison = replace(comparison, before=before, after=after)
            entries, inner = await _list_entries(store, comparison)
    listed = entries[: settings.max_files]
    sizes = await store.existing({name for entry in listed for name in entry.objects})
    binary = (name for entry in listed if entry.lines is None for name in entry.objects)
    reasons = {n: stand_ins.reason_of(c) for n, c in (await stand_ins.find(store, binary)).items()}
    huge = {n for n, info in sizes.items() if info.size > settings.max_file_bytes}
    huge |= {name for name, reason in reasons.items() if reason == stand_ins.TOO_LARGE}
    return Changes(
        comparison=comparison,
        files=[_file_change(entry, huge, reasons, inner) for entry in listed],
        count=len(entries),
        insertions=sum(entry.lines[0] for entry in entries if entry.lines),
        deletions=sum(entry.lines[1] for entry in entries if entry.lines),
    )


async def list_changed(store: TreeStore, *args: str) -> list[DiffEntry]:
    """The files that differ, with renames. `args` is two trees, and any pathspecs."""
    options = ("-r", "-z", "--raw", "--numstat", "-M")
    output = await store.git("diff-tree", *options, *args, env=_SKIP_LARGE_FILES)
    return list(parse_entries(output.fields))


async def _list_entries(
    store: TreeStore, comparison: Comparison
) -> tuple[list[DiffEntry], list[bytes]]:
    """The entries, and the paths of the submodules whose files are among them."""

    if comparison.before == comparison.after:  # Nothing is stored for equal trees.
        return [], []
    entries = await list_changed(store, comparison.before, comparison.after)
    if not any(SUBMODULE in entry.modes for entry in entries):
        return entries, []
    inside, paths = await _inside_submodules(store, comparison)
    entries += await list_changed(store, *inside) if inside else []
    return sorted(entries, key=lambda entry: entry.paths[-1].split(b"/")), paths


async def _inside_submodules(
    store: TreeStore, comparison: Comparison
) -> tuple[list[str], list[bytes]]:
    """The arguments that make `diff-tree` compare the files of submodules, and their paths."""
    trees, opened = await submodules.as_folders(store, comparison.before, comparison.after)
    pathspecs = [f":(literal){os.fsdecode(path)}" for path in opened]
    return ([*trees, "--", *pathspecs] if opened else []), list(opened)


async def patch(store: TreeStore, call: ReadPatch) -> bytes:
    """The hunks of one file, without the header. The call's key is the two blob ids."""
    if not re.fullmatch(f"{_OBJECT_ID}-{_OBJECT_ID}", call.key):
        raise MoorageError("invalid", f"{call.key[:80]!r} is not the key of a changed file")
    objects = call.key.split("-")
    for side, name in enumerate(objects):
        if not name.strip("0"):  # The file is absent on this side, so use an empty blob.
            objects[side] = await write_blob(store, b"")
    if (await store.existing(objects)).keys() != set(objects):
        raise no_longer_kept()
    options = [f"--unified={call.context}", "--text", "--inter-hunk-context=0"]
    if call.ignore_space:
        options.append("--ignore-all-space")
    env = {"GIT_CONFIG_PARAMETERS": "'diff.suppressBlankEmpty=false'"}
    text = (await store.git("diff", *options, *objects, "--", env=env)).stdout
    return text[start + 1 :] if (start := text.find(b"\n@@ ")) >= 0 else b""


async def whole_diff(store: TreeStore, comparison: Comparison) -> bytes:
    async def text(*args: str) -> bytes:
        options = {"env": _SKIP_LARGE_FILES, "limit": MAX_DIFF_BYTES}
        return (await store.git("diff-tree", "-r", "-p", "-M", *args, **options)).stdout

    if comparison.before == comparison.after:
        return b""
    async with explaining_expiry(store, comparison):
        whole = await text(comparison.before, comparison.after)
        inside, _ = await _inside_submodules(store, comparison)
        return whole + await text(*inside) if inside else whole


def _tree_ids(comparison: Comparison) -> tuple[str, str]:
    trees = comparison.before, comparison.after
    if not all(re.fullmatch(_OBJECT_ID, tree) for tree in trees):
        raise MoorageError("invalid", "a comparison names two trees by their whole ids")
    return trees


def _file_change(
    entry: DiffEntry, huge: set[str], reasons: dict[str, str], inner: list[bytes]
) -> FileChange:
    notice: Literal["binary", "huge", "submodule", "type", "same"] | None = None
    if SUBMODULE in entry.modes:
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
    submodule = next((path for path in inner if entry.paths[-1].startswith(path + b"/")), None)
    reason = reasons.get(entry.objects[1]) or reasons.get(entry.objects[0])
    return FileChange(
        path=shown_name(entry.paths[-1]),
        old_path=shown_name(entry.paths[0]) if entry.status == "R" else None,
        status=_STATUS.get(entry.status, "modified"),
        key="-".join(entry.objects),
        insertions=insertions,
        deletions=deletions,
        notice=notice,
        submodule=shown_name(submodule) if submodule else None,
        unrecorded=reason and f"A file {reason}.",
    )
