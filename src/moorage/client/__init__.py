"""Driving Moorage from Python."""

from moorage.client.connection import Connection
from moorage.protocol.errors import MoorageError

__all__ = ["Connection", "MoorageError"]
