"""The first code to run on a remote machine: it installs the hub's release and starts the bridge.

The hub sends this file as text, so it uses the standard library alone. Everything is unpacked and
tested in a staging folder, and only then renamed into place.
"""

import contextlib
import json
import os
import platform
import re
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
# The oldest systems for which the terminal library, pyghostty, has wheels.
MIN_GLIBC, MIN_MACOS = (2, 27), (13,)
PROCESSORS = ("x86_64", "aarch64", "arm64")
IMPORT_CHECK = "import moorage.host.wiring, moorage.bridge.daemons, uvloop"


class InstallError(Exception):
    """The install cannot go on. The message is one line for the user."""


def report(request: dict[str, Any], **event: object) -> None:
    """Send the hub one line of JSON. The request's `mark` tells it from a login script's output."""
    os.write(1, f"\n{request['mark']}{json.dumps(event)}\n".encode())


def describe_platform() -> dict[str, Any]:
    """The facts from which the hub chooses libraries."""
    libc, libc_version = platform.libc_ver()
    return {
        "python": list(sys.version_info[:3]),
        "abi": "cp{}{}{}".format(*sys.version_info[:2], sys.abiflags),
        "system": platform.system(),
        "machine": sysconfig.get_platform().rpartition("-")[2]
        if sys.platform == "linux"
        else platform.machine(),
        "glibc": libc_version if libc == "glibc" else "",
        "macos": _macos_version() if sys.platform == "darwin" else "",
    }


def _macos_version() -> str:
    # `platform.mac_ver` says 10.16 in a Python that was built for an older macOS.
    return subprocess.check_output(["/usr/bin/sw_vers", "-productVersion"], text=True).strip()


def why_unsupported(system: str, machine: str, glibc: str, macos: str, **_: object) -> str | None:
    """What Moorage needs and this platform lacks, or None if Moorage runs on it."""
    if system not in ("Linux", "Darwin"):
        return f"Moorage needs Linux or macOS, not {system}"
    if machine not in PROCESSORS:
        return f"Moorage needs an x86_64 or arm64 processor, not {machine}"
    if system == "Darwin":
        if _version(macos) < MIN_MACOS:
            return f"Moorage needs macOS 13 or later, not macOS {macos}"
    elif _version(glibc) < MIN_GLIBC:
        found = f"glibc {glibc}" if glibc else "another C library such as Alpine's musl"
        return f"Moorage needs glibc 2.27 or later, not {found}"
    return None


def _version(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", text)))


def receive_zip(request: dict[str, Any], size: int, target: Path, what: str) -> None:
    """Unpack a zip of `size` bytes from stdin."""
    with tempfile.TemporaryFile(dir=target.parent) as archive:
        reported_at = 0.0
        while (left := size - archive.tell()) > 0:
            signal.alarm(STALL_SECONDS)
            if not (chunk := sys.stdin.buffer.read(min(left, CHUNK_BYTES))):
                raise InstallError("the connection ended during the install")
            archive.write(chunk)
            if time.monotonic() - reported_at > 1:
                reported_at = time.monotonic()
                percent = 100 * (size - left) // size
                report(request, step=f"Sending {what}: {percent}% of {size / 1e6:.1f} MB")
        signal.alarm(0)
        with zipfile.ZipFile(archive) as unpacked:
            unpacked.extractall(target)


def build(request: dict[str, Any], folder: Path, staging: Path, release: Path) -> None:
    """Receive the release into `staging`, check that it imports, and move it to `release`."""
    if problem := why_unsupported(**(described := describe_platform())):
        raise InstallError(problem)
    installed = [path.name for path in (folder / "libraries").glob("*")]
    report(request, platform=described | {"libraries": installed})
    if not (line := sys.stdin.buffer.readline()):
        raise InstallError("the connection ended during the install")
    bundle = json.loads(line)
    libraries = staged_libraries = folder / "libraries" / bundle["libraries"]
    if bundle["libraries_bytes"]:
        staged_libraries = staging / "libraries"
        receive_zip(request, bundle["libraries_bytes"], staged_libraries, "libraries")
    venv.create(staged := staging / "release", symlinks=True)
    (packages,) = staged.glob("lib/python*/site-packages")
    receive_zip(request, bundle["program_bytes"], packages, "Moorage")

    report(request, step="Checking the install")
    (packages / "libraries.pth").write_bytes(bytes(staged_libraries))
    check = subprocess.run(
        [staged / "bin/python", "-I", "-c", IMPORT_CHECK],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if check.returncode:
        lines = check.stderr.decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines else f"status {check.returncode}"
        raise InstallError(f"Moorage does not run with {sys.executable} there: {cause}")
    (packages / "libraries.pth").write_bytes(bytes(libraries))
    # A release that is already here has lost its Python, or it would have been used.
    shutil.rmtree(release, ignore_errors=True)
    for made, target in ((staged_libraries, libraries), (staged, release)):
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
            folder.rmdir()  # This removes the folder only if a failed install has left it empty.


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
        report(request, error=f"{cause}; make room there, or choose another place with --folder")
    except InstallError as error:
        report(request, error=str(error))


if __name__ == "__main__":
    if sys.argv[1] == "--check-platform":  # For `scripts/setup`, on the hub's own machine.
        sys.exit(why_unsupported(**describe_platform()))
    main(json.loads(sys.argv[1]))
