"""Serves the calls that list turns, show their changes and undo them."""

import asyncio

from moorage.host.file_names import shown_name
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs, stand_ins
from moorage.host.repos.trees.applying import apply_change
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.turns.changes import TurnChanges
from moorage.host.turns.recorder import TurnRecorder
from moorage.protocol.changes import Changes, Comparison
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import ListTurns, ShowTurnChanges, Turn, UndoTurn, WatchTurns
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router,
    terminals: TerminalRegistry,
    recorder: TurnRecorder,
    changes: TurnChanges,
    services: RepoServices,
    tasks: Tasks,
) -> None:
    async def list_turns(call: ListTurns, _: Channel) -> list[Turn]:
        return list((await recorder.settled_log(terminals.require(call.terminal))).turns.values())

    async def watch(call: WatchTurns, channel: Channel) -> None:
        log, changed = recorder.log_of(terminals.require(call.terminal)), asyncio.Event()
        with log.changed.connected(changed.set):
            while not log.removed:
                channel.emit(list(log.turns.values()))
                await changed.wait()
                changed.clear()

    async def show_changes(call: ShowTurnChanges, _: Channel) -> Changes:
        log = await recorder.settled_log(terminals.require(call.terminal))
        turn = log.require(call.number)
        if turn.worktree and (start := log.starts.get(turn.number)):
            store = await changes.open(turn.worktree)
            trees = await stand_ins.for_missing_files(store, start, await store.snapshot())
            return await changes.compare(store, store.comparison(*trees))
        comparison = _comparison_of(turn)
        return await changes.compare(await changes.open(comparison.repo), comparison)

    async def undo(call: UndoTurn) -> Turn:
        log = await recorder.settled_log(terminals.require(call.terminal))
        _change_to_reverse(turn := log.require(call.number), redo=call.redo)
        store = await changes.open(turn.worktree or "")
        if shown_name(store.repo.top) != turn.worktree:
            raise MoorageError("not_found", f"{turn.worktree} is no longer a worktree")
        async with services.lock(store.repo):
            # Checked again, since the same undo may have been made while this one waited.
            change = _change_to_reverse(turn := log.require(call.number), redo=call.redo)
            if not call.force:
                _check_safe(turn, recorder.running_in(turn.worktree or ""), redo=call.redo)
            async with diffs.explaining_expiry(store, change):
                pin = log.undo_pin_name(turn.number)
                applied = await apply_change(store, change.after, change.before, pin=pin)
            log.update(turn.number, undone=None if call.redo else applied)
            await log.save()
        return log.require(call.number)

    router.add(ListTurns, list_turns)
    router.add(WatchTurns, watch)
    router.add(ShowTurnChanges, show_changes)
    # An undo finishes even if the caller disconnects.
    router.add(UndoTurn, lambda call, _: tasks.finish(undo(call)))


def _comparison_of(turn: Turn) -> Comparison:
    if turn.comparison:
        return turn.comparison
    if turn.changes_error:
        cause = f"the changes of turn {turn.number} are not known: {turn.changes_error}"
        raise MoorageError("not_found", cause)
    raise MoorageError("conflict", f"{turn.agent} is still working on turn {turn.number}")


def _change_to_reverse(turn: Turn, *, redo: bool) -> Comparison:
    comparison = _comparison_of(turn)
    if redo and turn.undone:
        return turn.undone
    if redo:
        raise MoorageError("conflict", f"turn {turn.number} is not undone")
    if turn.undone:
        cause = f"turn {turn.number} is undone already; `moorage turns redo` brings it back"
        raise MoorageError("conflict", cause)
    if not turn.changed_count:
        raise MoorageError("conflict", f"turn {turn.number} changed no files")
    return comparison


def _check_safe(turn: Turn, running: list[Turn], *, redo: bool) -> None:
    if running:
        raise MoorageError("confirm", f"{running[0].agent} is working in {turn.worktree}")
    if turn.shared_with and not redo:
        cause = (
            f"another agent worked there during turn {turn.number}, and its changes would go too"
        )
        raise MoorageError("confirm", cause)
    if turn.brought_in_commits and not redo:
        cause = f"turn {turn.number} brought in other commits, and their changes would go too"
        raise MoorageError("confirm", cause)
    if (turn.start_missed or turn.end_missed) and not redo:
        missed = "start" if turn.start_missed else "end"
        cause = f"the {missed} of turn {turn.number} was missed, so its diff may not be exact"
        raise MoorageError("confirm", cause)
