"""Pins: the named sets of objects that a store keeps for good, in packs.

A pin's objects are copied even if the repository has them, since the user's `git gc` may delete
them there. Each pin is a JSON file in the store's `pins` folder.
"""

import asyncio
import contextlib
import time
from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from moorage.home.files import write_atomically
from moorage.host.repos.trees.objects import ObjectFolder, as_lines

# Each new pin adds a pack, and git opens them all. Beyond this many, they are merged into one.
MAX_PACKS = 24
# They are also merged once this share of them may belong to pins that were removed.
MAX_GARBAGE_SHARE = 0.25
# A store over its cap is cut to this share of it, so that the next pin does not repack it again.
SHARE_AFTER_EXPIRY = 0.8


class Pin(Struct, frozen=True):
    at: float
    size: int  # Of its own pack, in bytes.
    objects: list[str]


def pins_to_expire(pins: Mapping[str, Pin], stored_bytes: int, cap: int) -> list[str]:
    """The pins to drop from a store of this size: any that alone is too large, then the oldest."""
    if stored_bytes <= cap:
        return []
    if too_large := [name for name, pin in pins.items() if pin.size > cap]:
        return too_large
    # Pins share objects, so their sizes add up to more than the store's.
    excess = sum(pin.size for pin in pins.values()) * (1 - cap * SHARE_AFTER_EXPIRY / stored_bytes)
    expired = []
    oldest_first = sorted(pins, key=lambda name: pins[name].at)
    for name in oldest_first[:-1] or oldest_first:
        if excess > 0:
            expired.append(name)
            excess -= pins[name].size
    return expired


class Pins:
    def __init__(self, folder: Path) -> None:
        self._pins = folder / "pins"
        self._packs = folder / "objects" / "pack"
        # Holds the size of each pin that was removed since the last repack.
        self._garbage = folder / "garbage"

    def __contains__(self, name: str) -> bool:
        return (self._pins / name).exists()

    def read(self) -> dict[str, Pin]:
        found = {}
        for path in self._pins.glob("[!.]*"):
            with contextlib.suppress(OSError, msgspec.MsgspecError):
                found[path.name] = msgspec.json.decode(path.read_bytes(), type=Pin)
        return found

    async def add(self, store: ObjectFolder, name: str, objects: Collection[str]) -> None:
        pack = await self.write_pack(store, objects)
        self._count_as_garbage(name)
        self._pins.mkdir(exist_ok=True)
        pin = Pin(time.time(), pack.stat().st_size, sorted(objects))
        await asyncio.to_thread(write_atomically, self._pins / name, msgspec.json.encode(pin))

    def remove(self, name: str) -> None:
        self._count_as_garbage(name)
        (self._pins / name).unlink(missing_ok=True)

    def _count_as_garbage(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError, msgspec.MsgspecError):
            pin = msgspec.json.decode((self._pins / name).read_bytes(), type=Pin)
            with self._garbage.open("a") as file:
                file.write(f"{pin.size}\n")

    def packs(self) -> set[Path]:
        return set(self._packs.glob("pack-*.pack"))

    def stored_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._packs.glob("*"))

    def needs_repack(self, cap: int) -> bool:
        stored = self.stored_bytes()
        garbage = sum(map(int, self._garbage.read_text().split())) if self._garbage.exists() else 0
        wasteful = garbage > stored * MAX_GARBAGE_SHARE or (
            stored and not any(self._pins.glob("*"))
        )
        return bool(wasteful) or len(self.packs()) > MAX_PACKS or stored > cap

    async def write_pack(self, store: ObjectFolder, objects: Collection[str]) -> Path:
        self._packs.mkdir(exist_ok=True)
        # The user's limit on a pack's size would split ours.
        env = {"GIT_CONFIG_PARAMETERS": "'pack.packSizeLimit=0'"}
        packing = ("pack-objects", "-q", "--threads=1", "--delta-base-offset")
        made = await store.git(*packing, f"{self._packs}/pack", stdin=as_lines(objects), env=env)
        return self._packs / f"pack-{made.text}.pack"

    def keep_only(self, packs: Collection[Path]) -> None:
        """Delete every other pack, and what a killed git left half written."""
        kept = {pack.stem for pack in packs}
        for path in sorted(self._packs.glob("*")):
            if path.stem not in kept:
                path.unlink()
        self._garbage.unlink(missing_ok=True)
