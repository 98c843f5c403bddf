"""Reads `git status`: a worktree's branch, and what it holds that its last commit does not."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from moorage.host.file_names import shown_name
from moorage.host.repos.git import filters
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS
from moorage.host.repos.git.running import blocked_filters, read_git
from moorage.protocol.errors import MoorageError

MAX_NAMES = 500
STATUS_SECONDS = 120.0
MAX_STATUS_BYTES = 128 << 20
# The limits for the reads that are repeated in the background.
BACKGROUND_SECONDS = 20.0
MAX_BRIEF_BYTES = 16 << 10  # The headers come first, and one entry shows that a worktree is dirty.
MAX_IGNORED_BYTES = 4 << 20

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames")
_AHEAD_AND_BEHIND = re.compile(rb"\+(\d{1,12}) -(\d{1,12})")
_ONLY_EDITED = re.compile(rb"\.M N\.\.\. (\d+) \1 \1 ")
# How many words stand between an entry's kind and its path. Other kinds have none.
_WORDS_BEFORE_PATH = {b"1": 7, b"u": 9}


@dataclass
class WorktreeStatus:
    """Paths are relative to the worktree's root. Each reader says which fields it fills in."""

    branch: str | None = None  # None while HEAD is detached.
    upstream: str | None = None
    ahead: int = 0
    behind: int = 0
    changed: list[bytes] = field(default_factory=list)  # Untracked and unmerged files too.
    unmerged: list[bytes] = field(default_factory=list)
    ignored: list[bytes] = field(default_factory=list)
    untracked_folders: list[bytes] = field(default_factory=list)
    # The changed files whose content is all that differs, and only from the index.
    edited: list[bytes] = field(default_factory=list)

    @property
    def dirty(self) -> bool:
        return bool(self.changed or self.untracked_folders)


def parse_status(records: Iterable[bytes]) -> WorktreeStatus:
    """Parse the records of `git status --porcelain=v2 -z --no-renames`."""
    status = WorktreeStatus()
    for record in records:
        kind, _, rest = record.partition(b" ")
        path = rest.split(b" ", _WORDS_BEFORE_PATH.get(kind, 0))[-1]
        if kind == b"#":
            _parse_header(rest, status)
        elif kind == b"!":
            status.ignored.append(path)
        elif path.endswith(b"/"):
            status.untracked_folders.append(path)
        else:
            status.changed.append(path)
        if kind == b"1" and _ONLY_EDITED.match(rest):
            status.edited.append(path)
        if kind == b"u":
            status.unmerged.append(path)
    return status


def _parse_header(header: bytes, status: WorktreeStatus) -> None:
    key, _, value = header.partition(b" ")
    if key == b"branch.head" and value != b"(detached)":
        status.branch = shown_name(value)
    elif key == b"branch.upstream":
        status.upstream = shown_name(value)
    elif key == b"branch.ab" and (counts := _AHEAD_AND_BEHIND.fullmatch(value)):
        status.ahead, status.behind = int(counts[1]), int(counts[2])


async def read_status(
    repo: RepoFolders, *, ignored: bool = False, env: Mapping[str, str] | None = None
) -> WorktreeStatus:
    """Every changed file, and the ignored ones if asked. The branch fields are not filled in.

    Untracked files are listed one by one, so `untracked_folders` holds only nested repositories.
    """
    options = ["--untracked-files=all", *(["--ignored=matching"] if ignored else [])]
    output = await read_git(
        repo.top, *_STATUS, *options, env=env, timeout=STATUS_SECONDS, limit=MAX_STATUS_BYTES
    )
    return await _without_phantoms(repo, parse_status(output.fields))


async def _without_phantoms(repo: RepoFolders, status: WorktreeStatus) -> WorktreeStatus:
    """Leave out the files that look changed only because their filter was not run."""
    if status.edited:
        filtered = await filters.filtered_by(
            repo.top, status.edited, await blocked_filters(repo.top)
        )
        phantoms = await filters.untouched(repo.top, filtered)
        status.changed = [path for path in status.changed if path not in phantoms]
    return status


async def read_brief_status(repo: RepoFolders) -> WorktreeStatus:
    """The branch fields, and just enough files to decide `dirty`.

    If git fails, as on a worktree too large to scan in time, only `branch` is filled in.
    """
    try:
        status = await _read_in_background(repo, "--branch", limit=MAX_BRIEF_BYTES)
        if len(status.changed) == len(status.edited) > 0 and await blocked_filters(repo.top):
            # The entries that were read may all be phantoms, with a real change after them.
            status = await _read_in_background(repo, "--branch", limit=MAX_STATUS_BYTES)
            return await _without_phantoms(repo, status)
        return status
    except MoorageError:
        head = await read_git(repo.top, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1))
        return WorktreeStatus(branch=head.text.removeprefix(LOCAL_REFS) or None)


async def read_ignored(repo: RepoFolders) -> frozenset[str]:
    """The absolute paths that an ignore rule matches, without the contents of ignored folders."""
    options = ("--ignored=matching", "--untracked-files=normal")
    status = await _read_in_background(repo, *options, limit=MAX_IGNORED_BYTES)
    return frozenset(f"{repo.top}/{os.fsdecode(name).rstrip('/')}" for name in status.ignored)


async def _read_in_background(repo: RepoFolders, *options: str, limit: int) -> WorktreeStatus:
    output = await read_git(
        repo.top, *_STATUS, *options, timeout=BACKGROUND_SECONDS, limit=limit, allow_truncation=True
    )
    return parse_status(output.fields)


def summarize_names(names: Iterable[bytes]) -> tuple[str, ...]:
    """The names, sorted for display. If there are too many, their folders stand in for them."""
    listed = set(names)
    for depth in (4, 3, 2, 1):
        if len(listed) > MAX_NAMES:
            listed = {_folder_of(name, depth) for name in listed}
    return tuple(sorted(map(shown_name, listed)))


def _folder_of(name: bytes, depth: int) -> bytes:
    parts = name.split(b"/")
    return b"/".join(parts[:depth]) + b"/" if len(parts) > depth else name
