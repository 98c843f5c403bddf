"""What a call takes from the process that makes it: its terminal, folder and environment."""

import os
from pathlib import Path

from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Observed

THIS_TERMINAL = "."

Which = str | Observed
"""A terminal: its id, a unique prefix of that, its name, `.` for this one, or a `Terminal`."""
Folder = str | os.PathLike[str]


def this_terminal() -> str | None:
    """The id of the Moorage terminal that this process runs in."""
    return os.environ.get("MOORAGE_TERMINAL") or None


def named(terminal: Which) -> str:
    if not isinstance(terminal, str):
        return terminal.id
    if terminal != THIS_TERMINAL:
        return terminal
    if own := this_terminal():
        return own
    raise MoorageError("not_found", "this is not a Moorage terminal, so give an id or a name")


def folder_on(host: str | None, folder: Folder | None) -> str:
    """A path on another machine means nothing here, so it goes as it is."""
    if host not in (None, LOCAL):
        return "~" if folder is None else os.fspath(folder)
    try:
        return os.path.abspath(Path(folder or ".").expanduser())  # noqa: PTH100
    except (FileNotFoundError, RuntimeError) as error:
        raise MoorageError(
            "not_found", f"cannot find the folder {folder or '.'}: {error}"
        ) from None


def environment_for(host: str | None) -> dict[str, str] | None:
    """This process's environment, which never leaves this machine."""
    if host not in (None, LOCAL):
        return None
    return {name: value for name, value in os.environ.items() if _is_text(name + value)}


def _is_text(value: str) -> bool:
    return value.encode(errors="replace").decode() == value
