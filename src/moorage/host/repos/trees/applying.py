"""Applies the change between two trees to a worktree's files: exactly, or not at all.

The index and the commits are not touched, so a locked index does not matter.
"""

import asyncio
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.git import filters
from moorage.host.repos.git.running import blocked_filters, read_git
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.trees import entries, file_swap, stand_ins, submodules
from moorage.host.repos.trees.entries import SUBMODULE, EntryChange
from moorage.host.repos.trees.merging import merge_change
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.changes import Comparison
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import some_of

_JOURNAL_PREFIX = "journal-"

log = logging.getLogger(__name__)


async def apply_change(store: TreeStore, before: str, after: str, *, pin: str) -> Comparison:
    """Merge the change from `before` to `after` into the files, and keep their other changes.

    Returns the worktree's trees from before and after this call, which are pinned under `pin`, so
    that applying them in reverse takes it back. Raises `conflict`, having changed nothing, if the
    result would not be exact. The caller holds the repository's lock.
    """
    present = await store.snapshot()
    with store.holding(present):
        (before, after, start), _ = await submodules.as_folders(store, before, after, present)
        await _check_filters(store, before, after)
        end, conflicts = await merge_change(store, before, after, start)
        _refuse("later changes conflict in", conflicts)
        changes = await entries.changed_entries(store, start, end)
        await _check_recorded(store, changes)
        journal = Path(tempfile.mkdtemp(prefix=_JOURNAL_PREFIX, dir=store.folder))
        try:
            paths = await _prepare(store, journal, changes)
            # An edit since the first snapshot would be overwritten, and be in no pin.
            moved = await entries.changed_entries(store, present, await store.snapshot())
            _refuse("something is still writing to", moved.keys() & changes.keys())
            await store.pin(pin, start, end)
            await asyncio.to_thread(file_swap.swap, journal, store.repo.top, paths)
        except OSError as error:
            cause = f"cannot write {shown_name(error.filename or store.repo.top)}: {error.strerror}"
            raise MoorageError("failed", f"{cause}; nothing was changed") from None
        finally:
            if not (journal / "plan").exists():
                await asyncio.to_thread(shutil.rmtree, journal, ignore_errors=True)
        if present == start:
            return store.comparison(start, end, pin)
        # `start` and `end` have submodules as folders, which a later snapshot does not.
        await store.pin(pin, present, result := await store.snapshot())
        return store.comparison(present, result, pin)


def roll_back_unfinished(stores_folder: Path) -> None:
    """Take back each change that an earlier host was killed in the middle of. Blocks."""
    for journal in list(stores_folder.glob(f"*/{_JOURNAL_PREFIX}*")):
        try:
            file_swap.roll_back(journal)
            shutil.rmtree(journal)
        except OSError as error:
            log.warning("cannot restore the files in %s: %s", journal / "old", error)


def _refuse(cause: str, paths: Iterable[bytes]) -> None:
    if names := summarize_names(paths):
        raise MoorageError("conflict", f"{cause} {some_of(names)}; nothing was changed")


async def _check_recorded(store: TreeStore, changes: Mapping[bytes, EntryChange]) -> None:
    """Refuse a change to anything that could not be written, or could not be brought back."""
    sides = [(path, entry) for path, change in changes.items() for entry in change if entry]
    _refuse("git must add or remove the submodule", (p for p, e in sides if e.mode == SUBMODULE))
    names = {entry.id for _, entry in sides}
    reasons = dict.fromkeys(names - (await store.existing(names)).keys(), stand_ins.NOT_KEPT)
    reasons |= {n: stand_ins.reason_of(c) for n, c in (await stand_ins.find(store, names)).items()}
    for reason in sorted(set(reasons.values())):
        paths = (path for path, entry in sides if reasons.get(entry.id) == reason)
        _refuse(f"the change is to a file {reason}:", paths)


async def _check_filters(store: TreeStore, before: str, after: str) -> None:
    top = store.repo.top
    if blocked := await blocked_filters(top):
        paths = await entries.changed_entries(store, before, after)
        cause = "run `moorage commands --trust` first, since the repository's filters must write"
        _refuse(cause, await filters.filtered_by(top, paths, blocked))


async def _prepare(
    store: TreeStore, journal: Path, changes: Mapping[bytes, EntryChange]
) -> list[Path]:
    """Fill the journal with the new and the old files, and return the paths to swap."""
    top, new = store.repo.top, journal / "new"
    new.mkdir()
    written = {path: entry for path, (_, entry) in changes.items() if entry}
    async with entries.index_of(store, written) as env:
        await store.git("checkout-index", "--all", f"--prefix={new}/", env=env)
    removed = changes.keys() - written.keys()
    if any(path.endswith(b".gitignore") for path in changes):
        removed -= await _ignored_afterwards(store, new, removed)
    added = [path for path, (old, _) in changes.items() if old is None]
    in_the_way = await asyncio.to_thread(_in_the_way, top, new, added, removed)
    _refuse("an ignored file is in the way of", in_the_way)
    paths = [Path(os.fsdecode(path)) for path in (*written, *removed)]
    await asyncio.to_thread(file_swap.back_up, journal, top, paths)
    return paths


async def _ignored_afterwards(store: TreeStore, new: Path, paths: set[bytes]) -> set[bytes]:
    """The paths that the ignore rules among the `new` files match.

    Such a file may be absent from a tree only because it was ignored then, so it is not deleted.
    """
    env = {"GIT_DIR": str(store.repo.git_dir), "GIT_WORK_TREE": str(new)}
    names = b"".join(b"./" + path + b"\0" for path in paths)
    checking = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    fields = (await read_git(new, *checking, stdin=names, env=env, ok=(0, 1))).fields
    matches = zip(fields[::4], fields[2::4], fields[3::4], strict=True)
    return {
        path.removeprefix(b"./")
        for source, pattern, path in matches
        if source.endswith(b".gitignore") and not source.startswith(b"/")
        if not pattern.startswith(b"!")
    }


def _in_the_way(top: Path, new: Path, added: list[bytes], removed: set[bytes]) -> list[bytes]:
    """The added paths where the worktree has something that the snapshot does not show."""
    going = {top / os.fsdecode(path) for path in removed}

    def blocked(path: Path) -> bool:
        place = top / path
        if files_above := [top / up for up in path.parents[:-1] if file_swap.is_file(top / up)]:
            return files_above[-1] not in going
        if file_swap.is_file(place):
            return not file_swap.same_file(place, new / path)
        return any(file_swap.is_file(each) and each not in going for each in place.rglob("*"))

    return [path for path in added if blocked(Path(os.fsdecode(path)))]
