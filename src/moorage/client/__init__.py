"""Driving Moorage from Python: `Client` blocks, and `AsyncClient` has the same API for asyncio."""

import importlib
from typing import TYPE_CHECKING

from moorage.client.connection import Connection
from moorage.protocol.errors import MoorageError

if TYPE_CHECKING:
    from moorage.client.asynchronous import AsyncClient
    from moorage.client.blocking import Client

__all__ = ["AsyncClient", "Client", "Connection", "MoorageError"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import each client on first use, so that a one-shot command does not load asyncio."""
        modules = {"Client": "blocking", "AsyncClient": "asynchronous"}
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{modules[name]}"), name)
