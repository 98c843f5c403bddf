"""Serves what Commands need from a host: installed agents, `.moorage.toml` and prompt files."""

import asyncio
import shutil
from pathlib import Path

from moorage.agents import profiles
from moorage.home.files import write_atomically
from moorage.host.preferences import Preferences
from moorage.host.repos.config_files import read_small_file
from moorage.host.repos.services import RepoServices
from moorage.host.repos.worktrees import listing
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal
from moorage.host.user_environment import user_environment
from moorage.protocol import checkouts
from moorage.protocol.commands import REPO_FILE, Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.profiles import ProfileSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# Runs a program with a file as its input. The path is an argument, so it needs no quoting.
_WITH_INPUT = ("/bin/sh", "-c", 'exec "$@" <"$0"')


def register(router: Router, services: RepoServices, preferences: Preferences) -> None:
    async def command_sources(
        call: checkouts.GetCommandSources, _: Channel
    ) -> checkouts.CommandSources:
        where = await listing.locate(call.path)
        search_path = call.search_path or (await user_environment.current())["PATH"]
        agents = await asyncio.to_thread(_installed, _agent_commands(preferences), search_path)
        top = Path(where.worktree.path if where.worktree else where.folder)
        try:
            content = await asyncio.to_thread(read_small_file, top / REPO_FILE)
        except MoorageError as error:
            return checkouts.CommandSources(
                whereabouts=where, agents=agents, repo_file_error=error.message
            )
        return checkouts.CommandSources(whereabouts=where, agents=agents, repo_file=content)

    async def find_program(call: checkouts.FindProgram, _: Channel) -> bool:
        return bool(await user_environment.which(call.name, call.search_path))

    async def store_prompt(call: checkouts.StorePrompt, _: Channel) -> str:
        path = services.trees.run_folder(call.store) / "prompt.txt"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            await asyncio.to_thread(write_atomically, path, call.text.encode())
        except OSError as error:
            raise MoorageError("failed", f"cannot write {path}: {error.strerror}") from None
        return str(path)

    router.add(checkouts.GetCommandSources, command_sources)
    router.add(checkouts.FindProgram, find_program)
    router.add(checkouts.StorePrompt, store_prompt)


async def redirect_input(_: Terminal, plan: LaunchPlan) -> None:
    """A launch step that makes the stored prompt file the program's standard input."""
    path = plan.env.pop(checkouts.STDIN_VARIABLE, None)
    if path and not plan.shell and plan.start != "auto":
        plan.argv = [*_WITH_INPUT, path, *plan.argv]


def _agent_commands(preferences: Preferences) -> dict[str, Command]:
    return {
        name: Command(
            argv=(profile.commands[0], *profile.prompt_args),
            argv_without_prompt=profile.commands[:1],
            description="Found on the PATH" + "; not tried with Moorage" * profile.untried,
            deliver=profile.prompt_delivery,
        )
        for name, profile in profiles.in_force(preferences.settings.tables(ProfileSettings)).items()
        if profile.commands and (profile.prompt_args or profile.prompt_delivery != "argument")
    }


def _installed(commands: dict[str, Command], search_path: str | None) -> dict[str, Command]:
    return {n: c for n, c in commands.items() if shutil.which(c.argv[0], path=search_path)}
