"""The context that a call takes from the calling process: its terminal, folder and environment."""

import os
from pathlib import Path

from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Observed

THIS_TERMINAL = "."

TerminalRef = str | Observed
"""A terminal: its id, a unique prefix of that, its name, `.` for this one, or a `Terminal`."""
Folder = str | os.PathLike[str]


def this_terminal() -> str | None:
    """The id of the Moorage terminal that this process runs in."""
    return os.environ.get("MOORAGE_TERMINAL") or None


def terminal_ref(terminal: TerminalRef) -> str:
    """The string by which the hub finds a terminal. `.` becomes the current terminal's id."""
    if not isinstance(terminal, str):
        return terminal.id
    if terminal != THIS_TERMINAL:
        return terminal
    if current := this_terminal():
        return current
    raise MoorageError("not_found", "this is not a Moorage terminal, so give an id or a name")


def folder_on(host: str | None, folder: Folder | None) -> str:
    """The folder to send for `host`: absolute for this machine, and unchanged for another.

    The default is the current folder on this machine, and `~` on another.
    """
    if host not in (None, LOCAL):
        return "~" if folder is None else os.fspath(folder)
    try:
        return os.path.abspath(Path(folder or ".").expanduser())  # noqa: PTH100
    except (FileNotFoundError, RuntimeError) as error:
        raise MoorageError(
            "not_found", f"cannot find the folder {folder or '.'}: {error}"
        ) from None


def environment_for(host: str | None) -> dict[str, str] | None:
    """This process's environment, or None for a remote host: it never leaves this machine."""
    if host not in (None, LOCAL):
        return None
    return {name: value for name, value in os.environ.items() if _is_text(name + value)}


def _is_text(value: str) -> bool:
    """False if the value came from bytes that are not UTF-8, which JSON cannot carry."""
    return value.encode(errors="replace").decode() == value


# Earlier names, kept for the programs that import them.
Which = TerminalRef
named = terminal_ref
