"""Finding a repository, its worktrees and its branches."""

import asyncio
import os
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.running import read_git
from moorage.host.threads import is_folder
from moorage.protocol.checkouts import Whereabouts
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Worktree

# Under `branch.NAME`, so git renames and deletes it with the branch.
BASE_KEY = "moorage-base"
MAX_BRANCHES = 2000
LOCAL_REFS, REMOTE_REFS = "refs/heads/", "refs/remotes/"


class Checkout(NamedTuple):
    """A folder's repository. In a bare one, `top` is the repository itself."""

    top: Path
    git_dir: Path
    common_dir: Path


class Listed(NamedTuple):
    worktree: Worktree
    head: str | None  # None before the first commit.


def shown(name: bytes | Path) -> str:
    """A name as text, even if it is not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


async def real_path(path: str) -> Path:
    if "\0" in path:
        raise MoorageError("invalid", "a path cannot hold a NUL character")
    whole = Path.home() / os.path.expanduser(path)  # noqa: PTH111 - Path's raises for `~nobody`.
    return Path(await asyncio.to_thread(os.path.realpath, whole))


async def checkout_of(folder: Path) -> Checkout:
    async def ask(flag: str) -> Path:
        found = await read_git(folder, "rev-parse", "--path-format=absolute", flag)
        return Path(os.fsdecode(found.stdout[:-1]))

    flags = ("--git-dir", "--git-common-dir", "--show-toplevel")
    asked = await read_git(folder, "rev-parse", "--path-format=absolute", *flags, ok=(0, 128))
    lines = [Path(os.fsdecode(line)) for line in asked.stdout.split(b"\n")[:-1]]
    if asked.code == 0 and len(lines) == len(flags):
        return Checkout(lines[2], lines[0], lines[1])
    # It is no repository, or a bare one, or a name in its path holds a newline.
    git_dir, common_dir = await ask(flags[0]), await ask(flags[1])
    return Checkout(git_dir if asked.code else await ask(flags[2]), git_dir, common_dir)


async def commit_of(folder: Path, name: str) -> str | None:
    asking = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    found = await read_git(folder, *asking, ok=(0, 1, 128))
    return found.text if found.code == 0 else None


async def branch_refs(folder: Path) -> list[str]:
    """Whole names, latest first."""
    form = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)"
    refs = await read_git(
        folder, "for-each-ref", "--sort=-committerdate", form, LOCAL_REFS, REMOTE_REFS
    )
    return [ref for ref in refs.text.split("\n") if ref]


async def branches(folder: Path) -> list[str]:
    refs = sorted(await branch_refs(folder), key=lambda ref: ref.startswith(REMOTE_REFS))
    return [ref.split("/", 2)[2] for ref in refs[:MAX_BRANCHES]]


async def list_worktrees(checkout: Checkout) -> list[Listed]:
    """The main one first."""
    listing = await read_git(checkout.top, "worktree", "list", "--porcelain", "-z", ok=(0, 129))
    if listing.code:  # Git before 2.36.
        lines = (await read_git(checkout.top, "worktree", "list", "--porcelain")).stdout
        listing = listing._replace(stdout=lines.replace(b"\n", b"\0"))
    pattern = rf"^branch\..*\.{BASE_KEY}$"
    stored = await read_git(checkout.top, "config", "-z", "--get-regexp", pattern, ok=(0, 1))
    bases = dict(shown(field).partition("\n")[::2] for field in stored.fields)
    # Git names a submodule's main worktree by its place under `.git/modules`.
    main = checkout.top if checkout.git_dir == checkout.common_dir else None
    return await asyncio.to_thread(_parse_worktrees, listing.stdout, bases, main)


def _parse_worktrees(listing: bytes, bases: dict[str, str], main: Path | None) -> list[Listed]:
    found: list[Listed] = []
    for record in filter(None, listing.split(b"\0\0")):
        fields = dict(shown(line).partition(" ")[::2] for line in record.split(b"\0"))
        path = shown(main) if main and not found else os.path.realpath(fields["worktree"])
        branch = fields.get("branch", "").removeprefix(LOCAL_REFS) or None
        base = bases.get(f"branch.{branch}.{BASE_KEY}")
        worktree = Worktree(
            path=path,
            branch=branch,
            base=base or (found[0].worktree.branch if found else None),
            main=not found,
            locked="locked" in fields,
            missing=not os.path.isdir(path),  # noqa: PTH112 - Path's raises if it may not look.
        )
        head = fields.get("HEAD", "")
        found.append(Listed(worktree, head if head.strip("0") else None))
    return found


async def this_worktree(checkout: Checkout) -> Listed:
    for listed in await list_worktrees(checkout):
        if listed.worktree.path == shown(checkout.top):
            return listed
    raise MoorageError(
        "conflict", f"git has lost track of {shown(checkout.top)}; run `git worktree repair` in it"
    )


async def locate(path: str) -> Whereabouts:
    folder = await real_path(path)
    if not await is_folder(folder):
        raise MoorageError("not_found", f"there is no folder {shown(folder)}")
    try:
        checkout = await checkout_of(folder)
    except MoorageError as error:
        if error.code != "not_found":
            raise
        return Whereabouts(folder=shown(folder), repo=shown(folder))
    worktrees = tuple(listed.worktree for listed in await list_worktrees(checkout))
    here = next((w for w in worktrees if w.path == shown(checkout.top)), None)
    return Whereabouts(
        folder=shown(folder), repo=worktrees[0].path, worktree=here, worktrees=worktrees
    )
