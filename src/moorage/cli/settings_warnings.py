"""Prints the mistakes in the settings file, the first time that a command connects to the hub."""

import contextlib

from moorage.cli.printing import print_error
from moorage.client.connection import HELLO_SECONDS, Connection
from moorage.protocol.errors import MoorageError
from moorage.protocol.system import GetSettingsWarnings


def warn_when_connected() -> None:
    Connection.on_connect = _warn


def _warn(hub: Connection) -> None:
    Connection.on_connect = None
    with contextlib.suppress(MoorageError):  # The hub of an earlier release lacks this call.
        for warning in hub.call(GetSettingsWarnings(), timeout=HELLO_SECONDS):
            print_error(f"warning: {warning}")
