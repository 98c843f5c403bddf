"""Which Commands can be run in a folder, and which repos the user trusts."""

from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos import policy
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.protocol.checkouts import GetCommandSources, RepoLocation
from moorage.protocol.commands import (
    REPO_FILE,
    Command,
    CommandList,
    ListCommands,
    RepoFile,
    TrustRepo,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# How many versions of one repo's file stay trusted. Each branch may have its own version.
MAX_DIGESTS = 20
MAX_TRUSTED_REPOS = 2000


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

    def _untrusted(self, what: str) -> MoorageError:
        return MoorageError(
            "confirm",
            f"{what} comes from {self.root}/{REPO_FILE}, which you have not trusted as it is now; "
            "read it, and then run `moorage commands --trust`",
        )


class CommandCatalog:
    def __init__(self, collections: Collections, settings: LiveSettings, hosts: HostLinks) -> None:
        self._settings = settings
        self._hosts = hosts
        # For each `location:repo`, the digests of the versions of its file that are trusted.
        self._trusted = collections.private("trusted-repos", list[str])

    def register(self, router: Router) -> None:
        router.add(ListCommands, self._serve_list, scoped=True)
        router.add(TrustRepo, self._serve_trust, scoped=True)

    async def survey(
        self, location: str | None, path: str, channel: Channel, search_path: str | None = None
    ) -> CommandFolder:
        """Ask a host about a folder, and work out which Commands it offers to this caller."""
        link = self._hosts.link_in_scope(location, channel.scope)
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
        settings = self._settings.current
        # The user's own Commands may hold secrets, so a caller on a remote host is not offered
        # them.
        own = settings.tables(Command) if channel.scope is None else {}
        offer = CommandList(commands=policy.offered(own, file, survey.agents), repo_file=file)
        return CommandFolder(link, where, offer, settings.section(WorktreeSettings).setup)

    async def _serve_list(self, call: ListCommands, channel: Channel) -> CommandList:
        return (await self.survey(call.location, call.cwd, channel, call.search_path)).offer

    async def _serve_trust(self, call: TrustRepo, channel: Channel) -> None:
        folder = await self.survey(call.location, call.cwd, channel)
        key, file = f"{folder.link.location}:{folder.where.repo}", folder.offer.repo_file
        if call.digest is None:
            self._trusted.drop(key)
            return
        if file is None:
            raise MoorageError("not_found", f"{folder.root} has no {REPO_FILE} to trust")
        if file.error or file.digest != call.digest:
            raise MoorageError("conflict", file.error or f"{file.path} has changed; read it again")
        if key not in self._trusted and len(self._trusted) >= MAX_TRUSTED_REPOS:
            self._trusted.drop(next(iter(self._trusted)))
        others = [digest for digest in self._trusted.get(key, []) if digest != file.digest]
        self._trusted.put(key, [*others, file.digest][-MAX_DIGESTS:])
