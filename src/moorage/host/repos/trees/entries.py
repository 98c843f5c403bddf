"""Reads and edits the entries of git trees.

No index is involved, and only the folders on the way to the given paths are read. So the cost does
not grow with the repository, and a tree of which only some parts were kept can be used.
"""

import contextlib
import os
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.trees.objects import ObjectFolder, as_lines

FOLDER, SUBMODULE, SYMLINK = "040000", "160000", "120000"
FILE, EXECUTABLE = "100644", "100755"
# The paths given to one run of git. Their length must stay within the limit on arguments.
PATHS_PER_COMMAND = 200

_KINDS = {FOLDER: "tree", SUBMODULE: "commit"}


class Entry(NamedTuple):
    mode: str
    id: str


EntryChange = tuple[Entry | None, Entry | None]


def entry_or_none(mode: str, name: str) -> Entry | None:
    """Git prints a mode of zeros for a side on which the path is absent."""
    return Entry(mode, name) if mode.strip("0") else None


def parents_of(path: bytes) -> Iterator[bytes]:
    """The folders around `path`, innermost first. The last is the root, which is empty."""
    while path:
        path = path.rpartition(b"/")[0]
        yield path


async def changed_entries(store: ObjectFolder, before: str, after: str) -> dict[bytes, EntryChange]:
    """The old and the new entry of each file that differs. A rename is two changes."""
    return dict(await _differences(store, before, after))


async def changed_objects(store: ObjectFolder, before: str, after: str) -> set[str]:
    """The ids of the files and folders that differ, on both sides, without the two roots."""
    differences = await _differences(store, before, after, "-t")
    return {entry.id for _, sides in differences for entry in sides if entry}


async def _differences(
    store: ObjectFolder, before: str, after: str, *options: str
) -> list[tuple[bytes, EntryChange]]:
    if before == after:
        return []
    listing = ("diff-tree", "-r", "-z", "--raw", "--no-renames", *options, before, after)
    fields = (await store.git(*listing)).fields
    found = []
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = record[1:].decode().split()
        found.append((path, (entry_or_none(old_mode, old), entry_or_none(new_mode, new))))
    return found


async def entries_around(
    store: ObjectFolder, tree: str, paths: Iterable[bytes]
) -> dict[bytes, Entry]:
    """By path, everything directly inside any folder that leads to one of `paths`."""
    folders = sorted({folder for path in paths for folder in parents_of(path)})
    found = {}
    for start in range(0, len(folders), PATHS_PER_COMMAND):
        # The `./` keeps a name that starts with a colon from being taken for a pathspec.
        wanted = (f"./{os.fsdecode(each)}/" for each in folders[start : start + PATHS_PER_COMMAND])
        for record in (await store.git("ls-tree", "-z", "-t", tree, "--", *wanted)).fields:
            info, path = record.split(b"\t", 1)
            mode, _, name = info.decode().split()
            found[path] = Entry(mode, name)
    return found


async def edit_tree(store: ObjectFolder, tree: str, edits: Mapping[bytes, Entry | None]) -> str:
    """Write `tree` with these paths set. None removes a file, and an emptied folder goes too."""
    if not edits:
        return tree
    contents: dict[bytes, dict[bytes, Entry]] = defaultdict(dict)

    def put(path: bytes, entry: Entry | None, *, removes_folder: bool) -> None:
        folder, _, name = path.rpartition(b"/")
        if entry:
            contents[folder][name] = entry
        elif (old := contents[folder].get(name)) and (old.mode == FOLDER) == removes_folder:
            del contents[folder][name]

    for path, entry in (await entries_around(store, tree, edits)).items():
        put(path, entry, removes_folder=False)
    for path, edit in edits.items():
        put(path, edit, removes_folder=False)
    by_depth = defaultdict(list)
    for folder in {folder for path in edits for folder in parents_of(path)} - {b""}:
        by_depth[folder.count(b"/")].append(folder)
    for depth in sorted(by_depth, reverse=True):
        filled = [folder for folder in by_depth[depth] if contents[folder]]
        names = await _write_trees(store, [contents[folder] for folder in filled])
        made = {folder: Entry(FOLDER, name) for folder, name in zip(filled, names, strict=True)}
        for folder in by_depth[depth]:
            put(folder, made.get(folder), removes_folder=True)
    return (await _write_trees(store, [contents[b""]]))[0]


async def _write_trees(store: ObjectFolder, trees: Sequence[Mapping[bytes, Entry]]) -> list[str]:
    def line(name: bytes, entry: Entry) -> bytes:
        return f"{entry.mode} {_KINDS.get(entry.mode, 'blob')} {entry.id}\t".encode() + name + b"\0"

    batch = b"".join(b"".join(line(*item) for item in tree.items()) + b"\0" for tree in trees)
    return (await store.git("mktree", "-z", "--batch", "--missing", stdin=batch)).text.split()


async def write_blob(store: ObjectFolder, content: bytes) -> str:
    return (await store.git("hash-object", "-w", "--stdin", stdin=content)).text


async def write_blobs(store: ObjectFolder, contents: Sequence[bytes]) -> list[str]:
    if not contents:
        return []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        hashing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        return (await store.git(*hashing, stdin=b"\n".join(map(bytes, paths)))).text.split()


async def read_blobs(store: ObjectFolder, names: Iterable[str]) -> dict[str, bytes]:
    """The content of each of these objects that can be read."""
    if not (lines := as_lines(names)):
        return {}
    output = (await store.git("cat-file", "--batch", "--buffer", stdin=lines)).stdout
    found, at = {}, 0
    while at < len(output):
        start = output.index(b"\n", at) + 1
        name, *rest = output[at:start].decode().split()
        at = start
        if rest != ["missing"]:
            found[name] = output[start : start + int(rest[1])]
            at += int(rest[1]) + 1
    return found


@contextlib.asynccontextmanager
async def index_of(
    store: ObjectFolder, entries: Mapping[bytes, Entry]
) -> AsyncIterator[dict[str, str]]:
    """Yield the variables that make git use a temporary index with only these entries."""
    with tempfile.TemporaryDirectory(prefix="moorage-index-") as folder:
        env = {
            "GIT_INDEX_FILE": f"{folder}/index",
            "GIT_CONFIG_PARAMETERS": "'core.sparseCheckout=false' 'core.ignoreStat=false'",
        }
        if entries:
            lines = b"".join(f"{e.mode} {e.id}\t".encode() + p + b"\0" for p, e in entries.items())
            await store.git("update-index", "-z", "--index-info", stdin=lines, env=env)
        yield env


async def read_index(store: ObjectFolder, env: Mapping[str, str]) -> dict[bytes, Entry]:
    records = (await store.git("ls-files", "-z", "--stage", env=env)).fields
    split = (record.split(b"\t", 1) for record in records)
    return {path: Entry(*info.decode().split()[:2]) for info, path in split}
