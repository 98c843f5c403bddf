"""The three methods of Keep: commit only, commit and merge, or commit and open a pull request.

Every check and every hook comes before any branch moves, so that a refusal changes nothing.
"""

import asyncio
import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import RepoFolders, repo_folders
from moorage.host.repos.git.refs import contains_commit
from moorage.host.repos.git.running import read_git
from moorage.host.repos.git.status import read_status, summarize_names
from moorage.host.repos.keep.branches import BranchMove, move_branches
from moorage.host.repos.keep.commit import commit_with_hooks, write_commit
from moorage.host.repos.keep.fork import record_squash
from moorage.host.repos.keep.history import forget_discarded
from moorage.host.repos.keep.merge import MergeTarget
from moorage.host.repos.keep.plan import (
    KeptWork,
    TrialMerge,
    count_unpushed,
    try_merge,
    uncommitted_in_the_way,
)
from moorage.host.repos.keep.submodule_commits import save_submodule_commits
from moorage.host.repos.pull_requests import create
from moorage.host.repos.trees.entries import changed_objects
from moorage.host.repos.trees.exporting import copy_objects, export_tree
from moorage.host.repos.trees.store import TreeStore
from moorage.protocol.checkouts import KeepCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import NESTED_REPOSITORIES, TARGET_MOVED
from moorage.protocol.projects import Kept, some_of

# How long to wait for another git to release the index.
LOCK_SECONDS = 1.0


async def keep_work(store: TreeStore, work: KeptWork, call: KeepCheckout) -> Kept:
    worktree = work.review.worktree
    if worktree.branch is None:
        raise MoorageError("conflict", f"{worktree.path} is on no branch; `git switch -c NAME`")
    if call.how == "pull_request":
        return await _keep_as_pull_request(store, work, call, worktree.branch)
    if call.how == "merge" and work.review.target is None:
        advice = "name a branch to merge into, or only commit, with --no-merge"
        raise MoorageError("invalid", f"{worktree.branch} has no base; {advice}")
    target = work.review.target if call.how == "merge" else None
    return await _keep(store, work, call, worktree.branch, target)


async def _warnings(repo: RepoFolders, work: KeptWork, call: KeepCheckout) -> tuple[str, ...]:
    """Where what lands differs from what a reader of the review would think."""
    keeps_history = call.how != "commit" and not work.rewrites
    files_by_warning = {
        "these files have conflict markers": work.conflict_markers,
        "these deleted files are in the commits, which a squash would have left out": (
            work.only_in_history if keeps_history else ()
        ),
        "these files also hold your own uncommitted work": (
            work.selection.kept.intersection(work.review.mixed)
        ),
        NESTED_REPOSITORIES: (await read_status(repo)).untracked_folders,
    }
    return tuple(
        f"{warning}: {some_of(summarize_names(files))}"
        for warning, files in files_by_warning.items()
        if files
    )


async def _keep_as_pull_request(
    store: TreeStore, work: KeptWork, call: KeepCheckout, branch: str
) -> Kept:
    top = store.repo.top
    create.check_text(call.pull_request.title, call.pull_request.body)
    base = call.into or work.review.worktree.base
    target = await create.find_pull_request_target(top, branch, base)
    if not (work.selection.kept or work.selection.left):
        raise MoorageError("conflict", f"{branch} has no changes to open a pull request for")
    kept = await _keep(store, work, call, branch, None)
    try:
        text = create.text_from_message(call.pull_request, call.message)
        url = await create.create_pull_request(top, branch, target, text)
    except MoorageError as error:
        cause = f"the work is committed on {branch}, but no pull request has it: {error.message}"
        cause += "; push it from the pull request" if error.code == "confirm" else ""
        raise MoorageError(error.code, cause) from None
    if await count_unpushed(store, work.review):
        warning = f"the pull request also holds commits of {target.base} that are not pushed"
        kept = replace(kept, warnings=(*kept.warnings, f"{warning}; push {target.base}"))
    return replace(kept, pull_request=url)


async def _keep(
    store: TreeStore, work: KeptWork, call: KeepCheckout, branch: str, target: MergeTarget | None
) -> Kept:
    repo, review, selection = store.repo, work.review, work.selection
    head = review.heads[0] if review.heads else None
    if selection.left and not selection.kept:
        raise MoorageError("invalid", "every change is left out, so there is nothing to keep")
    warnings = await _warnings(repo, work, call)
    if not selection.kept and (work.squash or work.only_in_history) and head:
        # Merging would land nothing but commits that were meant to stay out.
        tip, name = (target.tip, target.branch) if target else (None, None)
        return Kept(commit=head, merged_into=name, tree=review.tree, target_tip=tip)
    with _before_any_change():
        await _require_ready(repo, target)
        # Outside a merge they may be meant, as in a test's data, so there they only get a warning.
        if work.conflict_markers and len(review.heads) > 1:
            names = some_of(summarize_names(work.conflict_markers))
            raise MoorageError("conflict", f"the merge has left conflict markers in {names}")
        trial = await _checked_merge(store, work, target, call) if target else None
        commit = await _commit(store, work)
        landed = await _landing(store, work, commit, target, trial) if target and trial else None
        unpushed = await _save_submodules(repo, work, commit, target)
        if unpushed and call.how == "pull_request":
            raise MoorageError("conflict", f"first push the commits of the submodule {unpushed}")
    changed = set(work.uncommitted)
    left_whole = selection.left - selection.kept

    def stages(path: bytes) -> bool:
        return path not in left_whole and (path in changed or not review.without_run)

    move = BranchMove(branch, head, commit, work.message.partition("\n")[0][:200], stages)
    await move_branches(repo, move, target, landed)
    if work.rewrites:
        await forget_discarded(repo.top, branch)
    if unpushed:
        advice = "push them before this work"
        warnings += (f"the submodule {unpushed} has commits on no remote; {advice}",)
    return Kept(
        commit=commit,
        merged_into=target.branch if target else None,
        tree=review.tree,
        files=summarize_names(selection.kept),
        left=summarize_names(selection.left),
        target_tip=landed,
        replaced=head if work.rewrites else None,
        warnings=warnings,
    )


