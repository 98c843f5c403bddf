"""Offers the web app to the user's other devices through Tailscale Serve."""

import asyncio
import os
import shutil
import subprocess

import msgspec

from moorage.protocol.errors import MoorageError

COMMAND_SECONDS = 15
# Where macOS has the program, which is often not on the PATH.
_MAC_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/Applications/Tailscale.app/Contents/MacOS")


class _Machine(msgspec.Struct):
    DNSName: str = ""


class _Status(msgspec.Struct):
    BackendState: str = ""
    Self: _Machine | None = None


class _Served(msgspec.Struct):
    TCP: dict[str, object] = {}
    Web: dict[str, object] = {}


def _program() -> str | None:
    return shutil.which("tailscale", path=os.pathsep.join([*os.get_exec_path(), *_MAC_FOLDERS]))


async def origin() -> str | None:
    """This machine's address in the tailnet, or None if Tailscale is not installed."""
    if not _program():
        return None
    status = msgspec.json.decode(await _run("status", "--json"), type=_Status)
    if status.BackendState != "Running" or not (status.Self and status.Self.DNSName):
        raise MoorageError(
            "conflict", "Tailscale is installed, but not connected; run `tailscale up`"
        )
    return f"https://{status.Self.DNSName.rstrip('.')}"


async def serve(port: int) -> str:
    """Returns the origin. What Tailscale serves at that address already is never replaced."""
    if (address := await origin()) is None:
        raise MoorageError("not_found", "Tailscale is not installed")
    target = f"http://127.0.0.1:{port}"
    served = msgspec.json.decode(await _run("serve", "status", "--json"), type=_Served | None)
    if served and "443" in served.TCP and f"'{target}'" not in str(served.Web):
        message = f"Tailscale serves something else at {address}; see `tailscale serve status`"
        raise MoorageError("conflict", message)
    await _run("serve", "--bg", target)
    return address


async def _run(*arguments: str) -> bytes:
    argv = [_program() or "tailscale", *arguments]
    try:
        done = await asyncio.to_thread(
            subprocess.run,
            argv,
            input=b"",
            capture_output=True,
            timeout=COMMAND_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        # If the tailnet does not allow Serve yet, it prints a link for that and waits.
        said = ((error.stdout or b"") + (error.stderr or b"")).decode(errors="replace")
        raise MoorageError(
            "failed", f"tailscale: {' '.join(said.split())[:500] or error}"
        ) from None
    return done.stdout
