"""Operations on worktrees, Commands and runs. A `path` is any folder of the repository."""

from collections.abc import Sequence
from typing import Literal

from moorage.client.here import Folder, environment_for, folder_on
from moorage.client.steps import Steps, as_tuple, ask, data_of, first, operation, wait
from moorage.protocol import changes, commands, projects, runs
from moorage.protocol.records import Lifetime
from moorage.protocol.runs import Invocation


def _run_id(run: str | Invocation) -> str:
    return run if isinstance(run, str) else run.id


def _diff(location: str, found: changes.Changes) -> Steps[str]:
    patch = yield from data_of(changes.ReadDiff(location, found.comparison))
    return patch.decode(errors="replace")


class RepoOperations:
    @operation
    def worktrees(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[list[projects.Worktree]]:
        """The worktrees of a repository."""
        return list((yield from ask(projects.ShowProject(folder_on(host, path), host))).worktrees)

    @operation
    def new_worktree(
        self,
        path: Folder | None = None,
        *,
        branch: str | None = None,
        base: str | None = None,
        setup: str | None = None,
        host: str | None = None,
        fresh: bool = False,
    ) -> Steps[projects.Created]:
        """Check out a branch in a new worktree. Its set-up is started, but not waited for.

        With `fresh`, it starts from the default branch, or `base`, after a fetch.
        """
        call = projects.NewWorktree(folder_on(host, path), branch, base, setup, host, fresh=fresh)
        return (yield from ask(call))

    @operation
    def check_removal(self, path: Folder, *, host: str | None = None) -> Steps[projects.Removal]:
        """List what removing a worktree would delete or close. Nothing is changed."""
        return (yield from ask(projects.CheckRemoval(folder_on(host, path), host)))

    @operation
    def remove_worktree(
        self,
        path: Folder,
        *,
        confirmed: projects.Removal | None = None,
        host: str | None = None,
        force: bool = False,
        teardown: bool = True,
    ) -> Steps[projects.Removed]:
        """Remove a worktree. Fails with `confirm` on any loss that `confirmed` does not list.

        With `force` it goes ahead whatever the worktree holds, and even if its teardown fails.
        """
        call = projects.RemoveWorktree(folder_on(host, path), confirmed, host, force, teardown)
        return (yield from ask(call))

    @operation
    def keep_worktree(
        self,
        path: Folder,
        message: str = "",
        *,
        how: projects.KeepMethod = "merge",
        into: str | None = None,
        host: str | None = None,
    ) -> Steps[projects.Kept]:
        """Commit all that a worktree has changed, and merge it or open a pull request."""
        call = projects.KeepWorktree(folder_on(host, path), message, how, into, location=host)
        return (yield from ask(call))

    @operation
    def diff(
        self,
        path: Folder | None = None,
        *,
        since: Literal["commit", "base"] = "base",
        host: str | None = None,
    ) -> Steps[str]:
        """A worktree's unified diff against its base or its last commit, new files included."""
        # "local" is right in a remote terminal too: the hub replaces it with that machine.
        location = host or "local"
        found = yield from first(changes.WatchChanges(location, folder_on(host, path), since))
        return (yield from _diff(location, found))

    @operation
    def commands(
        self, cwd: Folder | None = None, *, host: str | None = None
    ) -> Steps[list[commands.OfferedCommand]]:
        """The Commands that can be run in a folder."""
        search_path = (environment_for(host) or {}).get("PATH")
        call = commands.ListCommands(folder_on(host, cwd), host, search_path)
        return (yield from ask(call)).commands

    @operation
    def run(
        self,
        command: str | Sequence[str],
        prompt: str = "",
        *,
        cwd: Folder | None = None,
        worktrees: int = 0,
        branch: str | None = None,
        base: str | None = None,
        setup: str | None = None,
        host: str | None = None,
        lifetime: Lifetime | None = None,
        fresh: bool = False,
        model: str | None = None,
        permission_mode: str | None = None,
    ) -> Steps[list[Invocation]]:
        """Start a Command with a prompt, in `cwd` or once in each of some new `worktrees`."""
        call = runs.StartRuns(
            commands=as_tuple(command),
            cwd=folder_on(host, cwd),
            prompt=prompt,
            worktrees=worktrees,
            branch=branch,
            base=base,
            setup=setup,
            location=host,
            lifetime=lifetime,
            fresh=fresh,
            inherit=environment_for(host),
            model=model,
            permission_mode=permission_mode,
        )
        return (yield from ask(call))

    @operation
    def runs(self) -> Steps[list[Invocation]]:
        """Every run, oldest first."""
        return (yield from ask(runs.ListRuns()))

    @operation
    def wait_run(self, run: str | Invocation, *, timeout: float | None = None) -> Steps[Invocation]:
        """Wait until a run has ended, and return it with the files that it changed."""
        return (yield from wait(runs.WaitRun(_run_id(run)), "the run to end", timeout))

    @operation
    def run_diff(self, run: str | Invocation) -> Steps[str]:
        """What a run has changed, as a unified diff."""
        shown = yield from ask(runs.ShowRun(_run_id(run)))
        return (yield from _diff(shown.location, (yield from ask(runs.ShowRunChanges(shown.id)))))