@contextlib.contextmanager
def _before_any_change() -> Iterator[None]:
    try:
        yield
    except MoorageError as error:
        message = f"{error.message}; nothing was changed"
        raise MoorageError(error.code, message, cause=error.cause) from None


async def _require_ready(repo: RepoFolders, target: MergeTarget | None) -> None:
    records = (await read_git(repo.top, "ls-files", "-z", "--unmerged")).fields
    if unmerged := summarize_names(record.partition(b"\t")[2] for record in records):
        cause = f"a conflict is not resolved in {some_of(unmerged)} (`git add` says that it is)"
        raise MoorageError("conflict", cause)
    checkouts = (
        [repo, await repo_folders(target.worktree)] if target and target.worktree else [repo]
    )
    for lock in (checkout.git_dir / "index.lock" for checkout in checkouts):
        if lock.exists():
            await asyncio.sleep(LOCK_SECONDS)
        if lock.exists():
            raise MoorageError(
                "conflict", f"the index is locked; if no git is running, delete {shown_name(lock)}"
            )


async def _checked_merge(
    store: TreeStore, work: KeptWork, target: MergeTarget, call: KeepCheckout
) -> TrialMerge:
    trial = await try_merge(store, work, target, work.selection.tree)
    if trial.conflicts:
        names, branch = some_of(summarize_names(trial.conflicts)), work.review.worktree.branch
        raise MoorageError("conflict", f"{branch} conflicts with {target.branch} in {names}")
    if call.choice.expect_result not in (None, trial.tree):
        message = f"{target.branch} would get another tree than the one that was planned"
        raise MoorageError("conflict", message, cause=TARGET_MOVED)
    if blocked := await uncommitted_in_the_way(store, target, trial.tree):
        names = some_of(summarize_names(blocked))
        raise MoorageError("conflict", f"{target.worktree} has uncommitted work in {names}")
    return trial


async def _commit(store: TreeStore, work: KeptWork) -> str:
    """The commit on the branch that holds the kept work. It is HEAD if that does already."""
    if work.needs_commit:
        tree = await export_tree(store, work.selection.tree, work.review.head_tree)
        return await commit_with_hooks(store.repo, tree, work.parents, work.message)
    if not work.parents:
        raise MoorageError("conflict", f"there is nothing to commit in {work.review.worktree.path}")
    return work.parents[0]


async def _landing(
    store: TreeStore, work: KeptWork, commit: str, target: MergeTarget, trial: TrialMerge
) -> str:
    """The commit that the target moves to. A new one is made only if one is needed."""
    top, branch = store.repo.top, work.review.worktree.branch
    if trial.fast_forward:
        return commit
    if await contains_commit(top, target.tip, commit):
        return target.tip
    tree = (await store.git("rev-parse", f"{commit}^{{tree}}")).text
    if tree != work.selection.tree:  # Real files have taken the place of stand-ins.
        trial = await try_merge(store, work, target, tree)
        if trial.conflicts:
            names = some_of(summarize_names(trial.conflicts))
            raise MoorageError("conflict", f"{branch} conflicts with {target.branch} in {names}")
    await copy_objects(store, {trial.tree, *await changed_objects(store, target.tip, trial.tree)})
    if not work.squash:
        parents, message = (target.tip, commit), f"Merge branch '{branch}'"
        return await commit_with_hooks(store.repo, trial.tree, parents, message, merging=True)
    text = (await read_git(top, "log", "-1", "--format=format:%B", commit, "--")).stdout
    landed = await write_commit(top, trial.tree, [target.tip], text)
    await record_squash(top, str(branch), commit, landed)
    return landed


async def _save_submodules(
    repo: RepoFolders, work: KeptWork, commit: str, target: MergeTarget | None
) -> str:
    """Returns the names of the submodules whose new commits are on no remote."""
    homes = {repo.common_dir}
    if target and target.worktree:
        homes.add((await repo_folders(target.worktree)).git_dir)
    unpushed = await save_submodule_commits(repo, commit, list(work.review.fork.commits), homes)
    return some_of(summarize_names(unpushed))
