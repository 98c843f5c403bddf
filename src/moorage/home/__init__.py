"""Where an instance keeps its files, and how its processes find and start each other.

Standard library only, because the keeper stands on it.
"""

from moorage.home.paths import Home, Role

__all__ = ["Home", "Role"]
