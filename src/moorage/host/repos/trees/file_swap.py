"""Replaces a set of a worktree's files: all of them, or none. Every function here blocks.

A journal folder holds the `new` files, a copy of the `old` ones, and a `plan` that lists their
paths. The plan exists only while files are being replaced, so a journal that still has one was
cut short, and is rolled back.
"""

import contextlib
import filecmp
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from moorage.home.files import sync, write_atomically

# The journal may be on another drive, so each file is first copied to this name beside its place.
_PARTIAL_NAME = ".moorage-partial"


def is_file(path: Path) -> bool:
    """True for a regular file, and for any symlink."""
    return path.is_symlink() or path.is_file()


def same_file(one: Path, other: Path) -> bool:
    """Whether both paths have the same content and kind, or neither is a file."""
    if not (is_file(one) and is_file(other)):
        return is_file(one) == is_file(other)
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    filecmp.clear_cache()
    same_mode = os.access(one, os.X_OK) == os.access(other, os.X_OK)
    return same_mode and filecmp.cmp(one, other, shallow=False)


def back_up(journal: Path, top: Path, paths: Sequence[Path]) -> None:
    """Copy the present files to `old`, and give the `new` ones their permissions."""
    for path in paths:
        old, new = journal / "old" / path, journal / "new" / path
        if _holds(top, path):
            old.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(top / path, old, follow_symlinks=False)
        if all(_holds(journal / side, path) for side in ("old", "new")):
            _carry_permissions(old, new)


def swap(journal: Path, top: Path, paths: Sequence[Path]) -> None:
    """Make each path as it is in `new`. If that fails, they are all as they were."""
    write_atomically(journal / "plan", b"\0".join(map(bytes, (top, *paths))))
    try:
        _copy_files(journal / "new", top, paths)
    except OSError:
        roll_back(journal)
        raise
    (journal / "plan").unlink()
    sync(journal)


def roll_back(journal: Path) -> None:
    """Put back the old files of an unfinished swap, except those that were edited since."""
    if not (journal / "plan").exists():
        return
    top, *paths = (Path(os.fsdecode(each)) for each in (journal / "plan").read_bytes().split(b"\0"))
    if top.is_dir():
        for folder in {path.parent for path in paths}:
            with contextlib.suppress(OSError):
                (top / folder / _PARTIAL_NAME).unlink()
        swapped = [p for p in paths if _same_in(top, journal / "new", p)]
        to_restore = [p for p in swapped if not _same_in(top, journal / "old", p)]
        _copy_files(journal / "old", top, to_restore)
    (journal / "plan").unlink()


def _holds(root: Path, path: Path) -> bool:
    """Whether `root` has a file at `path` that is not reached through a symlink."""
    return is_file(root / path) and not any((root / up).is_symlink() for up in path.parents[:-1])


def _same_in(one: Path, other: Path, path: Path) -> bool:
    held = _holds(one, path), _holds(other, path)
    return same_file(one / path, other / path) if all(held) else not any(held)


def _carry_permissions(old: Path, new: Path) -> None:
    """Git records only whether a file is executable. A private file must stay private."""
    if not (old.is_symlink() or new.is_symlink()):
        mode, executable = old.stat().st_mode & 0o777, new.stat().st_mode & 0o100
        if executable != mode & 0o100:
            mode = mode | (mode & 0o444) >> 2 if executable else mode & 0o666
        new.chmod(mode)


def _copy_files(source: Path, top: Path, paths: Sequence[Path]) -> None:
    wanted = [path for path in paths if _holds(source, path)]
    # Deletions go first, since a folder may take a file's place, or a file a folder's.
    for path in set(paths).difference(wanted):
        if _holds(top, path):
            (top / path).unlink()
            with contextlib.suppress(OSError):
                for folder in path.parents[:-1]:
                    (top / folder).rmdir()
    for path in wanted:
        place = top / path
        place.parent.mkdir(parents=True, exist_ok=True)
        if not is_file(place):
            for empty, _, _ in os.walk(place, topdown=False):
                Path(empty).rmdir()
        shutil.copy(source / path, place.with_name(_PARTIAL_NAME), follow_symlinks=False)
        place.with_name(_PARTIAL_NAME).replace(place)
