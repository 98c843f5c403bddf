"""Merges a worktree's target branch into it, and leaves its uncommitted work uncommitted.

Both merges, of the commits and of the uncommitted work, are computed before anything changes. The
files that both sides changed are written first, and a fast-forward then does the rest. An update
that is killed in between has lost nothing, and another one completes it.
"""

import os
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from moorage.host.repos.git.index import copied_index, restore_index
from moorage.host.repos.git.refs import contains_commit
from moorage.host.repos.git.running import MOORAGE_IDENTITY, change_git, read_git
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.keep.fork import last_squashed
from moorage.host.repos.keep.merge import merge_trees
from moorage.host.repos.trees import entries
from moorage.host.repos.trees.applying import apply_change
from moorage.host.repos.trees.entries import SUBMODULE, Entry
from moorage.host.repos.trees.store import TreeStore, TreeStores
from moorage.host.repos.worktrees import submodules
from moorage.host.repos.worktrees.measuring import unresolved_files
from moorage.host.repos.worktrees.targets import TargetTip
from moorage.host.repos.worktrees.trial_merges import commit_of
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Worktree, some_of
from moorage.protocol.worktree_states import Updated

# The files in a git directory that show an operation in progress.
_IN_PROGRESS = {
    "MERGE_HEAD": "a merge is in progress; finish or abort it",
    "rebase-merge": "a rebase is in progress; finish or abort it",
    "rebase-apply": "a rebase is in progress; finish or abort it",
    "CHERRY_PICK_HEAD": "a cherry-pick is in progress; finish or abort it",
    "REVERT_HEAD": "a revert is in progress; finish or abort it",
    "index.lock": "another git has locked its index; wait for it, or delete index.lock",
}
_FAST_FORWARD = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")


async def update_worktree(
    trees: TreeStores, store: TreeStore, worktree: Worktree, target: TargetTip
) -> Updated:
    """The caller holds the repository's lock."""
    top, path = store.repo.top, worktree.path
    for name, cause in _IN_PROGRESS.items():
        if (store.repo.git_dir / name).exists():
            raise MoorageError("conflict", f"in {path}, {cause}")
    if unresolved := await unresolved_files(store):
        raise MoorageError("conflict", f"{path} has unresolved conflicts in {some_of(unresolved)}")
    tree, head, _ = await store.take_snapshot()
    if head is None:
        raise MoorageError("conflict", f"{path} has no commit yet; make one first")
    count = int((await read_git(top, "rev-list", "--count", f"{head}..{target.commit}", "--")).text)
    if count == 0:
        return Updated(worktree=path, target=target.name, commits=0)

    label = worktree.branch or path
    theirs = await _knowing_of_squash(top, worktree.branch, head, target.commit)
    ours = await commit_of(store, tree, head)
    merged_files, conflicts = await merge_trees(store.git, ours, theirs)
    _refuse(f"{label} conflicts with {target.name} in", conflicts)
    tip = await _merge_commit(top, label, head, target, theirs)
    pin = f"update-{uuid.uuid4()}"
    try:
        with store.holding(tree, merged_files):
            moved = await _move_to(store, (head, tip), (tree, merged_files), pin)
    finally:
        await trees.unpin(pin)
    warnings = await submodules.fill(top, store.repo.main_worktree, moved) if moved else []
    return Updated(worktree=path, target=target.name, commits=count, warnings=tuple(warnings))


def _refuse(cause: str, paths: Iterable[bytes]) -> None:
    if names := summarize_names(paths):
        raise MoorageError("conflict", f"{cause} {some_of(names)}; nothing was changed")


async def _knowing_of_squash(top: Path, branch: str | None, head: str, tip: str) -> str:
    """A commit with the files of `tip`, with which git merges from the branch's last squash on."""
    if not (squashed := await last_squashed(top, branch, [head], tip)):
        return tip
    options = ("--no-gpg-sign", "-p", tip, "-p", squashed, "-m", "trial", f"{tip}^{{tree}}")
    return (await change_git(top, "commit-tree", *options, env=MOORAGE_IDENTITY)).text


async def _merge_commit(top: Path, label: str, head: str, target: TargetTip, theirs: str) -> str:
    """The commit that the worktree's branch moves to. `theirs` is merged in the target's place."""
    if await contains_commit(top, target.commit, head):
        return target.commit
    tree, conflicts = await merge_trees(partial(change_git, top), head, theirs)
    _refuse(f"the commits of {label} conflict with {target.name} in", conflicts)
    signing = await read_git(top, "config", "--type=bool", "commit.gpgSign", ok=(0, 1))
    options = ["-p", head, "-p", target.commit, "-m", f"Merge branch '{target.name}' into {label}"]
    options += ["--gpg-sign"] if signing.text == "true" else []
    return (await change_git(top, "commit-tree", *options, tree)).text


async def _move_to(
    store: TreeStore, commits: tuple[str, str], files: tuple[str, str], pin: str
) -> set[str]:
    """Take HEAD and the files from the first of each pair to the second, or else change nothing.

    Returns the submodules that must follow.
    """
    top, (head, tip), (tree, merged) = store.repo.top, commits, files
    incoming = await entries.changed_entries(store, head, tip)
    rewritten = await entries.changed_entries(store, tree, merged)
    staged = set((await store.git("diff-index", "--cached", "-z", "--name-only", head)).fields)
    uncommitted = staged.union(
        await entries.changed_entries(store, head, tree),
        await entries.changed_entries(store, tip, merged),
    )
    shared = {path: new for path, (_, new) in incoming.items() if path in uncommitted}
    if restaged := staged & shared.keys():
        listing = ("diff-index", "--cached", "-z", "--name-only", tree)
        partly = restaged.intersection((await store.git(*listing)).fields)
        _refuse("stage or unstage the whole of", partly)
    edits = {path: new for path, (_, new) in rewritten.items() if path in uncommitted}
    edited = await entries.edit_tree(store, tree, edits)

    async with copied_index(store.repo) as backup:
        if edits:
            await apply_change(store, tree, edited, pin=pin)
        try:
            # A fast-forward leaves a file alone if the index already has its new version.
            await _set_in_index(top, shared, len(head))
            await change_git(top, "merge", *_FAST_FORWARD, tip)
        except MoorageError as error:
            if shared:
                restore_index(Path(backup["GIT_INDEX_FILE"]), store.repo.git_dir / "index")
            if edits:
                await apply_change(store, edited, tree, pin=pin)
            raise MoorageError(error.code, f"{error.message}; nothing was changed") from None
    if restaged:
        names = b"".join(path + b"\0" for path in restaged)
        await change_git(top, "update-index", "--add", "--remove", "-z", "--stdin", stdin=names)
    links = (path for path, (_, new) in incoming.items() if new and new.mode == SUBMODULE)
    return {os.fsdecode(path) for path in links if path not in uncommitted}


async def _set_in_index(top: Path, wanted: Mapping[bytes, Entry | None], id_length: int) -> None:
    absent = Entry("0", "0" * id_length)
    lines = (
        " ".join(entry or absent).encode() + b"\t%s\0" % path for path, entry in wanted.items()
    )
    if wanted:
        await change_git(top, "update-index", "-z", "--index-info", stdin=b"".join(lines))
