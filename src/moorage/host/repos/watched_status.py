"""What git says about one worktree, and which folders could change that."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.running import read_git
from moorage.protocol.errors import MoorageError

STATUS_SECONDS = 20.0
# The headers come first, and one entry is enough to call a worktree dirty.
MAX_STATUS_BYTES = 16 << 10
MAX_IGNORED_BYTES = 1 << 20
MAX_REF_FOLDERS = 200

_AHEAD_AND_BEHIND = re.compile(r"# branch\.ab \+(\d{1,12}) -(\d{1,12})")


class Layout(NamedTuple):
    root: str
    git_dir: str
    common_dir: str

    @property
    def repo(self) -> str:
        """The main worktree's folder, or the repository itself if it is bare."""
        if self.git_dir == self.common_dir:
            return self.root
        return self.common_dir.removesuffix("/.git")


class Status(NamedTuple):
    branch: str | None = None
    upstream: str | None = None
    dirty: bool = False
    ahead: int = 0
    behind: int = 0


def find_root(folder: str) -> str | None:
    """The nearest folder with a `.git`. It spares most terminals a run of git. Blocks."""
    with contextlib.suppress(OSError, ValueError):
        real = Path(os.path.realpath(folder))
        for candidate in (real, *real.parents):
            if os.path.lexists(candidate / ".git"):
                return str(candidate)
    return None


async def read_layout(root: str) -> Layout:
    asked = ("--show-toplevel", "--git-dir", "--git-common-dir")
    # Git before 2.31 cannot be kept from running a repository's programs. It echoes this option,
    # which it does not know, and is then not used.
    answer = await read_git(root, "rev-parse", "--path-format=absolute", *asked)
    lines = os.fsdecode(answer.stdout).split("\n")[:-1]
    if len(lines) != len(asked):
        raise MoorageError("not_found", f"{root} is not a worktree")
    return Layout(*(os.path.normpath(Path(root) / line) for line in lines))


async def read_status(root: str) -> Status:
    """A worktree that is too large to scan in time still has its branch."""
    asked = ("status", "--porcelain=v2", "--branch", "--no-renames", "-z")
    try:
        output = await read_git(
            root, *asked, timeout=STATUS_SECONDS, limit=MAX_STATUS_BYTES, cut=True
        )
    except MoorageError:
        head = await read_git(root, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        return Status(branch=head.text.removeprefix("refs/heads/") or None)
    return parse_status(field.decode(errors="replace") for field in output.fields)


def parse_status(records: Iterable[str]) -> Status:
    status = Status()
    for record in records:
        match record.split(" "):
            case ["#", "branch.head", name] if name != "(detached)":
                status = status._replace(branch=name)
            case ["#", "branch.upstream", name]:
                status = status._replace(upstream=name)
            case ["#", "branch.ab", *_] if counts := _AHEAD_AND_BEHIND.fullmatch(record):
                status = status._replace(ahead=int(counts[1]), behind=int(counts[2]))
            case [kind, *_] if kind != "#":
                return status._replace(dirty=True)
    return status


async def read_ignored(root: str) -> frozenset[str]:
    """The files and folders that an ignore rule names, without what is inside those folders."""
    asked = ("status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "-unormal")
    output = await read_git(root, *asked, timeout=STATUS_SECONDS, limit=MAX_IGNORED_BYTES, cut=True)
    names = (os.fsdecode(field[3:]) for field in output.fields if field.startswith(b"!! "))
    return frozenset(f"{root}/{name.rstrip('/')}" for name in names)


def git_folders(layout: Layout) -> list[str]:
    """Blocks."""
    common = layout.common_dir
    refs, _ = folders_under(f"{common}/refs", frozenset(), MAX_REF_FOLDERS)
    tables = (f"{folder}/reftable" for folder in (layout.git_dir, common))
    return list(dict.fromkeys((layout.git_dir, common, *tables, *refs)))


def folders_under(root: str, ignored: frozenset[str], limit: int) -> tuple[list[str], bool]:
    """The shallowest folders outside other repositories, and whether they are all. Blocks."""
    found = [root]
    for folder in found:
        if len(found) > limit:
            break
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            found += [
                entry.path
                for entry in entries
                if entry.is_dir(follow_symlinks=False)
                and entry.name != ".git"
                and entry.path not in ignored
                and not os.path.lexists(f"{entry.path}/.git")
            ]
    return found[:limit], len(found) <= limit


def matters(layout: Layout, status: Status, path: str) -> bool:
    """Whether a change inside the repository's own folder can change this worktree's status."""
    folder, _, name = path.rpartition("/")
    if ref := path.partition(f"{layout.common_dir}/refs/")[2]:
        short = ref.partition("/")[2]
        return short in (status.branch, status.upstream) or pushed(layout, status, path)
    if folder == layout.git_dir and name in ("HEAD", "index"):
        return True
    return name in ("packed-refs", "config", "tables.list")


def pushed(layout: Layout, status: Status, path: str) -> bool:
    remote = path.partition(f"{layout.common_dir}/refs/remotes/")[2]
    return bool(remote) and (remote == status.upstream or remote.partition("/")[2] == status.branch)
