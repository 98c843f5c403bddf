"""Operations on a worktree's ports and its dev server."""

from moorage.client.here import Folder, environment_for, folder_on
from moorage.client.steps import Steps, ask, operation
from moorage.protocol import LOCAL
from moorage.protocol import ports as calls


class PortOperations:
    @operation
    def worktree_ports(
        self, path: Folder | None = None, *, renew: bool = False, host: str | None = None
    ) -> Steps[calls.WorktreePorts]:
        """A worktree's first port, and which of its ten are in use. `renew` gives it others."""
        return (yield from ask(calls.ShowPorts(host or LOCAL, folder_on(host, path), renew)))

    @operation
    def start_dev_server(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[calls.DevServer]:
        """Run a worktree's dev command in a terminal of its own, unless it runs already."""
        start = calls.StartDevServer(folder_on(host, path), host, environment_for(host))
        return (yield from ask(start))

    @operation
    def stop_dev_server(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[bool]:
        """Close the terminal of a worktree's dev server. False if it had none."""
        return (yield from ask(calls.StopDevServer(folder_on(host, path), host)))
