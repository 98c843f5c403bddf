"""Operations that check worktrees, and that land several of them."""

from collections.abc import Mapping, Sequence

from moorage.client.here import Folder, folder_on
from moorage.client.steps import Steps, ask, operation
from moorage.client.steps import wait as wait_for
from moorage.protocol import checks, landings
from moorage.protocol.checks import Check, CheckReport
from moorage.protocol.landings import Landing, LandingChoice


class CheckOperations:
    @operation
    def check_worktree(
        self,
        path: Folder | None = None,
        *,
        wait: bool = True,
        timeout: float | None = None,
        host: str | None = None,
    ) -> Steps[CheckReport]:
        """Run a worktree's check. A check that fails is a result, and raises nothing."""
        check = yield from ask(checks.StartCheck(folder_on(host, path), host))
        showing = checks.ShowCheck(check.worktree, wait, host)
        return (yield from wait_for(showing, "the check", timeout))

    @operation
    def last_check(
        self,
        path: Folder | None = None,
        *,
        wait: bool = False,
        timeout: float | None = None,
        host: str | None = None,
    ) -> Steps[CheckReport]:
        """A worktree's latest check and its output. With `wait`, once it has ended."""
        showing = checks.ShowCheck(folder_on(host, path), wait, host)
        return (yield from wait_for(showing, "the check", timeout))

    @operation
    def stop_check(self, path: Folder | None = None, *, host: str | None = None) -> Steps[None]:
        """End a worktree's check, if it is running."""
        yield from ask(checks.StopCheck(folder_on(host, path), host))

    @operation
    def send_check_failure(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[Check]:
        """Give a failed check's output to the worktree's agent. It is sent only once."""
        return (yield from ask(checks.SendCheckFailure(folder_on(host, path), None, host)))

    @operation
    def land(
        self,
        worktrees: Sequence[Folder] | Mapping[str, str | None],
        *,
        squash: bool = False,
        check: bool = True,
        wait: bool = True,
        timeout: float | None = None,
        host: str | None = None,
    ) -> Steps[Landing]:
        """Land worktrees in order, each checked on top of the last. Those that fail are set aside.

        A mapping gives each worktree's folder with the tree of its review.
        """
        folders = [worktrees] if isinstance(worktrees, str) else worktrees
        trees = worktrees.values() if isinstance(worktrees, Mapping) else [None] * len(folders)
        pairs = zip(folders, trees, strict=True)
        choices = tuple(LandingChoice(folder_on(host, folder), tree) for folder, tree in pairs)
        landing = yield from ask(landings.StartLanding(choices, squash, check, host))
        return (yield from wait_for(landings.ShowLanding(landing.id, wait), "the landing", timeout))

    @operation
    def landing(
        self, landing: str, *, wait: bool = False, timeout: float | None = None
    ) -> Steps[Landing]:
        """The landing with this id. With `wait`, once it has ended."""
        return (yield from wait_for(landings.ShowLanding(landing, wait), "the landing", timeout))

    @operation
    def stop_landing(self, landing: str) -> Steps[Landing]:
        """Set aside the worktrees of a landing that have not landed yet."""
        return (yield from ask(landings.StopLanding(landing)))
