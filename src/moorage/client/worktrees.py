"""Operations that bring a worktree up to date, and that restore a removed one's files."""

from moorage.client.here import Folder, folder_on
from moorage.client.steps import Steps, ask, operation
from moorage.protocol import LOCAL, projects
from moorage.protocol import worktree_states as calls


class WorktreeOperations:
    @operation
    def worktree_states(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[list[calls.WorktreeReport]]:
        """The worktrees of a repository, each with its changes and its conflicts."""
        return (yield from ask(calls.ListWorktrees(folder_on(host, path), host)))

    @operation
    def update_worktree(
        self, path: Folder, *, force: bool = False, host: str | None = None
    ) -> Steps[calls.Updated]:
        """Merge a worktree's base branch into it. While its agent works, that needs `force`."""
        return (yield from ask(calls.UpdateWorktree(folder_on(host, path), force, host)))

    @operation
    def ask_to_resolve(
        self, path: Folder, *, host: str | None = None
    ) -> Steps[calls.ResolveRequest]:
        """Ask a worktree's agent to merge the base branch and to resolve the conflicts."""
        return (yield from ask(calls.AskToResolve(folder_on(host, path), host)))

    @operation
    def saved_work(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[list[projects.SavedWork]]:
        """What was saved from a repository's removed worktrees, newest first."""
        return (yield from ask(projects.ListSavedWork(host or LOCAL, folder_on(host, path))))

    @operation
    def restore_worktree(
        self, name: str, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[projects.Created]:
        """Make a worktree from saved work. Its set-up is started, but not waited for."""
        return (yield from ask(projects.RestoreWorktree(folder_on(host, path), name, host)))
