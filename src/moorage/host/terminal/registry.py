"""The terminals that this host has, running or not."""

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError


class TerminalRegistry(dict[str, Terminal]):
    """By id. Only `Lifecycle` and `Recovery` add or remove entries."""

    def require(self, terminal_id: str) -> Terminal:
        """The terminal that a call names, or the error for its caller."""
        if terminal_id not in self:
            raise MoorageError("not_found", f"no terminal {terminal_id[:80]}; it may have closed")
        return self[terminal_id]
