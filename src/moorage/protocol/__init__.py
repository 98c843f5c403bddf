"""Every message and record that crosses a socket. No I/O, and no imports from the other layers.

Every name in this package is public. A renamed one keeps its earlier name as an alias.
"""

import importlib

PROTOCOL_VERSION = 1
LOCAL = "local"
"""The location of the host on the hub's own machine."""


def import_submodules(package: str) -> list[object]:
    """Import each module directly inside `package`, in the order of their names."""
    import pkgutil  # One-shot commands never get here, and should not pay for the import.

    folders = importlib.import_module(package).__path__
    names = sorted(module.name for module in pkgutil.iter_modules(folders))
    return [importlib.import_module(f"{package}.{name}") for name in names]
