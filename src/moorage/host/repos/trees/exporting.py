"""Copies a tree from our store into the repository, so that it can be committed."""

import os

from moorage.host.file_names import shown_name
from moorage.host.repos.git import filters
from moorage.host.repos.git.running import blocked_filters, change_git
from moorage.host.repos.trees import entries, stand_ins, submodules
from moorage.host.repos.trees.entries import EXECUTABLE, FILE, SUBMODULE, Entry
from moorage.host.repos.trees.objects import as_lines
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.errors import MoorageError


async def export_tree(store: TreeStore, tree: str, base: str) -> str:
    """Give the repository all that `tree` adds to `base`, which it has. Returns the real tree.

    That is `tree` with the worktree's file in place of each stand-in, and with the filters run.
    Raises `conflict` if such a file has changed, or if a submodule has uncommitted files.
    """
    changes = await entries.changed_entries(store, base, tree)
    added = {path: entry for path, (_, entry) in changes.items() if entry}
    for path, entry in added.items():
        if entry.mode == SUBMODULE and await submodules.is_uncommitted(store, entry.id):
            raise MoorageError(
                "conflict",
                f"the submodule {shown_name(path)} has uncommitted files; commit them in it first",
            )
    found = await stand_ins.find(store, (entry.id for entry in added.values()))
    real = {
        path: Entry(entry.mode, await _store_file(store, path, found[entry.id]))
        for path, entry in added.items()
        if entry.id in found
    }
    top = store.repo.top
    files = [p for p, entry in added.items() if p not in real and entry.mode in (FILE, EXECUTABLE)]
    for path in await filters.filtered_by(top, files, await blocked_filters(top)):
        real[path] = Entry(added[path].mode, await _store_filtered(store, path, added[path].id))
    tree = await entries.edit_tree(store, tree, real)
    await copy_objects(store, {tree, *await entries.changed_objects(store, base, tree)})
    return tree


async def _store_file(store: TreeStore, path: bytes, stand_in: bytes) -> str:
    file = store.repo.top / os.fsdecode(path)

    def check_unchanged() -> None:
        reason = stand_ins.reason_of(stand_in)
        if not file.is_file() or stand_ins.content_for(reason, file.lstat()) != stand_in:
            raise _changed_since(path)

    check_unchanged()
    stored = await change_git(store.repo.top, "hash-object", "-w", "--", os.fsdecode(path))
    check_unchanged()
    return stored.text


async def _store_filtered(store: TreeStore, path: bytes, shown: str) -> str:
    """In a repository that is not trusted, a snapshot has a file as it is before its filter."""
    name = os.fsdecode(path)
    stored = (await change_git(store.repo.top, "hash-object", "-w", "--", name)).text
    if shown not in (stored, (await store.git("hash-object", "--", name)).text):
        raise _changed_since(path)
    return stored


def _changed_since(path: bytes) -> MoorageError:
    return MoorageError("conflict", f"{shown_name(path)} has changed since it was shown")


async def copy_objects(store: TreeStore, names: set[str]) -> None:
    repository = {"GIT_OBJECT_DIRECTORY": str(store.repo.common_dir / "objects")}
    only_repository = repository | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}
    checked = await store.git(
        "cat-file", "--batch-check", stdin=as_lines(names), env=only_repository
    )
    absent = {line.split()[0] for line in checked.text.splitlines() if line.endswith(" missing")}
    # The commits of submodules belong in the submodules' own repositories.
    wanted = [
        name for name, info in (await store.existing(absent)).items() if info.kind != "commit"
    ]
    if wanted:
        pack = await store.git("pack-objects", "-q", "--stdout", stdin=as_lines(wanted))
        await store.git("unpack-objects", "-q", stdin=pack.stdout, env=only_repository)
