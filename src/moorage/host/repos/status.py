"""What a worktree holds that its last commit does not."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from moorage.host.repos.repository import Checkout, shown
from moorage.host.repos.running import read_git

MAX_NAMES = 500
STATUS_SECONDS = 120.0


class Status(NamedTuple):
    changed: list[bytes]
    unmerged: list[bytes]
    ignored: list[bytes]
    nested: list[bytes]  # Repositories that are neither ignored nor submodules.


async def status_of(
    checkout: Checkout, *, ignored: bool = False, env: Mapping[str, str] | None = None
) -> Status:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    matching = ("--ignored=matching",) if ignored else ()
    listing = await read_git(
        checkout.top, "status", *options, *matching, env=env, timeout=STATUS_SECONDS
    )
    status = Status([], [], [], [])
    for field in listing.fields:
        code, name = field[:2], field[3:]
        if code == b"!!":
            status.ignored.append(name)
        elif name.endswith(b"/"):
            status.nested.append(name)
        else:
            status.changed.append(name)
        if b"U" in code or code in (b"AA", b"DD"):
            status.unmerged.append(name)
    return status


def summarized(names: Iterable[bytes]) -> tuple[str, ...]:
    """Every name, or if they are too many, the folders that hold them."""
    listed = set(names)
    for depth in (4, 3, 2, 1):
        if len(listed) > MAX_NAMES:
            listed = {_folder_of(name, depth) for name in listed}
    return tuple(sorted(map(shown, listed)))


def exists(checkout: Checkout, name: bytes) -> bool:
    return os.path.lexists(checkout.top / os.fsdecode(name))


def _folder_of(name: bytes, depth: int) -> bytes:
    parts = name.split(b"/")
    return b"/".join(parts[:depth]) + b"/" if len(parts) > depth else name
