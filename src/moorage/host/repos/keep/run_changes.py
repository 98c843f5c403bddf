"""Tells the changes of one run from other people's: the user's files, and commits brought in."""

import asyncio
import re
from typing import NamedTuple

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, merge_heads, resolve_commit
from moorage.host.repos.git.running import read_git
from moorage.host.repos.trees import entries
from moorage.host.repos.trees.entries import FOLDER
from moorage.host.repos.trees.merging import merge_change
from moorage.host.repos.trees.store import TreeStore

MAX_REFLOG_ENTRIES = 2000
# The reflog's entries for a commit that was made in this worktree, and not only checked out.
_MADE_HERE = re.compile(
    r"(commit|cherry-pick|revert|am)\b"
    r"|[^:]*\((pick|reword|edit|squash|fixup|continue|merge)\):"
    r"|[^:]*: Merge made"
)


class Overlaid(NamedTuple):
    tree: str
    replaced: list[bytes]  # The files that did not merge, and so were taken whole.


class SeparatedRun(NamedTuple):
    on_head: str  # The tree `head` with as much of the run's change as the worktree still has.
    mixed: list[bytes]  # The files of that tree that hold other uncommitted work too.
    without_run: str  # The worktree's tree with that change taken out.


async def separate_run(
    store: TreeStore, before: str, after: str, now: str, head: str
) -> SeparatedRun:
    """The run went from `before` to `after`, and the worktree's tree is `now`."""
    without_run = (await _overlay(store, after, before, now)).tree
    return SeparatedRun(*await _overlay(store, without_run, now, head), without_run)


async def with_commits_brought_in(store: TreeStore, before: str, first_head: str) -> str:
    """The tree `before`, plus what rebases, merges and pulls have added since `first_head`."""
    top, known = store.repo.top, [first_head]
    for tip in await tips_brought_in(store.repo, first_head):
        if base := (await read_git(top, "merge-base", tip, *known, ok=(0, 1))).text:
            before = (await _overlay(store, base, tip, before)).tree
        known.append(tip)
    return before


async def tips_brought_in(repo: RepoFolders, first_head: str) -> list[str]:
    """The newest commits since `first_head` that another branch has and that were not made here."""
    top, merging = repo.top, await asyncio.to_thread(merge_heads, repo)
    head = await resolve_commit(top, "HEAD")
    if not head or {head, *merging} == {first_head} or not await resolve_commit(top, first_head):
        return []
    span = ("rev-list", "--parents", f"{first_head}..{head}", *merging)
    rows = map(str.split, (await read_git(top, *span, "--")).text.splitlines())
    parents = {commit: rest for commit, *rest in rows}
    branch = (await read_git(top, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))).text
    others = ("--not", f"--exclude={branch.removeprefix(LOCAL_REFS)}", "--branches", "--remotes")
    own = {row.split()[0] for row in (await read_git(top, *span, *others, "--")).text.splitlines()}
    listing = ("--walk-reflogs", f"--max-count={MAX_REFLOG_ENTRIES}", "--format=%H %gs", "HEAD")
    for line in (await read_git(top, "log", *listing, "--")).text.splitlines():
        commit, _, action = line.partition(" ")
        if _MADE_HERE.match(action):
            own.add(commit)
    foreign = [commit for commit in parents if commit not in own]
    older = {parent for commit in foreign for parent in parents[commit]}
    return [commit for commit in foreign if commit not in older]


async def _overlay(store: TreeStore, before: str, after: str, onto: str) -> Overlaid:
    """As `merge_change`, but a file that conflicts is taken from `after`."""
    merged = await merge_change(store, before, after, onto)
    if not merged.conflicts:
        return Overlaid(merged.tree, [])
    found = await entries.entries_around(store, after, merged.conflicts)
    files = {path: entry for path, entry in found.items() if entry.mode != FOLDER}
    whole = {path: files.get(path) for path in merged.conflicts}
    rest = await merge_change(store, await entries.edit_tree(store, before, whole), after, onto)
    return Overlaid(await entries.edit_tree(store, rest.tree, whole), merged.conflicts)
