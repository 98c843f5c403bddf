"""Labels runs with what became of their work, and keeps a label such as "merged into main" true."""

import contextlib

from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos import outcomes
from moorage.hub.repos.run_records import RunRecords, RunTracking
from moorage.hub.repos.worktree_states import WorktreeStates
from moorage.protocol.checkouts import CheckKept
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Kept
from moorage.protocol.runs import Invocation
from moorage.protocol.worktree_states import WorktreeState
from moorage.rpc.tasks import Tasks


class KeptLabels:
    def __init__(
        self, hosts: HostLinks, runs: RunRecords, states: WorktreeStates, tasks: Tasks
    ) -> None:
        self._hosts = hosts
        self._runs = runs
        self._tasks = tasks
        # For each run whose label is being checked, whether it must be checked again.
        self._checking: dict[str, bool] = {}
        states.records.changed.connect(self._on_state)

    def mark(self, runs: list[Invocation], kept: Kept) -> None:
        """Label the runs whose work this Keep took, and mark them as reviewed."""
        partly = "partly " if kept.left else ""
        merged = kept.merged_into and f"{partly}merged into {kept.merged_into}"
        left_whole = set(kept.left) - set(kept.files)
        for run in runs:
            if run.changed_files and left_whole.issuperset(run.changed_files):
                continue
            check = None
            if run.worktree and kept.merged_into and kept.target_tip:
                check = CheckKept(run.worktree, kept.merged_into, kept.target_tip)
            label = kept.pull_request or merged or f"{partly}committed"
            # A commit does not undo an earlier merge or pull request.
            if label.endswith("committed") and run.kept and not run.kept.endswith("committed"):
                continue
            self._runs.update(run.id, kept=label, reviewed=True)
            self._runs.track(run.id, kept_tree=kept.tree, kept_check=check)
            self._check_soon(run.id)  # The agent may have written more during the Keep.

    def _on_state(self, _: str, old: WorktreeState | None, new: WorktreeState | None) -> None:
        if new and new.tree and not (old and _position(old) == _position(new)):
            for run in self._runs.in_worktree(new.location, new.path):
                self._mark_if_merged_by_hand(run, old, new)
                self._check_soon(run.id)

    def _mark_if_merged_by_hand(
        self, run: Invocation, old: WorktreeState | None, new: WorktreeState
    ) -> None:
        if run.kept not in (None, "committed"):
            return
        last_tree = self._runs.tracking.get(run.id, RunTracking()).after
        # A run that asked for one worktree has a group too, which it has to itself.
        others = (other for other in self._runs.records.values() if other.id != run.id)
        rivals = run.group is not None and any(other.group == run.group for other in others)
        if outcomes.was_merged_by_hand(run, last_tree, old, new, has_rivals=rivals):
            self._runs.update(run.id, kept=f"merged into {new.target}")
            self._runs.track(run.id, kept_tree=new.tree, kept_check=None)

    def _check_soon(self, run: str) -> None:
        if run not in self._checking:
            self._tasks.start(self._check_until_settled(run))
        self._checking[run] = True

    async def _check_until_settled(self, run: str) -> None:
        try:
            while self._checking[run]:
                self._checking[run] = False
                with contextlib.suppress(MoorageError):  # The worktree may be gone.
                    await self._check(run)
        finally:
            del self._checking[run]

    async def _check(self, key: str) -> None:
        runs = self._runs
        run, tracking = runs.records.get(key), runs.tracking.get(key)
        if not (run and run.kept and tracking and (check := tracking.kept_check)):
            return
        extent = await self._hosts.link(run.location).call(check)
        if key in runs.records and runs.records[key].kept and not self._checking[key]:
            merged = f"merged into {check.target}"
            runs.update(key, kept={"all": merged, "part": f"partly {merged}"}.get(extent))


def _position(state: WorktreeState) -> tuple[object, ...]:
    return state.tree, state.head, state.ahead, state.behind
