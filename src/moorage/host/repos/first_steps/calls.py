"""Serves the survey of a new user's machine, and the commands proposed for a repository."""

import asyncio
import contextlib
import itertools
import shutil
import sys
from collections import deque
from pathlib import Path

import msgspec

from moorage.agents import profiles
from moorage.host.preferences import Preferences
from moorage.host.repos.config_files import read_small_file
from moorage.host.repos.first_steps import proposals
from moorage.host.repos.worktrees import listing
from moorage.host.user_environment import user_environment
from moorage.protocol import first_steps as calls
from moorage.protocol.commands import REPO_FILE
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import MoorageError
from moorage.protocol.profiles import ProfileSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_REPOSITORIES = 8
MAX_FOLDERS_SEARCHED = 3000
MAX_DEPTH = 5
# Large folders with no projects, and those for which macOS would ask the user's permission.
_SKIPPED = (
    *("Applications", "Library", "Movies", "Music", "Pictures", "node_modules", "snap"),
    *(("Desktop", "Documents", "Downloads") if sys.platform == "darwin" else ()),
)


def register(router: Router, preferences: Preferences) -> None:
    async def survey(_call: calls.GetFirstSteps, _: Channel) -> calls.FirstSteps:
        path = (await user_environment.current())["PATH"]
        known = profiles.in_force(preferences.settings.tables(ProfileSettings))

        def look() -> calls.FirstSteps:
            agents = [
                calls.AgentOffer(
                    name=name,
                    found=bool(shutil.which(profile.commands[0], path=path)),
                    install=profile.install,
                    untried=profile.untried,
                )
                for name, profile in known.items()
                if profile.commands
            ]
            return calls.FirstSteps(agents=agents, repositories=find_repositories(Path.home()))

        return await asyncio.to_thread(look)

    async def propose(call: calls.ProposeScripts, _: Channel) -> calls.RepoScripts | None:
        return await asyncio.to_thread(_propose, await _main_checkout(call.path))

    async def save(call: calls.SaveScripts, _: Channel) -> None:
        await asyncio.to_thread(_save, await _main_checkout(call.path) / REPO_FILE, call.scripts)

    router.add(calls.GetFirstSteps, survey)
    router.add(calls.ProposeScripts, propose)
    router.add(calls.SaveScripts, save)


def find_repositories(home: Path) -> list[str]:
    """Searches breadth first. A repository's index changes whenever it is worked in."""
    used_at: dict[str, float] = {}
    folders, searched = deque([home]), 0
    while folders and (searched := searched + 1) <= MAX_FOLDERS_SEARCHED:
        folder = folders.popleft()
        with contextlib.suppress(OSError):
            if folder != home and (folder / ".git").exists():
                used_at[str(folder)] = (folder / ".git/index").stat().st_mtime
            elif len(folder.parts) - len(home.parts) < MAX_DEPTH:
                entries = itertools.islice(folder.iterdir(), MAX_FOLDERS_SEARCHED)
                folders.extend(filter(_is_searched, entries))
    return sorted(used_at, key=lambda path: -used_at[path])[:MAX_REPOSITORIES]


def _is_searched(path: Path) -> bool:
    hidden = path.name.startswith(".") or path.name in _SKIPPED
    return not hidden and path.is_dir() and not path.is_symlink()


async def _main_checkout(path: str) -> Path:
    return Path((await listing.locate(path)).repo)


def _propose(top: Path) -> calls.RepoScripts | None:
    files = {path.name: "" for path in top.iterdir()}
    for name in files.keys() & proposals.READ_FILES:
        with contextlib.suppress(MoorageError):
            files[name] = decode_text(read_small_file(top / name) or b"")
    return None if REPO_FILE in files else proposals.propose(files)


def _save(path: Path, scripts: calls.RepoScripts) -> None:
    given = {key: line.strip() for key, line in msgspec.structs.asdict(scripts).items()}
    # A JSON string is a TOML string too.
    lines = [
        f"{key} = {msgspec.json.encode(line).decode()}\n" for key, line in given.items() if line
    ]
    try:
        with path.open("x", encoding="utf-8") as file:
            file.writelines(["[worktrees]\n", *lines])
    except FileExistsError:
        raise MoorageError("conflict", f"{path} exists already; edit it there") from None
    except OSError as error:
        raise MoorageError("failed", f"cannot write {path}: {error.strerror}") from None
