"""Decides which branch a new worktree gets, and from which commit."""

from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.refs import LOCAL_REFS, REMOTE_REFS, contains_commit, resolve_commit
from moorage.host.repos.git.running import read_git
from moorage.host.repos.worktrees.targets import find_target, remotes_of
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.errors import MoorageError


class StartPoint(NamedTuple):
    branch: str
    commit: str
    is_new: bool = True  # The branch must be created.
    tracks: str | None = None  # The ref of the remote branch that it continues.
    warnings: tuple[str, ...] = ()


def refs_named(branch: str, refs: list[str]) -> list[str]:
    """The refs of the local branch and the remote branches that are named `branch`."""
    return [
        ref
        for ref in refs
        if ref == LOCAL_REFS + branch
        or (ref.startswith(REMOTE_REFS) and ref.split("/", 3)[3:] == [branch])
    ]


async def choose_start(
    top: Path, call: AddCheckout, base: str | None, refs: list[str]
) -> StartPoint:
    """`base` is the one that the call gives or implies. None stands for HEAD."""
    branch = call.branch
    await _check_name(top, branch)
    known = refs_named(branch, refs)
    if LOCAL_REFS + branch in known:
        if call.base is not None:
            raise MoorageError(
                "conflict", f"the branch {branch} exists; give no base, or pick another name"
            )
        return StartPoint(branch, await _commit_of(top, LOCAL_REFS + branch), is_new=False)
    if REMOTE_REFS + branch in refs:
        if call.base is not None:
            raise MoorageError("conflict", f"{branch} is a remote branch; give it no base")
        return await _continue_remote(top, REMOTE_REFS + branch, refs)
    if call.base is None and known:
        return await _continue_remote(top, await _choose_remote(top, branch, known), refs)
    if (
        call.base is None
        and not call.numbered
        and branch.partition("/")[0] in await remotes_of(top)
    ):
        raise MoorageError(
            "not_found",
            f"there is no remote branch {branch}; fetch it, or give a base to make a new branch",
        )
    if call.at:
        return StartPoint(branch, await _commit_of(top, call.at))
    if call.fresh and base and (target := await find_target(top, base)):
        other = target.diverged_from
        warning = f"it starts from {base}, which has commits of its own and lacks some of {other}"
        return StartPoint(branch, target.commit, warnings=(warning,) if other else ())
    # Use the branch's full ref, because git would prefer a tag of the same name.
    start = LOCAL_REFS + base if base and LOCAL_REFS + base in refs else base or "HEAD"
    return StartPoint(branch, await _commit_of(top, start))


async def _check_name(top: Path, branch: str) -> None:
    checked = await read_git(top, "check-ref-format", LOCAL_REFS + branch, ok=(0, 1))
    if checked.code or branch.startswith("-") or branch in ("HEAD", "@"):
        raise MoorageError(
            "invalid", f"{branch[:80]!r} cannot be a branch's name; try letters, digits, - and /"
        )


async def _commit_of(top: Path, name: str) -> str:
    if commit := await resolve_commit(top, name):
        return commit
    if name == "HEAD":
        raise MoorageError("conflict", f"{shown_name(top)} has no commit yet; make one first")
    raise MoorageError("not_found", f"there is no branch or commit named {name[:80]!r}")


async def _choose_remote(top: Path, branch: str, candidates: list[str]) -> str:
    """Of several remotes' branches: the one that git is told to prefer, or any if all agree."""
    preferred = (await read_git(top, "config", "checkout.defaultRemote", ok=(0, 1))).text
    if (ref := f"{REMOTE_REFS}{preferred}/{branch}") in candidates:
        return ref
    if len({await resolve_commit(top, ref) for ref in candidates}) == 1:
        return min(candidates, key=lambda ref: not ref.startswith(f"{REMOTE_REFS}origin/"))
    names = " and ".join(sorted(ref.removeprefix(REMOTE_REFS) for ref in candidates))
    raise MoorageError("ambiguous", f"{names} differ; give the one that you mean as the branch")


async def _continue_remote(top: Path, ref: str, refs: list[str]) -> StartPoint:
    branch, commit = ref.split("/", 3)[3], await _commit_of(top, ref)
    if LOCAL_REFS + branch not in refs:
        return StartPoint(branch, commit, tracks=ref)
    local, name = await _commit_of(top, LOCAL_REFS + branch), ref.removeprefix(REMOTE_REFS)
    if not await contains_commit(top, local, commit):
        raise MoorageError(
            "conflict",
            f"the local branch {branch} lacks commits of {name}; "
            f"ask for {branch}, or for a new name with {name} as its base",
        )
    return StartPoint(branch, local, is_new=False)
