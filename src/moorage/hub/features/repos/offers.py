"""Which Commands can be run in a folder, and which repos the user trusts."""

from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from moorage.hub.core import Hub
from moorage.hub.features.repos import policy
from moorage.hub.features.repos.scope import link_for
from moorage.hub.hosts import HostLink
from moorage.protocol.checkouts import SurveyCommands, Whereabouts
from moorage.protocol.commands import REPO_FILE, Command, ListCommands, Offer, RepoFile, TrustRepo
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.channel import Channel

# A repo's branches may each have their own version of its file.
MAX_DIGESTS = 20
MAX_TRUSTED_REPOS = 2000


class Site(NamedTuple):
    """A folder on a host, and what can be run there."""

    link: HostLink
    where: Whereabouts
    offer: Offer
    own_setup: str

    @property
    def top(self) -> str:
        return self.where.worktree.path if self.where.worktree else self.where.folder

    def command(self, name: str) -> Command:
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
        """The shell command that makes a new worktree ready."""
        file = self.offer.repo_file
        if given is not None:
            return given
        if file and file.error:
            raise MoorageError("invalid", file.error)
        if file and file.setup and not file.trusted:
            raise self._untrusted("the set-up command")
        return (file and file.setup) or self.own_setup

    def _untrusted(self, what: str) -> MoorageError:
        return MoorageError(
            "confirm",
            f"{what} comes from {self.top}/{REPO_FILE}, which you have not trusted as it is now; "
            "read it, and then run `moorage commands --trust`",
        )


class Offers:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._trusted = hub.collections.private("trusted-repos", list[str])
        hub.router.add(ListCommands, self._serve_list, scoped=True)
        hub.router.add(TrustRepo, self._serve_trust, scoped=True)

    async def site(
        self, location: str | None, path: str, channel: Channel, search_path: str | None = None
    ) -> Site:
        link = link_for(self._hub, location, channel)
        survey = await link.call(SurveyCommands(path, search_path))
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
        settings = self._hub.settings.current
        # They may hold secrets, which another machine must not be able to ask for.
        own = settings.tables(Command) if channel.scope is None else {}
        offer = Offer(commands=policy.offered(own, file, survey.agents), repo_file=file)
        return Site(link, where, offer, settings.section(WorktreeSettings).setup)

    async def _serve_list(self, call: ListCommands, channel: Channel) -> Offer:
        return (await self.site(call.location, call.cwd, channel, call.search_path)).offer

    async def _serve_trust(self, call: TrustRepo, channel: Channel) -> None:
        site = await self.site(call.location, call.cwd, channel)
        key, file = f"{site.link.location}:{site.where.repo}", site.offer.repo_file
        if call.digest is None:
            self._trusted.drop(key)
            return
        if file is None:
            raise MoorageError("not_found", f"{site.top} has no {REPO_FILE} to trust")
        if file.error or file.digest != call.digest:
            raise MoorageError("conflict", file.error or f"{file.path} has changed; read it again")
        if key not in self._trusted and len(self._trusted) >= MAX_TRUSTED_REPOS:
            self._trusted.drop(next(iter(self._trusted)))
        others = [digest for digest in self._trusted.get(key, []) if digest != file.digest]
        self._trusted.put(key, [*others, file.digest][-MAX_DIGESTS:])
