"""Ends a queued task's wait for another as soon as that one lands.

The end of the wait is stored, so it holds when the other's worktree and record are gone.
"""

from moorage.hub.repos.projects import OpenProjects
from moorage.hub.repos.pull_requests import PullRequests
from moorage.hub.repos.run_records import RunRecords, RunTracking
from moorage.hub.repos.worktree_states import WorktreeStates
from moorage.hub.task_queue import waits
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.runs import Invocation, Waiting
from moorage.protocol.worktree_states import WorktreeState


class Predecessors:
    def __init__(
        self,
        pull_requests: PullRequests,
        projects: OpenProjects,
        states: WorktreeStates,
        runs: RunRecords,
    ) -> None:
        self._pull_requests = pull_requests
        self._projects = projects
        self._states = states
        self._runs = runs
        runs.records.changed.connect(self._on_run_changed)
        states.records.changed.connect(self._on_state_changed)
        pull_requests.records.changed.connect(self._on_pull_request_changed)

    def _has_landed(self, run: Invocation) -> bool:
        head = self._runs.tracking.get(run.id, RunTracking()).head
        key = f"{run.location}:{run.worktree}"
        state, pr = self._states.records.get(key), self._pull_requests.records.get(key)
        return waits.has_landed(run, head, state, pr)

    def held_by(self, run: Invocation) -> Waiting | None:
        return waits.held_by(run, self._runs.records, self._was_removed)

    def release_landed(self) -> None:
        records = self._runs.records
        waiters = [run.id for run in records.values() if run.after]
        for key in {key for waiter in waiters for key in records[waiter].after}:
            if key in records and self._has_landed(records[key]):
                for waiter in waiters:
                    after = waits.without_landed(records[waiter].after, records[key], records)
                    self._runs.update(waiter, after=after)

    def _was_removed(self, run: Invocation) -> bool:
        project = self._projects.records.get(f"{run.location}:{run.repo}")
        return project is not None and all(each.path != run.worktree for each in project.worktrees)

    def _on_run_changed(self, _: str, old: Invocation | None, new: Invocation | None) -> None:
        if old and new and (old.kept, old.outcome) != (new.kept, new.outcome):
            self.release_landed()

    def _on_state_changed(
        self, _: str, _old: WorktreeState | None, new: WorktreeState | None
    ) -> None:
        if new and not (new.ahead or new.dirty):
            self.release_landed()

    def _on_pull_request_changed(
        self, _: str, _old: PullRequestState | None, new: PullRequestState | None
    ) -> None:
        if new and new.state == "merged":
            self.release_landed()
