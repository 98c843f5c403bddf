"""The settings in force: `config.toml` as it changes, or its last valid version."""

import asyncio
import contextlib
import math
import stat
import time
from pathlib import Path

from moorage.home.files import write_atomically
from moorage.hub.settings import config_file
from moorage.hub.storage.collections import Collections
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import SETTINGS, SetSetting, Settings, SettingsState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

# Polling with stat costs less than a file watcher's thread, and follows symlinks and renames too.
POLL_SECONDS = 1.0
# Some editors empty or move the file while they save it, so an empty or missing file is ignored for
# this long. Applying the defaults would trim histories and drop hosts.
EMPTY_FILE_GRACE_SECONDS = 2.0
MAX_FILE_BYTES = 1 << 20


class LiveSettings:
    """`current` is always valid. `error` says why the file was rejected, if it was."""

    def __init__(self, path: Path, collections: Collections) -> None:
        self.current = Settings({})
        self.error: str | None = None
        self.changed: Signal[[]] = Signal()
        self._path = path
        self._state = collections.live(SETTINGS)
        self._last_good = collections.private("last-good-settings", str)
        self._fingerprint: object = ()
        self._empty_since = math.inf
        with contextlib.suppress(MoorageError):
            self.current = config_file.parse(self._last_good.get("text", ""))
        self.refresh(even_if_empty=True)

    def register(self, router: Router) -> None:
        router.add(SetSetting, self._serve_set)

    async def poll_forever(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self.refresh()

    def refresh(self, *, even_if_empty: bool = False) -> None:
        """Reload the file if it has changed."""
        try:
            found = self._path.stat()
            fingerprint: object = (
                found.st_ino,
                found.st_size,
                found.st_mtime_ns,
                found.st_ctime_ns,
            )
            empty = found.st_size == 0
        except OSError as error:
            fingerprint, empty = error.errno, isinstance(error, FileNotFoundError)
        now = time.monotonic()
        self._empty_since = min(self._empty_since, now) if empty else math.inf
        being_saved = (
            empty and not even_if_empty and now - self._empty_since < EMPTY_FILE_GRACE_SECONDS
        )
        if fingerprint == self._fingerprint or being_saved:
            return
        self._fingerprint, before = fingerprint, self.current.as_dict()
        try:
            text = self._read()
            self.current, self.error = config_file.parse(text), None
            self._last_good.put("text", text)
        except MoorageError as error:
            self.error = f"{self._path}: {error.message}"
        state = SettingsState(values=self.current.as_dict(), path=str(self._path), error=self.error)
        self._state.put("current", state)
        if state.values != before:
            self.changed.emit()

    def set(self, key: tuple[str, ...], value: object) -> None:
        """Write one value into the file and apply it. None removes the value."""
        if not key:
            raise MoorageError("invalid", "name a setting, such as terminal.lifetime")
        self.refresh()
        try:
            text = self._read()
            text = config_file.with_value(text, key, value)
            config_file.parse(text)
        except (MoorageError, ValueError) as error:
            if self.error is not None:
                raise MoorageError("conflict", f"mend the file first: {self.error}") from None
            # The edited text was never saved, so a line number in it would mean nothing.
            reason = error.reason if isinstance(error, config_file.ConfigLineError) else str(error)
            raise MoorageError("invalid", reason) from None
        try:
            self._write(text)
        except OSError as error:
            raise MoorageError("failed", f"cannot write {self._path}: {error.strerror}") from None
        self.refresh(even_if_empty=True)

    async def _serve_set(self, call: SetSetting, _: Channel) -> None:
        self.set(call.key, call.value)

    def _read(self) -> str:
        try:
            if not stat.S_ISREG((found := self._path.stat()).st_mode):
                raise MoorageError("invalid", "it is not a file")
            if found.st_size > MAX_FILE_BYTES:
                raise MoorageError("limit", f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
            return decode_text(self._path.read_bytes())
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise MoorageError("failed", f"cannot read it: {error.strerror}") from None

    def _write(self, text: str) -> None:
        # Write through a symlink, such as one into a dotfiles repo.
        target, mode = self._path.resolve(), 0o600
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            mode = stat.S_IMODE(target.stat().st_mode)
            if b"\r\n" in target.read_bytes():
                text = text.replace("\n", "\r\n")
        write_atomically(target, text.encode(), mode)
