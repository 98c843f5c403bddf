"""Creates and removes worktrees, and starts or closes the terminals that this involves."""

import asyncio
import contextlib
import uuid
from pathlib import PurePosixPath

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.repos.projects import OpenProjects
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.teardown import find_teardown, run_teardown
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import checkouts
from moorage.protocol import projects as calls
from moorage.protocol.errors import CONNECTION_LOST, MoorageError
from moorage.protocol.projects import Created, Removal, Removed, WorktreeSettings
from moorage.protocol.records import Observed
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks


class WorktreeManager:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        projects: OpenProjects,
        commands: CommandCatalog,
        runs: RunRecords,
        tasks: Tasks,
    ) -> None:
        # Emits the location and the path of a worktree that is about to be deleted.
        self.removing: Signal[[str, str]] = Signal()
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._projects = projects
        self._commands = commands
        self._runs = runs
        self._tasks = tasks
        self._collections = collections
        # The location of each worktree that is being made, by the id of the attempt. One that this
        # hub is not waiting for was interrupted, and is undone when its host connects.
        self._unfinished = collections.private("unfinished-worktrees", str)
        self._awaited: set[str] = set()
        self._removing: set[tuple[str, str]] = set()
        hosts.connected.connect(lambda link: tasks.start(self.undo_unfinished(link)))

    def register(self, router: Router) -> None:
        add, finish = router.add, self._tasks.finish
        add(calls.CheckRemoval, self._serve_check, scoped=True)
        add(calls.NewWorktree, lambda *args: finish(self._serve_new(*args)), scoped=True)
        add(calls.RestoreWorktree, lambda *args: finish(self._serve_restore(*args)), scoped=True)
        # A removal may close the caller's own terminal, and must still run to its end.
        add(calls.RemoveWorktree, lambda *args: finish(self._serve_remove(*args)), scoped=True)

    def prefixed_branch(self, stem: str) -> str:
        """The name for a branch that the user did not name."""
        return self._settings.current.section(WorktreeSettings).branch_prefix + stem

    async def create(
        self,
        folder: CommandFolder,
        add_call: checkouts.AddCheckout,
        setup: str,
        template: NewTerminal,
    ) -> Created:
        """Create a worktree, and start its set-up command in a new terminal.

        That terminal gets the lifetime, size and inherited environment of `template`. After an
        error, nothing of the worktree is left.
        """
        attempt = str(uuid.uuid4())
        self._unfinished.put(attempt, folder.link.location)
        self._collections.commit_and_publish()
        self._awaited.add(attempt)
        try:
            created = await folder.link.call(replace(add_call, id=attempt))
            with contextlib.suppress(MoorageError):
                await self._projects.open(folder.link, folder.where.repo)
            if setup.strip():
                created = await self._start_setup(folder, created, setup, template)
        except MoorageError as error:
            self._awaited.discard(attempt)
            await self.undo_unfinished(folder.link)
            if error.cause != CONNECTION_LOST:
                raise
            undone = "will be undone" if attempt in self._unfinished else "was undone"
            message = f"the host was lost while it made a worktree, which {undone}"
            raise MoorageError(error.code, message) from None
        finally:
            self._awaited.discard(attempt)
        # This is stored together with the run that the caller begins next.
        self._unfinished.drop(attempt)
        return created

    async def undo_unfinished(self, link: HostLink) -> None:
        location = link.location
        for attempt in list(self._unfinished):
            # Looked up again, because an attempt may succeed while an earlier one is being undone.
            if self._unfinished.get(attempt) == location and attempt not in self._awaited:
                observed = (
                    self._terminals.observed.get(t.id) for t in self._terminals.within(location)
                )
                in_use = tuple(half.cwd for half in observed if half and half.cwd)
                try:
                    await link.call(checkouts.UndoCheckout(attempt, in_use))
                except MoorageError as error:
                    if error.code == "unreachable":
                        return
                self._unfinished.drop(attempt)

    async def _start_setup(
        self, folder: CommandFolder, created: Created, setup: str, template: NewTerminal
    ) -> Created:
        start = replace(
            template,
            argv=("/bin/sh", "-c", setup),
            cwd=created.worktree.path,
            location=folder.link.location,
            intent="Set-up",
            env={"MOORAGE_PROJECT": folder.where.repo},
        )
        return replace(created, setup_terminal=(await self._terminals.new(start)).authored.id)

    async def _serve_new(self, call: calls.NewWorktree, channel: Channel) -> Created:
        folder = await self._commands.survey(call.location, call.path, channel)
        branch = call.branch or self.prefixed_branch("work")
        add_call = checkouts.AddCheckout(
            folder.root, branch, call.base, numbered=not call.branch, fresh=call.fresh
        )
        template = NewTerminal(inherit=call.inherit)
        return await self.create(folder, add_call, folder.setup(call.setup), template)

    async def _serve_restore(self, call: calls.RestoreWorktree, channel: Channel) -> Created:
        folder = await self._commands.survey(call.location, call.path, channel)
        add_call = checkouts.AddCheckout(folder.root, "", restore=call.name)
        return await self.create(folder, add_call, folder.setup(None), NewTerminal())

    async def _serve_check(self, call: calls.CheckRemoval, channel: Channel) -> Removal:
        return await self.inspect(
            self._hosts.link_in_scope(call.location, channel.scope), call.path
        )

    async def _serve_remove(self, call: calls.RemoveWorktree, channel: Channel) -> Removed:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        return await self.remove(
            link, call.path, call.confirmed, force=call.force, teardown=call.teardown
        )

    async def inspect(self, link: HostLink, path: str) -> Removal:
        project = self._projects.containing(link.location, path)
        removal = await link.call(
            checkouts.InspectCheckout(path, project.repo if project else None)
        )
        return replace(removal, terminals=self.terminals_in(link.location, removal.worktree))

    def terminals_in(self, location: str, worktree: str) -> tuple[str, ...]:
        terminals = self._terminals
        observed = (terminals.observed.get(half.id) for half in terminals.within(location))
        return tuple(half.id for half in observed if half and _is_in(half, worktree))

    async def remove(
        self,
        link: HostLink,
        path: str,
        confirmed: Removal | None,
        *,
        force: bool = False,
        teardown: bool = True,
    ) -> Removed:
        removal = await self.inspect(link, path)
        if confirmed and confirmed.worktree != removal.worktree:
            confirmed = None
        if not force:
            removal.require(confirmed)
        key = (link.location, removal.worktree)
        if key in self._removing:
            raise MoorageError("conflict", f"{removal.worktree} is being removed already")
        self._removing.add(key)
        try:
            return await self._remove(link, removal, confirmed or removal, force, teardown)
        finally:
            self._removing.discard(key)

    async def _remove(
        self, link: HostLink, removal: Removal, confirmed: Removal, force: bool, teardown: bool
    ) -> Removed:
        script = warning = None
        settings = self._settings.current.section(WorktreeSettings)
        try:
            if teardown:
                folder = await self._commands.survey_on(link, removal.worktree)
                script = await find_teardown(self._commands, folder, settings)
        except MoorageError as error:
            if error.code == "confirm" and force:
                warning = "its teardown command was not run, since you have not trusted it"
            elif error.code != "not_found":  # A worktree whose folder is gone has no teardown.
                raise
        project = self._projects.containing(link.location, removal.worktree)
        terminals = self._terminals
        await asyncio.gather(
            *(terminals.close(t) for t in removal.terminals if t in terminals.authored)
        )
        # The runs record their changes from the worktree's files, so let them finish first.
        await self._runs.wait_for_steps(link.location, removal.worktree)
        self.removing.emit(link.location, removal.worktree)
        if script:
            if not force:
                (await self.inspect(link, removal.worktree)).require(confirmed)
            warning = await run_teardown(terminals, script, settings.teardown_seconds, force=force)
            # What the teardown itself wrote needs no consent.
            confirmed = await self.inspect(link, removal.worktree)
        # The host inspects the worktree again, since a program may have written more as it ended.
        delete_call = checkouts.DeleteCheckout(
            removal.worktree, project.repo if project else None, confirmed, force
        )
        try:
            return replace(await link.call(delete_call), warnings=(warning,) if warning else ())
        finally:
            if project:
                await self._projects.refresh(project)


def _is_in(terminal: Observed, worktree: str) -> bool:
    """True if the terminal works inside the worktree.

    Both fields are checked, because `cwd` may go through a symlink and `git` lags behind a `cd`.
    """
    folders = (terminal.cwd, terminal.git.worktree if terminal.git else None)
    return any(folder and PurePosixPath(folder).is_relative_to(worktree) for folder in folders)
