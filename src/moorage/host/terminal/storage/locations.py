"""Where each terminal's data is stored: on disk, or in memory that the keeper holds."""

import re
from pathlib import Path

from moorage.host.keeper_link import KeeperLink
from moorage.host.terminal.storage.blob_stores import BlobStore, DiskBlobStore, MemoryBlobStore
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Lifetime

_TERMINAL_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_EPHEMERAL = "ephemeral"


class StorageLocations:
    def __init__(self, data_folder: Path, keeper: KeeperLink) -> None:
        self.data_folder = data_folder
        self._keeper = keeper
        self._terminals_folder = data_folder / "terminals"
        self._terminals_folder.mkdir(mode=0o700, exist_ok=True)

    def main(self, terminal_id: str, lifetime: Lifetime) -> BlobStore:
        """The store for a terminal's record, checkpoint and logs."""
        if not _TERMINAL_ID.fullmatch(terminal_id):
            raise MoorageError("invalid", f"{terminal_id[:80]!r} cannot be a terminal's id")
        if lifetime == "durable":
            return DiskBlobStore(self._terminals_folder / terminal_id)
        return MemoryBlobStore(self._keeper, f"{_EPHEMERAL}/{terminal_id}")

    def private(self, terminal_id: str) -> BlobStore:
        """The store for what must outlive a host but never reach the disk, such as secrets."""
        return MemoryBlobStore(self._keeper, f"private/{terminal_id}")

    def stored_terminals(self) -> dict[str, Lifetime]:
        found: dict[str, Lifetime] = {}
        for folder in self._terminals_folder.iterdir():
            if _TERMINAL_ID.fullmatch(folder.name) and folder.is_dir():
                found[folder.name] = "durable"
        for key in self._keeper.held:
            if key.startswith(f"{_EPHEMERAL}/"):
                found[key.split("/")[1]] = "ephemeral"
        return found
