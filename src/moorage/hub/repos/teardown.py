"""Runs a worktree's teardown command, in a terminal of its own, before the worktree is removed."""

import asyncio
from typing import NamedTuple

from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.errors import MoorageError
from moorage.protocol.ports import TEARDOWN_FAILED
from moorage.protocol.projects import WorktreeSettings
from moorage.protocol.terminals import NewTerminal


class Teardown(NamedTuple):
    folder: CommandFolder
    command: str


async def find_teardown(
    commands: CommandCatalog, folder: CommandFolder, settings: WorktreeSettings
) -> Teardown | None:
    """Raises `confirm` if the repo has one that is not trusted."""
    try:
        command = await commands.script_for(folder, "teardown") or settings.teardown
    except MoorageError as error:
        # A repo's file that cannot be read must not keep its worktrees from being removed.
        if error.code != "invalid":
            raise
        command = settings.teardown
    return Teardown(folder, command) if command.strip() else None


async def run_teardown(
    terminals: TerminalCatalog, teardown: Teardown, seconds: float, *, force: bool
) -> str | None:
    """Raises if it fails, and leaves its terminal open. With `force` it returns a warning."""
    folder = teardown.folder
    start = NewTerminal(
        argv=("/bin/sh", "-c", teardown.command),
        cwd=folder.root,
        location=folder.link.location,
        intent="Teardown",
        env={"MOORAGE_PROJECT": folder.where.repo},
    )
    terminal = (await terminals.new(start)).authored.id
    try:
        code = await asyncio.wait_for(terminals.wait_for_exit(terminal), seconds)
        problem = None if code == 0 else f"exited with {code}" if code else "was stopped"
    except TimeoutError:
        problem = f"has not ended after {seconds:g} s"
    if problem and not force:
        raise MoorageError(
            "failed",
            f"the teardown command {problem}, so {folder.root} was not removed; "
            f"see `moorage read {terminal[:8]}`, or remove it with --no-teardown",
            cause=TEARDOWN_FAILED,
        )
    if terminal in terminals.authored:
        await terminals.close(terminal)
    return problem and f"the teardown command {problem}; `moorage reopen {terminal[:8]}` shows why"
