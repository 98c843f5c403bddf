"""Keeping a worktree's work: a commit, and then a merge or a pull request.

A merge is worked out away from every worktree, and the branch is then moved forward to it.
So a conflict is known before anything has changed, and no merge is ever left half done.
"""

import asyncio
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.process import Output, run_program
from moorage.host.repos.removing import OWN_IDENTITY
from moorage.host.repos.repository import (
    LOCAL_REFS,
    Checkout,
    checkout_of,
    commit_of,
    list_worktrees,
    shown,
    this_worktree,
)
from moorage.host.repos.running import change_git, read_git
from moorage.host.repos.status import exists, status_of, summarized
from moorage.host.repos.trees import Store, copied_index
from moorage.protocol.checkouts import KeepCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import KeepPlan, Kept, some_of

GH_SECONDS = 120.0
_MERGING = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages")


class Target(NamedTuple):
    branch: str
    tip: str
    worktree: Path | None  # Where it is checked out.


async def plan(store: Store, into: str | None) -> KeepPlan:
    """`store` takes the objects of the trial merge."""
    checkout = store.checkout
    worktree, head = await this_worktree(checkout)
    status = await status_of(checkout)
    target = await _target(checkout, into or worktree.base, worktree.branch)
    if into and target is None:
        raise MoorageError("not_found", f"there is no other local branch named {into[:80]!r}")
    commits, conflicts, blocked = 0, list[bytes](), list[bytes]()
    if target and head:
        counting = ("rev-list", "--count", f"{target.tip}..{head}", "--")
        commits = int((await read_git(checkout.top, *counting)).text)
        trial = ("commit-tree", await store.record(), "-p", head, "-m", "trial")
        result = (await store.git(*trial, env=OWN_IDENTITY)).text
        if not await _contains(checkout.top, head, target.tip):
            merged = await store.git(*_MERGING, target.tip, result, ok=(0, 1, 128, 129))
            result, conflicts = _merge_result(merged)
        blocked = await _in_the_way(store, target, result)
    return KeepPlan(
        branch=worktree.branch,
        into=target.branch if target else None,
        uncommitted=summarized(status.changed),
        commits=commits,
        conflicts=summarized(conflicts),
        in_the_way=summarized(blocked),
        pull_request=bool(await _remote(checkout.top, worktree.branch) and shutil.which("gh")),
    )


async def keep(store: Store, call: KeepCheckout) -> Kept:
    checkout = store.checkout
    worktree, _ = await this_worktree(checkout)
    if worktree.branch is None:
        raise MoorageError("conflict", f"{worktree.path} is on no branch; `git switch -c NAME`")
    if call.how == "commit":
        return Kept(commit=await _commit(checkout, call.message))
    if call.how == "pull_request":
        return await _pull_request(checkout, call, worktree.branch, call.into or worktree.base)
    planned = await plan(store, call.into)
    target = await _target(checkout, planned.into, worktree.branch)
    if target is None:
        raise MoorageError("invalid", f"{worktree.branch} has no base; name a branch to merge into")
    if planned.conflicts:
        raise _conflict(f"{worktree.branch} conflicts with {target.branch} in", planned.conflicts)
    if planned.in_the_way:
        raise _conflict(f"{target.worktree} has uncommitted work in", planned.in_the_way)
    commit = await _commit(checkout, call.message)
    try:
        await _merge(checkout.top, worktree.branch, commit, target)
    except MoorageError as error:
        cause = f"the work is committed on {worktree.branch}, but not merged: {error.message}"
        raise MoorageError(error.code, cause) from None
    return Kept(commit=commit, merged_into=target.branch)


def _conflict(cause: str, names: tuple[str, ...]) -> MoorageError:
    return MoorageError("conflict", f"{cause} {some_of(names)}; nothing was changed")


async def _target(checkout: Checkout, wanted: str | None, own: str | None) -> Target | None:
    """A base such as `origin/main` stands for the local `main`."""
    for branch in (wanted, await _without_remote(checkout.top, wanted)) if wanted else ():
        if branch != own and (tip := await commit_of(checkout.top, LOCAL_REFS + branch)):
            worktrees = (listed.worktree for listed in await list_worktrees(checkout))
            held = (Path(w.path) for w in worktrees if w.branch == branch and not w.missing)
            return Target(branch, tip, next(held, None))
    return None


async def _without_remote(top: Path, branch: str) -> str:
    remote, _, rest = branch.partition("/")
    return rest if rest and remote in (await read_git(top, "remote")).text.split() else branch


async def _contains(top: Path, commit: str, ancestor: str) -> bool:
    asking = ("merge-base", "--is-ancestor", ancestor, commit)
    return (await read_git(top, *asking, ok=(0, 1))).code == 0


def _merge_result(merged: Output) -> tuple[str, list[bytes]]:
    """The tree, and the files that conflict."""
    if b"usage:" in merged.stderr + merged.stdout[:6] or b"--write-tree" in merged.stderr:
        raise MoorageError("version", "merging needs git 2.38 or later; upgrade git")
    if not merged.fields:
        raise MoorageError("failed", f"git cannot merge them: {merged.complaint}")
    tree, *conflicts = filter(None, merged.fields)
    return tree.decode(), conflicts or ([b"(a renamed folder)"] if merged.code else [])


