"""The settings in force: `config.toml` as it changes, without its mistakes."""

import asyncio
import json
import math
import stat
import time
from pathlib import Path
from typing import Any

from moorage.home.files import write_atomically
from moorage.hub.settings import config_file
from moorage.hub.settings.checking import valid_part
from moorage.hub.storage.collections import Collections
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import (
    SETTINGS,
    SetSetting,
    Settings,
    SettingsState,
)
from moorage.protocol.system import GetSettingsWarnings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

# Polling with stat costs less than a file watcher's thread, and follows symlinks and renames too.
POLL_SECONDS = 1.0
# Some editors empty or move the file while they save it, so an empty or missing file is ignored for
# this long. Applying the defaults would trim histories and drop hosts.
EMPTY_FILE_GRACE_SECONDS = 2.0
MAX_FILE_BYTES = 1 << 20
MAX_SHOWN_PROBLEMS = 5


class LiveSettings:
    """`current` is always valid. `warnings` says what is wrong with the file."""

    def __init__(self, path: Path, collections: Collections) -> None:
        self.current = Settings({})
        self.warnings: list[str] = []
        self.changed: Signal[[]] = Signal()
        self._path = path
        self._state = collections.live(SETTINGS)
        self._last_good = collections.private("last-good-settings", str)
        self._fingerprint: object = ()
        self._empty_since = math.inf
        self.refresh(even_if_empty=True)

    @property
    def error(self) -> str | None:
        return (
            f"{self._path}: {'. '.join(self.warnings).replace('?.', '?')}"
            if self.warnings
            else None
        )

    def register(self, router: Router) -> None:
        router.add(SetSetting, self._serve_set)
        router.add(GetSettingsWarnings, self._serve_warnings, scoped=True)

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
        self._load()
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
            known = {problem.mistake for problem in config_file.read(text).problems}
        except MoorageError as error:
            raise self._must_be_mended() from error
        try:
            text = config_file.with_value(text, key, value)
        except ValueError as error:  # A line that is not TOML, which only reading can skip.
            raise self._must_be_mended() from error
        for _, mistake in config_file.read(text).problems:
            if mistake not in known or (
                key[: len(mistake.key)] == mistake.key and value is not None
            ):
                named = f"{'.'.join(mistake.key)}: " if "no such" in mistake.reason else ""
                raise MoorageError("invalid", named + mistake.reason)
        try:
            self._write(text)
        except OSError as error:
            raise MoorageError("failed", f"cannot write {self._path}: {error.strerror}") from None
        self.refresh(even_if_empty=True)

    def _must_be_mended(self) -> MoorageError:
        return MoorageError("conflict", f"mend the file first: {self.error}")

    async def _serve_set(self, call: SetSetting, _: Channel) -> None:
        self.set(call.key, call.value)

    async def _serve_warnings(self, _call: GetSettingsWarnings, channel: Channel) -> list[str]:
        if self.warnings and channel.scope is not None:  # They may quote the user's secrets.
            return ["the settings have a mistake; `moorage status` on your own machine shows it"]
        return [f"{self._path}: {warning}" for warning in self.warnings]

    def _load(self) -> None:
        earlier, text, lifetime = self._earlier_values(), None, None
        try:
            found = config_file.read(text := self._read())
        except MoorageError as error:
            values, self.warnings = earlier, [error.message, "The last good settings are in force"]
        else:
            lifetime = found.values.get("terminal", {}).get("lifetime")
            values = config_file.with_earlier_values(found, earlier)
            self.warnings = [str(problem) for problem in found.problems[:MAX_SHOWN_PROBLEMS]]
            if found.problems[MAX_SHOWN_PROBLEMS:]:
                self.warnings.append("There are more mistakes after these")
        self._last_good.put("values", json.dumps(values))
        self._last_good.drop("text")
        # Output that was stored against the user's wish cannot be taken back.
        in_doubt = text is None or config_file.may_ask_for_ephemeral(text)
        if self.warnings and not lifetime and in_doubt:
            values = values | {"terminal": values.get("terminal", {}) | {"lifetime": "ephemeral"}}
            self.warnings.append("Until this is mended, new terminals are ephemeral")
        self.current = Settings(values)

    def _earlier_values(self) -> dict[str, Any]:
        """The last values that were read. The first release stored the file's text instead."""
        if stored := self._last_good.get("values", ""):
            return valid_part(json.loads(stored))[0]
        return config_file.read(self._last_good.get("text", "")).values

    def _read(self) -> str:
        try:
            if not stat.S_ISREG((found := self._path.stat()).st_mode):
                raise MoorageError("invalid", "it is not a file")
            if found.st_size > MAX_FILE_BYTES:
                raise MoorageError("limit", f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
            return decode_text(self._path.read_bytes())
        except FileNotFoundError:
            if self._path.is_symlink():
                raise MoorageError("not_found", "it links to a file that is missing") from None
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
