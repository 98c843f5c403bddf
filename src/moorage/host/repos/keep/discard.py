"""Takes files or hunks of a review out of the worktree, and puts them back."""

import contextlib
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from moorage.home.files import write_atomically
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.keep.history import forget_discarded, read_history, record_discarded
from moorage.host.repos.keep.review import ReviewState, read_review, require_as_shown
from moorage.host.repos.keep.selection import Selection, select
from moorage.host.repos.trees import diffs, entries
from moorage.host.repos.trees.applying import apply_change
from moorage.host.repos.trees.store import TreeStore, TreeStores
from moorage.protocol.checkouts import DiscardInCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import Discarded

# How many of a worktree's discards can be undone.
MAX_DISCARDS = 100


class _Discard(Struct, frozen=True):
    id: str
    branch: str | None
    files: tuple[str, ...]
    # The worktree's trees around the discard, which a pin of the same id keeps.
    before: str
    after: str


async def discard(stores: TreeStores, store: TreeStore, call: DiscardInCheckout) -> Discarded:
    if not call.parts:
        raise MoorageError("invalid", "name a file to discard")
    review = await read_review(store, call.into, call.run)
    await require_as_shown(store, review, call.expect, call.expect_base)
    rest = await select(store, review.fork.tree, review.tree, (), call.parts)
    name, branch = f"discard-{os.urandom(4).hex()}", review.worktree.branch
    history = await read_history(store.repo.top, review)
    applied = await apply_change(store, review.tree, await _after(store, review, rest), pin=name)
    made = _Discard(name, branch, summarize_names(rest.left), applied.before, applied.after)
    discards = [*_read_discards(store), made]
    write_atomically(_file(store), msgspec.json.encode(discards[-MAX_DISCARDS:]))
    if branch and rest.left & history.paths:
        await record_discarded(store.repo.top, branch, name)
    for old in discards[:-MAX_DISCARDS]:
        await stores.unpin(old.id)
    return Discarded(id=name, files=made.files)


async def _after(store: TreeStore, review: ReviewState, rest: Selection) -> str:
    """A file that a run shares with the user goes back to the user's version, not to HEAD's."""
    mixed = (rest.left - rest.kept).intersection(review.mixed)
    if not (mixed and review.without_run):
        return rest.tree
    users = await entries.entries_around(store, review.without_run, mixed)
    return await entries.edit_tree(store, rest.tree, {path: users.get(path) for path in mixed})


async def undo_discard(stores: TreeStores, store: TreeStore, wanted: str | None) -> Discarded:
    discards = _read_discards(store)
    made = next((each for each in reversed(discards) if wanted in (None, each.id)), None)
    if made is None:
        raise MoorageError("not_found", "there is no such discard to undo in this worktree")
    async with diffs.explaining_expiry(store, store.comparison(made.before, made.after)):
        await apply_change(store, made.after, made.before, pin=f"{made.id}-undone")
    discards.remove(made)
    write_atomically(_file(store), msgspec.json.encode(discards))
    if made.branch:
        await forget_discarded(store.repo.top, made.branch, made.id)
    for pin in (made.id, f"{made.id}-undone"):
        await stores.unpin(pin)
    return Discarded(id=made.id, files=made.files)


def _file(store: TreeStore) -> Path:
    """The list is in the worktree's git folder, so that it goes when the worktree does."""
    return store.repo.git_dir / "moorage-discards.1.json"


def _read_discards(store: TreeStore) -> list[_Discard]:
    with contextlib.suppress(FileNotFoundError, msgspec.MsgspecError):
        return msgspec.json.decode(_file(store).read_bytes(), type=list[_Discard])
    return []