async def _in_the_way(store: Store, target: Target, result: str) -> list[bytes]:
    """What the target's worktree has not committed, among the files that the merge writes."""
    if target.worktree is None:
        return []
    there = await checkout_of(target.worktree)
    listing = ("diff-tree", "-r", "-z", "--name-status", "--no-renames", target.tip, result)
    fields = (await store.git(*listing)).fields
    status = await status_of(there)
    dirty = set(status.changed)

    def blocks(change: bytes, name: bytes) -> bool:
        is_folder = (there.top / os.fsdecode(name)).is_dir()
        return name in dirty or (change == b"A" and exists(there, name) and not is_folder)

    changes = zip(fields[::2], fields[1::2], strict=True)
    return status.unmerged + await asyncio.to_thread(
        lambda: [name for change, name in changes if blocks(change, name)]
    )


async def _commit(checkout: Checkout, message: str) -> str:
    top, status = checkout.top, await status_of(checkout)
    if status.unmerged:
        raise _conflict("a conflict is not resolved in", summarized(status.unmerged))
    if status.changed:
        if not message.strip():
            raise MoorageError("invalid", "there are files to commit; give a message")
        others = (f":(exclude,literal){os.fsdecode(name)}" for name in status.nested)
        async with copied_index(checkout) as env:
            try:
                await change_git(top, "add", "--all", "--", ".", *others)
                committing = ("commit", "--quiet", "--cleanup=whitespace", "--file=-")
                await change_git(top, *committing, stdin=message.encode())
            except MoorageError:  # A hook refused, say. What was not staged is so again.
                _restore_index(Path(env["GIT_INDEX_FILE"]), checkout.git_dir / "index")
                raise
    if (head := await commit_of(top, "HEAD")) is None:
        raise MoorageError("conflict", f"there is nothing to commit in {shown(top)}")
    return head


def _restore_index(copy: Path, index: Path) -> None:
    lock = index.with_name("index.lock")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        return  # Another git is at work on it.
    if copy.exists():
        shutil.copy2(copy, lock)
        lock.replace(index)
    else:
        index.unlink(missing_ok=True)
        lock.unlink()


async def _merge(top: Path, branch: str, commit: str, target: Target) -> None:
    if await _contains(top, target.tip, commit):
        return
    if not await _contains(top, commit, target.tip):
        merged = await change_git(top, *_MERGING, target.tip, commit, ok=(0, 1, 128, 129))
        tree, conflicts = _merge_result(merged)
        if conflicts:
            raise MoorageError("conflict", f"it conflicts in {some_of(summarized(conflicts))}")
        signing = await read_git(top, "config", "--type=bool", "commit.gpgSign", ok=(0, 1))
        options = ["-p", target.tip, "-p", commit, "-m", f"Merge branch '{branch}'"]
        options += ["--gpg-sign"] if signing.text == "true" else []
        commit = (await change_git(top, "commit-tree", *options, tree)).text
    if target.worktree is None:
        moving = f"{commit}:{LOCAL_REFS}{target.branch}"
        await change_git(top, "fetch", "--quiet", "--no-write-fetch-head", ".", moving)
    else:
        options = ["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"]
        await change_git(target.worktree, "merge", *options, commit)


async def _remote(top: Path, branch: str | None) -> str | None:
    remotes = (await read_git(top, "remote")).text.split()
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (chosen := (await read_git(top, "config", key, ok=(0, 1))).text) in remotes:
            return chosen
    return "origin" if "origin" in remotes else next(iter(remotes), None)


async def _pull_request(
    checkout: Checkout, call: KeepCheckout, branch: str, base: str | None
) -> Kept:
    top = checkout.top
    if (remote := await _remote(top, branch)) is None:
        raise MoorageError("conflict", "a pull request needs a remote; `git remote add` one")
    if not shutil.which("gh"):
        raise MoorageError("not_found", "a pull request needs gh, GitHub's CLI; install it")
    if base is None or (base := await _without_remote(top, base)) == branch:
        raise MoorageError("invalid", f"{branch} has no base; name the branch to pull it into")
    commit = await _commit(checkout, call.message)
    title, _, body = call.message.strip().partition("\n")
    text = [f"--title={title}", f"--body={body.strip()}"] if title else ["--fill"]
    try:
        await change_git(top, "push", "--quiet", "--set-upstream", remote, LOCAL_REFS + branch)
        argv = ["gh", "pr", "create", f"--base={base}", *text]
        made = await run_program(argv, top, timeout=GH_SECONDS)
        # For a branch that has one already, gh fails and gives its address.
        said = made.stderr if b"already exists" in made.stderr else made.stdout
        urls = [word for word in shown(said).split() if word.startswith(("https://", "http://"))]
        if not urls:
            raise MoorageError("failed", f"gh failed: {made.complaint}")
    except MoorageError as error:
        cause = f"the work is committed on {branch}, but has no pull request: {error.message}"
        raise MoorageError(error.code, cause) from None
    return Kept(commit=commit, pull_request=urls[-1])
