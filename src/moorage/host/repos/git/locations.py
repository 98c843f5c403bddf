"""Finds the repository around a folder, and where that repository keeps its files."""

import asyncio
import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.running import read_git
from moorage.protocol.errors import MoorageError

_REV_PARSE = ("rev-parse", "--path-format=absolute")


class RepoFolders(NamedTuple):
    """The folders of a repository, as seen from one of its worktrees. All are absolute."""

    top: Path  # The worktree's root. In a bare repository, the repository itself.
    git_dir: Path  # Holds this worktree's HEAD and index.
    common_dir: Path  # Holds what all worktrees share: objects, refs and configuration.

    @property
    def main_worktree(self) -> Path:
        """The main worktree's root, or the repository itself if it is bare."""
        if self.git_dir == self.common_dir:
            return self.top
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir


async def real_path(path: str) -> Path:
    """Resolve a path from a call. A relative one starts at the home folder."""
    if "\0" in path:
        raise MoorageError("invalid", "a path cannot hold a NUL character")
    whole = Path.home() / os.path.expanduser(path)  # noqa: PTH111 - pathlib raises for `~nobody`.
    return Path(await asyncio.to_thread(os.path.realpath, whole))


def find_worktree_root(folder: str) -> str | None:
    """The nearest folder at or above `folder` that has a `.git`. Runs no git, but blocks."""
    with contextlib.suppress(OSError, ValueError):
        real = Path(os.path.realpath(folder))
        for candidate in (real, *real.parents):
            if os.path.lexists(candidate / ".git"):
                return str(candidate)
    return None


async def worktree_folders(folder: str | Path) -> RepoFolders | None:
    """The folders of the worktree around `folder`, from a single run of git.

    None outside a worktree, and if a path holds a newline. Also None with git before 2.31, which
    must not be used: it cannot be kept from running a repository's programs. Such a git echoes
    `--path-format`, which it does not know, and so prints one line too many.
    """
    flags = ("--show-toplevel", "--git-dir", "--git-common-dir")
    output = await read_git(folder, *_REV_PARSE, *flags, ok=(0, 128))
    lines = os.fsdecode(output.stdout).split("\n")[:-1]
    return RepoFolders(*map(Path, lines)) if output.code == 0 and len(lines) == len(flags) else None


async def repo_folders(folder: Path) -> RepoFolders:
    """The folders of the repository around `folder`, bare or not. Raises `not_found` if none."""
    if found := await worktree_folders(folder):
        return found

    # Ask for one path at a time, so that a newline in a path is not taken for a separator.
    def path_in(output: ProgramOutput) -> Path:
        return Path(os.fsdecode(output.stdout[:-1]))

    git_dir = path_in(await read_git(folder, *_REV_PARSE, "--git-dir"))
    common_dir = path_in(await read_git(folder, *_REV_PARSE, "--git-common-dir"))
    top = await read_git(folder, *_REV_PARSE, "--show-toplevel", ok=(0, 128))
    return RepoFolders(git_dir if top.code else path_in(top), git_dir, common_dir)


def exists_in_worktree(repo: RepoFolders, name: bytes) -> bool:
    """Whether a name that git printed is there on disk. A broken symlink counts."""
    return os.path.lexists(repo.top / os.fsdecode(name))
