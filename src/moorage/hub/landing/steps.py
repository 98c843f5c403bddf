"""Lands one worktree: merges its target into it, checks that, and keeps exactly what was checked.

The check runs in the worktree itself, because only that has the ignored files, such as installed
dependencies, that the check needs.
"""

from collections.abc import Callable
from typing import Any

from moorage.hub.checks.runner import CheckPlan, CheckRunner
from moorage.hub.hosts.links import HostLink
from moorage.hub.repos.keep import KeepRequests
from moorage.protocol.checks import Check
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import TARGET_MOVED, TREE_CHANGED, FilePart, KeepChoice
from moorage.protocol.landings import LandingItem, SetAsideCause
from moorage.protocol.projects import KeepPlan, KeepWorktree, PlanKeep, some_of
from moorage.protocol.worktree_states import UpdateCheckout

# How often a worktree is checked, if its target moves during each check.
MAX_ATTEMPTS = 3


class SetAside(Exception):
    """A worktree cannot land. `fields` are for its `LandingItem`."""

    def __init__(self, cause: SetAsideCause, reason: str, **fields: Any) -> None:
        self.fields = {"state": "set_aside", "cause": cause, "reason": reason, **fields}


class WorktreeLanding:
    """`report` takes the fields of the `LandingItem` that have changed."""

    def __init__(
        self,
        link: HostLink,
        keep: KeepRequests,
        checks: CheckRunner,
        item: LandingItem,
        report: Callable[..., object],
        *,
        squash: bool,
    ) -> None:
        self._link = link
        self._keep = keep
        self._checks = checks
        self._item = item
        self._report = report
        self._squash = squash
        self._tree = item.tree  # The tree that the worktree must have.
        self._generated: tuple[FilePart, ...] = ()  # The files that its check wrote.

    async def run(self, message: str, *, check: bool) -> None:
        """Raises `SetAside`, or `MoorageError` if the host has gone away."""
        for attempts_left in reversed(range(MAX_ATTEMPTS)):
            try:
                plan = await self._plan()
                if not plan.files:
                    self._report(state="unchanged")
                    return
                message = message or plan.message
                command = (
                    await self._checks.plan(self._link, self._item.worktree) if check else None
                )
                if command and command.command:
                    await self._check(plan, command)
                if self._generated:
                    plan = await self._plan_without_generated(plan)
                await self._merge(plan, message)
            except MoorageError as error:
                if error.code == "unreachable":
                    raise
                if error.cause == TARGET_MOVED and attempts_left and not self._generated:
                    continue
                changed = error.cause == TREE_CHANGED
                # That would mislead, since the target may have been merged in by now.
                reason = error.message.removesuffix("; nothing was changed")
                raise SetAside("tree_changed" if changed else "error", reason) from None
            return

    def _choice(self, result: str | None = None) -> KeepChoice:
        return KeepChoice(
            expect=self._tree, expect_result=result, leave_out=self._generated, squash=self._squash
        )

    async def _plan_without_generated(self, checked: KeepPlan) -> KeepPlan:
        plan = await self._plan()
        if plan.target_tip != checked.target_tip:
            raise SetAside("error", f"{plan.into} moved while it was checked; land it again")
        return plan

    async def _plan(self) -> KeepPlan:
        item, choice = self._item, self._choice()
        call = PlanKeep(self._link.location, item.worktree, item.target, choice)
        plan = await self._keep.plan(self._link, call)
        self._tree = plan.tree  # The user may have given only its start.
        # The review did not show such files, so they must not land in the history.
        self._squash |= bool(plan.only_in_history)
        if plan.working:
            raise SetAside("agent_working", "its agent is still working or asking")
        if plan.conflicts:
            reason = f"it conflicts with {plan.into} in {some_of(plan.conflicts, 5)}"
            raise SetAside("conflict", reason, conflicts=plan.conflicts)
        if plan.conflict_markers:
            raise SetAside("error", f"it has conflict markers in {some_of(plan.conflict_markers)}")
        if plan.in_the_way:
            names = some_of(plan.in_the_way, 5)
            raise SetAside("error", f"the checkout of {plan.into} has uncommitted work in {names}")
        return plan

    async def _check(self, plan: KeepPlan, command: CheckPlan) -> None:
        self._report(state="checking", result=plan.result)
        if plan.result and plan.result != self._tree:
            await self._link.call(UpdateCheckout(command.worktree, plan.target_tip))
            self._tree = plan.result
            # The merge may have brought another check command.
            command = await self._checks.plan(self._link, command.worktree)
            await self._plan()
        if command.command:
            self._judge(await self._result_of(command), plan)

    async def _result_of(self, command: CheckPlan) -> Check:
        checks = self._checks
        check = checks.covers(command, self._tree, "running", "passing") or checks.start(command)
        self._report(check=check.id)
        try:
            return await checks.wait(command.key)
        finally:
            if check.terminal is None:
                checks.stop(command.key)  # It runs on only if the landing was stopped.

    def _judge(self, check: Check, plan: KeepPlan) -> None:
        self._report(check=check.id)
        if check.state == "failing":
            raise SetAside(
                "check_failed", f"its check failed on top of {plan.into}: {check.summary}"
            )
        if check.state != "passing":
            raise SetAside("error", f"its check has no result: {check.summary}")
        edited = sorted(set(check.changed).intersection(plan.files).difference(check.created))
        if check.tree != self._tree or edited:
            where = f", in {some_of(edited, 5)}" if edited else ""
            raise SetAside("tree_changed", f"it changed while it was checked{where}")
        if not check.stale:  # Otherwise the result may be an earlier one, whose files are gone.
            return
        if check.changed and check.tree_after:
            self._tree, self._generated = check.tree_after, tuple(map(FilePart, check.changed))

    async def _merge(self, plan: KeepPlan, message: str) -> None:
        path = self._item.worktree
        if self._keep.agents_at_work(self._link, path):
            raise SetAside("agent_working", "its agent began to work again")
        self._report(state="merging", result=plan.result)
        call = KeepWorktree(path, message, "merge", plan.into, choice=self._choice(plan.result))
        kept = await self._keep.keep(self._link, call)
        left = [f"files that its check wrote stay in the worktree: {some_of(kept.left, 5)}"]
        warnings = (*kept.warnings, *(left if kept.left else ()))
        self._report(state="landed", commit=kept.target_tip, warnings=warnings)
