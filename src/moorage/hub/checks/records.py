"""Keeps the latest check of each worktree with its output, and marks it when it is out of date."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moorage.hub.repos.projects import OpenProjects
from moorage.hub.repos.worktree_states import WorktreeStates
from moorage.hub.storage.collections import Collections
from moorage.protocol.checks import CHECKS, MAX_OUTPUT_CHARS, Check, CheckPrinted, CheckReport
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Project
from moorage.protocol.worktree_states import WorktreeState
from moorage.rpc.signal import Signal

MAX_CHECKS = 1000
MAX_PASSING_OUTPUT_CHARS = 8 << 10


class _Output(Struct, frozen=True):
    text: str = ""
    skipped: int = 0

    def cut_to(self, chars: int) -> "_Output":
        return _Output(self.text[-chars:], self.skipped + max(0, len(self.text) - chars))


class CheckRecords:
    def __init__(
        self, collections: Collections, projects: OpenProjects, states: WorktreeStates
    ) -> None:
        self.latest = collections.stored(CHECKS)
        # Emits a key whenever its check or its output changes.
        self.changed: Signal[[str]] = Signal()
        self._saved = collections.private("check-outputs", _Output)
        # Output is stored once its check has ended, and is here until then.
        self._unsaved: dict[str, _Output] = {}
        self.latest.changed.connect(lambda key, *_: self.changed.emit(key))
        projects.records.changed.connect(self._on_project_changed)
        states.records.changed.connect(self._on_state_changed)
        states.check_of = self._status_of

    def add(self, check: Check) -> None:
        """Replace the worktree's check, and forget the earlier output."""
        if check.key not in self.latest and len(self.latest) >= MAX_CHECKS:
            self.forget(min(self.latest.values(), key=lambda c: c.ended_at or float("inf")).key)
        self._saved.drop(check.key)
        self._unsaved.pop(check.key, None)
        self.latest.put(check.key, check)

    def update(self, check: Check, **fields: Any) -> Check:
        """Change a check. Nothing is stored if a later one has replaced it."""
        current = self.latest.get(check.key)
        if current is None or current.id != check.id:
            return replace(check, **fields)
        check = replace(current, **fields)
        if check.state != "running" and (output := self._unsaved.pop(check.key, None)):
            passed = check.state == "passing"
            self._saved.put(
                check.key, output.cut_to(MAX_PASSING_OUTPUT_CHARS) if passed else output
            )
        self.latest.put(check.key, check)
        return check

    def append(self, key: str, printed: CheckPrinted) -> None:
        old = self._unsaved.get(key, _Output())
        if printed.skipped:
            old = _Output("", old.skipped + len(old.text) + printed.skipped)
        self._unsaved[key] = _Output(old.text + printed.text, old.skipped).cut_to(MAX_OUTPUT_CHARS)
        self.changed.emit(key)

    def report(self, key: str) -> CheckReport:
        if (check := self.latest.get(key)) is None:
            raise MoorageError("not_found", f"{key.partition(':')[2]} has not been checked yet")
        output = self._unsaved.get(key) or self._saved.get(key, _Output())
        return CheckReport(check=check, output=output.text, skipped=output.skipped)

    def note_tree(self, key: str, tree: str | None) -> None:
        """Take note of a worktree's present tree."""
        if tree and (check := self.latest.get(key)) and check.tree:
            self.update(check, stale=check.tree != tree)

    def forget(self, key: str) -> None:
        self._saved.drop(key)
        self._unsaved.pop(key, None)
        self.latest.drop(key)

    def _status_of(self, state: WorktreeState) -> str | None:
        return check.status(state.tree) if (check := self.latest.get(state.key)) else None

    def _on_state_changed(self, key: str, _: object, new: WorktreeState | None) -> None:
        self.note_tree(key, new.tree if new else None)

    def _on_project_changed(self, _: str, old: Project | None, new: Project | None) -> None:
        if old and new:
            for path in {w.path for w in old.worktrees} - {w.path for w in new.worktrees}:
                self.forget(f"{old.location}:{path}")
