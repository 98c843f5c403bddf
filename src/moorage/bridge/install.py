"""The first thing that runs on another machine: install the hub's release, and start the bridge.

The hub sends this file as text, so it uses the standard library alone. Everything is unpacked and
tried in a staging folder, and only then renamed into place.
"""

import contextlib
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
import zipfile
from pathlib import Path
from typing import Any

STALL_SECONDS = 120
ABANDONED_SECONDS = 24 * 3600
CHUNK_BYTES = 64 << 10
TRIAL = "import moorage.host.core, moorage.bridge.daemons, uvloop"


class Refusal(Exception):
    """One line for the user."""


def tell(request: dict[str, Any], **event: object) -> None:
    os.write(1, f"\n{request['mark']}{json.dumps(event)}\n".encode())


def describe(folder: Path) -> dict[str, object]:
    libc, libc_version = platform.libc_ver()
    return {
        "python": list(sys.version_info[:3]),
        "abi": "cp{}{}{}".format(*sys.version_info[:2], sys.abiflags),
        "system": platform.system(),
        "machine": sysconfig.get_platform().rpartition("-")[2]
        if sys.platform == "linux"
        else platform.machine(),
        "glibc": libc_version if libc == "glibc" else "",
        "macos": platform.mac_ver()[0],
        "libraries": [path.name for path in (folder / "libraries").glob("*")],
    }


def receive(request: dict[str, Any], size: int, target: Path, what: str) -> None:
    """Unpack a zip of `size` bytes from stdin."""
    with tempfile.TemporaryFile(dir=target.parent) as archive:
        told_at = 0.0
        while (left := size - archive.tell()) > 0:
            signal.alarm(STALL_SECONDS)
            if not (chunk := sys.stdin.buffer.read(min(left, CHUNK_BYTES))):
                raise Refusal("the connection ended during the install")
            archive.write(chunk)
            if time.monotonic() - told_at > 1:
                told_at = time.monotonic()
                percent = 100 * (size - left) // size
                tell(request, step=f"Sending {what}: {percent}% of {size / 1e6:.1f} MB")
        signal.alarm(0)
        with zipfile.ZipFile(archive) as unpacked:
            unpacked.extractall(target)


def build(request: dict[str, Any], folder: Path, staging: Path, release: Path) -> None:
    tell(request, platform=describe(folder))
    if not (line := sys.stdin.buffer.readline()):
        raise Refusal("the connection ended during the install")
    parcel = json.loads(line)
    libraries = trial_libraries = folder / "libraries" / parcel["libraries"]
    if parcel["libraries_bytes"]:
        trial_libraries = staging / "libraries"
        receive(request, parcel["libraries_bytes"], trial_libraries, "libraries")
    venv.create(staged := staging / "release", symlinks=True)
    (packages,) = staged.glob("lib/python*/site-packages")
    receive(request, parcel["program_bytes"], packages, "Moorage")

    tell(request, step="Checking the install")
    (packages / "libraries.pth").write_bytes(bytes(trial_libraries))
    trial = subprocess.run(
        [staged / "bin/python", "-I", "-c", TRIAL], stdin=subprocess.DEVNULL, capture_output=True
    )
    if trial.returncode:
        lines = trial.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines else f"status {trial.returncode}"
        raise Refusal(f"Moorage does not run with {sys.executable} there: {cause}")
    (packages / "libraries.pth").write_bytes(bytes(libraries))
    shutil.rmtree(release, ignore_errors=True)  # One whose Python has gone.
    for made, target in ((trial_libraries, libraries), (staged, release)):
        target.parent.mkdir(exist_ok=True)
        if not target.exists():
            made.rename(target)


def install(request: dict[str, Any], folder: Path, release: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        for old in folder.glob("staging-*"):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="staging-", dir=folder) as staging:
            build(request, folder, Path(staging), release)
    finally:
        with contextlib.suppress(OSError):
            folder.rmdir()  # Only if nothing is in it.


def main(request: dict[str, Any]) -> None:
    for number in (signal.SIGALRM, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(1))  # So that the staging folder is removed.
    folder = Path.home() / Path(request["folder"]).expanduser()
    runtime = f"{sys.implementation.cache_tag}-{platform.machine()}"
    release = folder / "releases" / f"{request['release']}-{runtime}"
    python = release / "bin/python"
    try:
        if not python.exists():
            install(request, folder, release)
        arguments = ["-I", "-m", "moorage.bridge", str(folder), json.dumps(request)]
        os.execv(python, [str(python), *arguments])
    except OSError as error:
        cause = f"cannot install in {folder} there: {error.strerror or error}"
        tell(request, error=f"{cause}; make room there, or choose another place with --folder")
    except Refusal as refusal:
        tell(request, error=str(refusal))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
