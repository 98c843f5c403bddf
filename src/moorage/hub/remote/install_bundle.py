"""Builds the zips that install Moorage on a remote machine: this release, and its libraries.

Libraries are copied from this installation if they are compatible with that machine. Otherwise they
are downloaded here, so that machine needs neither pip nor a network. These functions block.
"""

import functools
import hashlib
import importlib.util
import io
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections import deque
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from msgspec import Struct
from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import moorage
from moorage.protocol.errors import MoorageError

FETCH_SECONDS = 600
_PACKAGE = Path(moorage.__file__).parent
# The libraries that the host and the command line import. A library that only the hub uses is in
# neither set, and is sent nowhere.
_HOST_LIBRARIES = frozenset(
    {"click", "msgspec", "platformdirs", "psutil", "pyghostty", "regex", "uvloop", "zstandard"}
)
# These are larger than all the others, so a machine gets them only when it runs `moorage mcp`.
_MCP_LIBRARIES = frozenset({"mcp", "cryptography"})


class Platform(Struct, frozen=True):
    """A remote machine, as the installer describes it."""

    python: tuple[int, int, int]
    abi: str
    system: str
    machine: str
    glibc: str
    macos: str
    libraries: list[str] = []  # The names of the sets of libraries that are installed there.


@functools.cache
def program() -> tuple[str, bytes]:
    """The release's name and its zip. The name changes with any file or library version."""
    files = sorted(
        (f"moorage/{path.relative_to(_PACKAGE)}", path)
        for path in _PACKAGE.rglob("*")
        if path.is_file()
        and "__pycache__" not in path.parts
        and not path.is_relative_to(_PACKAGE / "hub")
    )
    digest = hashlib.sha256(" ".join(_requirements({}, _HOST_LIBRARIES)).encode())
    for name, path in files:
        digest.update(name.encode() + path.read_bytes())
    return f"{moorage.__version__}-{digest.hexdigest()[:12]}", _zip(files)


def libraries(platform: Platform) -> tuple[str, bytes]:
    """The name of the set of libraries, and its zip, which is empty if the machine has the set."""
    # On Linux the host watches files with inotify itself.
    wanted = _HOST_LIBRARIES | ({"watchfiles"} if platform.system != "Linux" else set())
    needed = _requirements(_markers(platform), wanted)
    identity = " ".join([*needed, platform.abi, platform.system, platform.machine])
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    return name, b"" if name in platform.libraries else _pack(needed, platform)


def mcp_libraries(platform: Platform) -> bytes:
    """The zip of the further libraries that `moorage mcp` needs."""
    return _pack(_requirements(_markers(platform), _MCP_LIBRARIES), platform)


def _pack(needed: dict[str, metadata.Distribution | None], platform: Platform) -> bytes:
    supported = set(supported_tags(platform))
    if all(found and _is_compatible(found, supported) for found in needed.values()):
        return _zip(file for found in needed.values() if found for file in _files(found))
    return _download(list(needed), platform)


def supported_tags(platform: Platform) -> list[tags.Tag]:
    version, platforms = platform.python[:2], _platform_tags(platform)
    native = tags.cpython_tags(version, [platform.abi], platforms)
    return [*native, *tags.compatible_tags(version, platforms=platforms)]


def _platform_tags(platform: Platform) -> list[str]:
    machine = platform.machine
    try:
        if platform.system == "Darwin":
            major, minor = map(int, [*platform.macos.split("."), "0"][:2])
            return list(tags.mac_platforms((min(major, 99), min(minor, 99)), machine))
        if platform.system == "Linux" and platform.glibc:
            newest = min(int(platform.glibc.split(".")[1]), 99)
            dated = [f"manylinux_2_{minor}" for minor in range(newest, 4, -1)]
            return [f"{name}_{machine}" for name in (*dated, "manylinux2014", "manylinux2010")]
    except (ValueError, IndexError):
        pass
    # The installer refuses an unsupported platform first, with the reason.
    raise MoorageError("invalid", f"Moorage does not run on that {platform.system[:40]}")


def _markers(platform: Platform) -> dict[str, str]:
    return {
        "python_version": "{}.{}".format(*platform.python),
        "python_full_version": "{}.{}.{}".format(*platform.python),
        "platform_system": platform.system,
        "platform_machine": platform.machine,
        "sys_platform": platform.system.lower(),
    }


def _requirements(
    markers: dict[str, str], names: frozenset[str]
) -> dict[str, metadata.Distribution | None]:
    """The named libraries and all that they need, each pinned to the one installed here.

    One that is not installed here in a version that suits the machine maps to None.
    """
    found: dict[str, metadata.Distribution | None] = {}
    ours = (Requirement(line) for line in metadata.requires("moorage") or ())
    # First in, first out, so that our own limits on a version are met before a library's.
    pending = deque((wanted, "") for wanted in ours if canonicalize_name(wanted.name) in names)
    seen = set()
    while pending:
        wanted, extra = pending.popleft()
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or wanted.marker.evaluate(markers | {"extra": extra})
        if not applies or (name, *wanted.extras) in seen:
            continue
        seen.add((name, *wanted.extras))
        installed = next(iter(metadata.distributions(name=name)), None)
        if installed is None or not wanted.specifier.contains(installed.version, prereleases=True):
            found[f"{name}{wanted.specifier}"] = None
            continue
        found[f"{name}=={installed.version}"] = installed
        extras = ("", *wanted.extras)
        pending += [(Requirement(line), e) for line in installed.requires or () for e in extras]
    return dict(sorted(found.items()))


def _is_compatible(installed: metadata.Distribution, supported: set[tags.Tag]) -> bool:
    lines = (installed.read_text("WHEEL") or "").splitlines()
    own = (tags.parse_tag(line[4:].strip()) for line in lines if line.startswith("Tag:"))
    return bool(installed.files) and any(not supported.isdisjoint(each) for each in own)


def _files(installed: metadata.Distribution) -> Iterable[tuple[str, Path]]:
    for file in installed.files or ():
        path = Path(str(file.locate()))
        if file.parts[0] != ".." and "__pycache__" not in file.parts and path.is_file():
            yield str(file), path


def _download(requirements: list[str], platform: Platform) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        # Wheels only, so that nothing that the remote machine asks for is built or run here.
        options = ["--only-binary=:all:", "--no-compile", "--quiet", f"--target={folder}"]
        options += ["--python-version={}.{}".format(*platform.python), f"--abi={platform.abi}"]
        options += [f"--platform={tag}" for tag in _platform_tags(platform)]
        try:
            done = subprocess.run(
                [sys.executable, *_pip(), "install", *options, *requirements],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=FETCH_SECONDS,
            )
            errors = done.stderr.decode(errors="replace").splitlines() if done.returncode else None
        except subprocess.TimeoutExpired:
            errors = ["it took too long"]
        if errors is not None:
            cause = ([line for line in errors if line.startswith("ERROR")] or errors or [""])[-1]
            what = f"{platform.abi} on {platform.system} {platform.machine}"[:80]
            raise MoorageError("failed", f"cannot fetch the libraries for {what}: {cause[:300]}")
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return _zip((str(path.relative_to(folder)), path) for path in files)


def _pip() -> list[str]:
    """The arguments that run pip. If it is not installed, use the wheel that Python bundles."""
    bundled = list(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
    if bundled and not importlib.util.find_spec("pip"):
        return [str(bundled[0] / "pip")]
    return ["-m", "pip"]


def _zip(files: Iterable[tuple[str, Path]]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, path in dict(files).items():
            archive.writestr(name, path.read_bytes())
    return content.getvalue()
