"""Commands that an integrated shell starts through us, to add arguments or variables to them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from moorage.home import Home
from moorage.home.files import write_atomically

_FUNCTION_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}")


def wrappers_folder(home: Home) -> Path:
    return home.run / "wrappers"


def set_wrappers(home: Home, wrappers: Mapping[str, Sequence[str]]) -> None:
    """When a name is typed at a prompt, run its argv followed by the typed arguments. Blocks.

    This replaces all wrappers, in running shells too. A user's own function is never replaced.
    """
    folder = wrappers_folder(home)
    folder.mkdir(mode=0o700, exist_ok=True)
    for stale in folder.iterdir():
        if stale.name not in wrappers:
            stale.unlink(missing_ok=True)
    for name, argv in wrappers.items():
        if _FUNCTION_NAME.fullmatch(name):
            write_wrapper(folder / name, argv)


def write_wrapper(path: Path, argv: Sequence[str]) -> None:
    """Write a script that runs `argv` followed by its own arguments."""
    script = f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'
    write_atomically(path, script.encode(errors="surrogateescape"), 0o700)
