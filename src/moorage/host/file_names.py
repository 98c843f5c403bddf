"""Names from the system as text."""

import os


def shown_name(name: str) -> str:
    """Names are bytes, and JSON cannot carry those that are not UTF-8."""
    return os.fsencode(name).decode(errors="replace")
