"""Which Commands can be run in a folder, and which repos the user trusts."""

from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from msgspec.structs import replace

from moorage.agents import profiles
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos import policy
from moorage.hub.repos.agent_options import described
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.protocol.checkouts import (
    GetCommandSources,
    GetRepoFilters,
    RepoLocation,
    SetTrustedFilters,
)
from moorage.protocol.commands import (
    REPO_FILE,
    Command,
    CommandList,
    ListCommands,
    RepoFile,
    TrustRepo,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.profiles import ProfileSettings
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

# How many versions of one repo's file stay trusted. Each branch may have its own version.
MAX_DIGESTS = 20
MAX_TRUSTED_REPOS = 2000
# Marks the digest of a repo's git filters, in the stored list and within a `RepoFile.digest`. They
# have their own digest so that a new filter does not end the trust in the repo's Commands.
FILTERS_MARK = "+filters:"

ScriptName = Literal["check", "dev", "teardown"]


class CommandFolder(NamedTuple):
    """A folder on a host, and the Commands that can be run there."""

    link: HostLink
    where: RepoLocation
    offer: CommandList
    default_setup: str

    @property
    def root(self) -> str:
        """The root of the worktree, or the folder itself outside a repository."""
        return self.where.worktree.path if self.where.worktree else self.where.folder

    @property
    def subfolder(self) -> str:
        """The folder relative to `root`. The one around a `.bare` repository is in no worktree."""
        here = PurePosixPath(self.where.folder)
        return str(here.relative_to(self.root)) if here.is_relative_to(self.root) else "."

    def command(self, name: str) -> Command:
        """The Command with this name. Raises if there is none, or if it is not trusted."""
        for offered in self.offer.commands:
            if offered.name == name:
                if not offered.trusted:
                    raise self._untrusted(f"the Command {name}")
                return offered.command
        file = self.offer.repo_file
        names = ", ".join(offered.name for offered in self.offer.commands)
        hint = f"there is {names}" if names else "add it to the settings as [commands.NAME]"
        hint = file.error if file and file.error else hint
        raise MoorageError("not_found", f"no Command is named {name[:80]!r}; {hint}")

    def setup(self, given: str | None) -> str:
        """The shell command that sets up a new worktree: `given`, the repo's, or the default."""
        file = self.offer.repo_file
        if given is not None:
            return given
        if file and file.error:
            raise MoorageError("invalid", file.error)
        if file and file.setup and not file.trusted:
            raise self._untrusted("the set-up command")
        return (file and file.setup) or self.default_setup

    def script(self, name: ScriptName) -> str:
        """The repo's shell command of this name, or an empty one if it has none."""
        file = self.offer.repo_file
        if file and file.error:
            raise MoorageError("invalid", file.error)
        command: str = getattr(file, name, "")
        if file and command and not file.trusted:
            raise self._untrusted(f"the {name} command")
        return command

    def _untrusted(self, what: str) -> MoorageError:
        return MoorageError(
            "confirm",
            f"{what} comes from {self.root}/{REPO_FILE}, which you have not trusted as it is now; "
            "read it, and then run `moorage commands --trust`",
        )


class CommandCatalog:
    def __init__(
        self, collections: Collections, settings: LiveSettings, hosts: HostLinks, tasks: Tasks
    ) -> None:
        # Emits a host's name when the user has trusted a repository there.
        self.trusted: Signal[[str]] = Signal()
        self._settings = settings
        self._hosts = hosts
        # For each `location:repo`, the digests of the versions of its file that are trusted.
        self._trusted = collections.private("trusted-repos", list[str])
        hosts.connected.connect(lambda link: tasks.start(self._send_trusted_filters(link)))

    def register(self, router: Router) -> None:
        router.add(ListCommands, self._serve_list, scoped=True)
        router.add(TrustRepo, self._serve_trust, scoped=True)

    async def survey(
        self, location: str | None, path: str, channel: Channel, search_path: str | None = None
    ) -> CommandFolder:
        """Ask a host about a folder, and work out which Commands it offers to this caller."""
        link = self._hosts.link_in_scope(location, channel.scope)
        # The user's own Commands may hold secrets, so a caller on a remote host is not offered
        # them.
        return await self.survey_on(link, path, search_path, with_own=channel.scope is None)

    async def survey_on(
        self, link: HostLink, path: str, search_path: str | None = None, *, with_own: bool = False
    ) -> CommandFolder:
        survey = await link.call(GetCommandSources(path, search_path))
        where, file = survey.whereabouts, None
        name = str(
            PurePosixPath(where.worktree.path if where.worktree else where.folder, REPO_FILE)
        )
        if survey.repo_file_error:
            file = RepoFile(path=name, error=survey.repo_file_error)
        elif survey.repo_file is not None:
            file = policy.parse_repo_file(name, survey.repo_file)
            digests = self._trusted.get(f"{link.location}:{where.repo}", [])
            file = replace(file, trusted=file.digest in digests)
        if where.worktree:
            file = await self._with_filters(link, where, file)
        settings = self._settings.current
        own = settings.tables(Command) if with_own else {}
        agents = profiles.in_force(settings.tables(ProfileSettings)).values()
        offered = policy.offered(own, file, survey.agents)
        offer = CommandList(commands=[described(each, agents) for each in offered], repo_file=file)
        return CommandFolder(link, where, offer, settings.section(WorktreeSettings).setup)

    async def script_for(self, folder: CommandFolder, name: ScriptName) -> str:
        """A worktree's script, or else that of the main checkout. Empty if neither has one."""
        command, worktree = folder.script(name), folder.where.worktree
        if command or worktree is None or worktree.main:
            return command
        # The file may be untracked in the main checkout, or newer than this branch.
        return (await self.survey_on(folder.link, folder.where.repo)).script(name)

    async def _with_filters(
        self, link: HostLink, where: RepoLocation, file: RepoFile | None
    ) -> RepoFile | None:
        filters = await link.call(GetRepoFilters(where.folder))
        if not filters.digest:
            return file
        digest = FILTERS_MARK + filters.digest
        trusted = digest in self._trusted.get(f"{link.location}:{where.repo}", [])
        file = file or RepoFile(path=where.repo, trusted=trusted)
        return replace(
            file, digest=file.digest + digest, filters=filters.settings, filters_trusted=trusted
        )

    async def _send_trusted_filters(self, link: HostLink) -> None:
        here = (each for key, each in self._trusted.items() if key.startswith(f"{link.location}:"))
        marked = (digest for each in here for digest in each if digest.startswith(FILTERS_MARK))
        await link.call(SetTrustedFilters(tuple(d.removeprefix(FILTERS_MARK) for d in marked)))

    async def _serve_list(self, call: ListCommands, channel: Channel) -> CommandList:
        return (await self.survey(call.location, call.cwd, channel, call.search_path)).offer

    async def _serve_trust(self, call: TrustRepo, channel: Channel) -> None:
        folder = await self.survey(call.location, call.cwd, channel)
        key, file = f"{folder.link.location}:{folder.where.repo}", folder.offer.repo_file
        if call.digest is None:
            self._trusted.drop(key)
            await self._send_trusted_filters(folder.link)
            return
        if file is None:
            raise MoorageError(
                "not_found", f"{folder.root} has no {REPO_FILE} to trust, and no filter"
            )
        if file.error or file.digest != call.digest:
            raise MoorageError("conflict", file.error or f"{file.path} has changed; read it again")
        if key not in self._trusted and len(self._trusted) >= MAX_TRUSTED_REPOS:
            self._trusted.drop(next(iter(self._trusted)))
        of_file, mark, of_filters = file.digest.partition(FILTERS_MARK)
        added = [digest for digest in (of_file, mark + of_filters) if digest]
        others = [digest for digest in self._trusted.get(key, []) if digest not in added]
        self._trusted.put(key, [*others, *added][-MAX_DIGESTS:])
        await self._send_trusted_filters(folder.link)
        self.trusted.emit(folder.link.location)
