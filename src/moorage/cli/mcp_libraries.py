"""Gets the MCP libraries onto a remote host, which is installed without them."""

import contextlib
import importlib.util
import io
import sys
import tempfile
import zipfile
from pathlib import Path

from moorage.bridge.install import describe_platform
from moorage.client import Connection
from moorage.home import Home
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import FetchMcpLibraries


def make_importable() -> None:
    """Fetch the libraries from the hub the first time. They are deleted with this release."""
    if importlib.util.find_spec("mcp"):
        return
    folder = Path(sys.prefix, "mcp-libraries")
    if not folder.exists():
        packed = io.BytesIO()
        with Connection.open(Home.locate()) as hub:
            hub.call(FetchMcpLibraries(describe_platform()), receive=packed.write)
        try:
            _unpack(packed, folder)
        except OSError as error:
            raise MoorageError("failed", f"cannot install in {folder}: {error.strerror}") from None
    sys.path.append(str(folder))


def _unpack(packed: io.BytesIO, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
        zipfile.ZipFile(packed).extractall(unpacked := Path(staging, "libraries"))
        with contextlib.suppress(OSError):  # Another `moorage mcp` has just done the same.
            unpacked.rename(folder)
