"""Where an instance keeps its files, and how its processes find and start each other.

This package uses the standard library alone, because the keeper imports it.
"""

from moorage.home.paths import Home, Role

__all__ = ["Home", "Role"]
