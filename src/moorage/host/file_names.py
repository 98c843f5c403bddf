"""The one way in which the host shows a name from the system as text."""

import os
from pathlib import Path


def shown_name(name: str | bytes | Path) -> str:
    r"""`name` as text that JSON can carry. A byte that is not UTF-8 is spelled out, as in `\xe9`.

    Two names that differ only in such bytes stay distinct, which matters in a list of files that
    the user confirms. The result is for display and comparison, and may not open the file.
    """
    return os.fsencode(name).decode(errors="backslashreplace")
