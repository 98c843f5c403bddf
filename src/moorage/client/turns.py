"""Operations on an agent's turns, which count from 1."""

from moorage.client.here import TerminalRef, terminal_ref
from moorage.client.steps import Step, Steps, ask, operation
from moorage.protocol import turns as calls
from moorage.protocol.changes import Changes, ReadDiff
from moorage.protocol.terminals import ShowTerminal


class TurnOperations:
    @operation
    def turns(self, terminal: TerminalRef) -> Steps[list[calls.Turn]]:
        """The turns that agents have taken in a terminal, oldest first."""
        return (yield from ask(calls.ListTurns(terminal_ref(terminal))))

    @operation
    def turn_changes(self, terminal: TerminalRef, number: int) -> Steps[Changes]:
        """The files that a turn changed, or has changed so far."""
        return (yield from ask(calls.ShowTurnChanges(terminal_ref(terminal), number)))

    @operation
    def turn_diff(self, terminal: TerminalRef, number: int) -> Steps[str]:
        """What a turn changed, as a unified diff."""
        return (yield from _diff(terminal, number)).decode(errors="replace")

    @operation
    def turn_diff_bytes(self, terminal: TerminalRef, number: int) -> Steps[bytes]:
        """The same diff, with the files' own bytes."""
        return (yield from _diff(terminal, number))

    @operation
    def undo_turn(
        self, terminal: TerminalRef, number: int, *, redo: bool = False, force: bool = False
    ) -> Steps[calls.Turn]:
        """Take a turn's changes out of the files, or with `redo` bring them back.

        A conflict changes nothing. It fails with `confirm`, unless `force` is set, while an agent
        works in the worktree, and if the turn's diff may hold changes that are not its own.
        """
        return (yield from ask(calls.UndoTurn(terminal_ref(terminal), number, redo, force)))


def _diff(terminal: TerminalRef, number: int) -> Steps[bytes]:
    found = yield from ask(calls.ShowTurnChanges(terminal_ref(terminal), number))
    halves = yield from ask(ShowTerminal(terminal_ref(terminal)))
    text = bytearray()
    yield Step(ReadDiff(halves.authored.location, found.comparison), receive=text.extend)
    return bytes(text)
