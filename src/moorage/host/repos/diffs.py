"""Comparing two trees: the files that differ, and their patches."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorage.host.repos.repository import shown
from moorage.host.repos.trees import Store
from moorage.protocol.changes import Changes, Comparison, FileChange, ReadPatch, ReviewSettings
from moorage.protocol.errors import MoorageError

MAX_DIFF_BYTES = 64 << 20
_SUBMODULE = "160000"
_OBJECT = "(?:[0-9a-f]{40}|[0-9a-f]{64})"
_STATUS: dict[str, Literal["added", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}
# Git calls a larger file binary without reading it.
_UNREAD = {"GIT_CONFIG_PARAMETERS": "'core.bigFileThreshold=8m'"}


class Entry(NamedTuple):
    """A file in the output of `git diff-tree -z --raw --numstat`. A binary one has no `lines`."""

    modes: tuple[str, str]
    objects: tuple[str, str]
    status: str
    paths: tuple[bytes, ...]
    lines: tuple[int, int] | None


def parse_entries(fields: list[bytes]) -> Iterator[Entry]:
    rest = iter(fields)
    waiting = []
    counted = 0
    for field in rest:
        if field.startswith(b":"):
            old_mode, new_mode, old, new, status = field[1:].decode().split()
            paths = tuple(next(rest) for _ in range(2 if status[0] == "R" else 1))
            waiting.append(Entry((old_mode, new_mode), (old, new), status[0], paths, None))
            continue
        added, removed, path = field.split(b"\t", 2)
        if not path:  # The two names of a rename follow.
            next(rest), next(rest)
        lines = None if added == b"-" else (int(added), int(removed))
        yield waiting[counted]._replace(lines=lines)
        counted += 1


async def compare(store: Store, comparison: Comparison, settings: ReviewSettings) -> Changes:
    listing = ("diff-tree", "-r", "-z", "--raw", "--numstat", "-M", *_trees(comparison))
    entries = list(parse_entries((await store.git(*listing, env=_UNREAD)).fields))
    listed = entries[: settings.max_files]
    objects = "".join(f"{name}\n" for entry in listed for name in entry.objects).encode()
    sizes = await store.git("cat-file", "--batch-check", stdin=objects)
    huge = store.stand_ins() | {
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


async def patch(store: Store, call: ReadPatch) -> bytes:
    if not re.fullmatch(f"{_OBJECT}-{_OBJECT}", call.key):
        raise MoorageError("invalid", f"{call.key[:80]!r} is not the key of a changed file")
    objects = call.key.split("-")
    for side, name in enumerate(objects):
        if not name.strip("0"):
            objects[side] = (await store.git("hash-object", "-w", "--stdin", stdin=b"")).text
    options = [f"--unified={call.context}", "--text", "--inter-hunk-context=0"]
    if call.ignore_space:
        options.append("--ignore-all-space")
    env = {"GIT_CONFIG_PARAMETERS": "'diff.suppressBlankEmpty=false'"}
    text = (await store.git("diff", *options, *objects, "--", env=env)).stdout
    return text[start + 1 :] if (start := text.find(b"\n@@ ")) >= 0 else b""


async def whole_diff(store: Store, comparison: Comparison) -> bytes:
    diffing = ("diff-tree", "-r", "-p", "-M", *_trees(comparison))
    return (await store.git(*diffing, env=_UNREAD, limit=MAX_DIFF_BYTES)).stdout


def _trees(comparison: Comparison) -> tuple[str, str]:
    trees = comparison.before, comparison.after
    if not all(re.fullmatch(_OBJECT, tree) for tree in trees):
        raise MoorageError("invalid", "a comparison names two trees by their whole ids")
    return trees


def _file_change(entry: Entry, huge: set[str]) -> FileChange:
    notice: Literal["binary", "huge", "submodule", "type", "same"] | None = None
    if _SUBMODULE in entry.modes:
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
        path=shown(entry.paths[-1]),
        old_path=shown(entry.paths[0]) if entry.status == "R" else None,
        status=_STATUS.get(entry.status, "modified"),
        key="-".join(entry.objects),
        insertions=insertions,
        deletions=deletions,
        notice=notice,
    )
