"""Stores files that are dropped or pasted into a terminal. Each gets its own folder."""

import asyncio
import contextlib
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.files import MEGABYTE, FileSettings, Upload, Uploaded
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_NAME_BYTES = 200
DAY_SECONDS = 86_400

# A backslash means one thing in fish's quotes and another in every other shell's.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f/\\]")


class StoredUpload(NamedTuple):
    at: float
    size: int
    folder: Path


def safe_name(name: str) -> str:
    """The name as one safe path component. A long name is cut at its start, to keep its suffix."""
    cut = _UNSAFE.sub("_", name).encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return cut if cut.strip(". ") else "file"


def expired(stored: Iterable[StoredUpload], limits: FileSettings, now: float) -> list[Path]:
    """The uploads that are too old or over the size limit. The newest is exempt from the limit."""
    total, old = 0, []
    for number, upload in enumerate(sorted(stored, reverse=True)):
        total += upload.size
        too_much = number > 0 and total > limits.uploads_total_megabytes * MEGABYTE
        if too_much or now - upload.at > limits.upload_days * DAY_SECONDS:
            old.append(upload.folder)
    return old


def register(
    router: Router,
    uploads: Path,
    terminals: TerminalRegistry,
    events: TerminalEvents,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    async def upload(call: Upload, channel: Channel) -> Uploaded:
        folder = uploads / terminals.require(call.terminal).id
        limits, name = preferences.settings.section(FileSettings), safe_name(call.name)
        try:
            path = await asyncio.to_thread(_new_folder, folder) / name
            await _receive(path, channel, limits.upload_megabytes)
        except OSError as error:
            raise MoorageError("failed", f"cannot save {name}: {error.strerror}") from None
        await asyncio.to_thread(_prune, uploads, limits)
        return Uploaded(path=str(path), quoted=shlex.quote(str(path)))

    def removed(terminal: Terminal) -> None:
        folder = uploads / terminal.id
        tasks.start(asyncio.to_thread(lambda: shutil.rmtree(folder, ignore_errors=True)))

    router.add(Upload, upload)
    events.removed.connect(removed)


async def prune_daily(uploads: Path, preferences: Preferences) -> None:
    while True:
        await asyncio.to_thread(_prune, uploads, preferences.settings.section(FileSettings))
        await asyncio.sleep(DAY_SECONDS)


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="", dir=parent))


async def _receive(path: Path, channel: Channel, megabytes: float) -> None:
    try:
        with path.open("xb") as file:
            async for chunk in channel.data():
                if file.tell() + len(chunk) > megabytes * MEGABYTE:
                    raise MoorageError(
                        "limit", f"{path.name} is over {megabytes:g} MB (files.upload_megabytes)"
                    )
                await asyncio.to_thread(file.write, chunk)
    except BaseException:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise


def _prune(uploads: Path, limits: FileSettings) -> None:
    stored = []
    for folder in uploads.glob("*/*"):
        with contextlib.suppress(OSError):
            size = sum(file.lstat().st_size for file in folder.iterdir())
            stored.append(StoredUpload(folder.stat().st_mtime, size, folder))
    for folder in expired(stored, limits, time.time()):
        shutil.rmtree(folder, ignore_errors=True)
