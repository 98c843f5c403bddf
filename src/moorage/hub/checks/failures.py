"""Tells the user of a check that failed after a turn, or gives the failure to the agent."""

import contextlib
import time

from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.checks import policy
from moorage.hub.checks.records import CheckRecords
from moorage.hub.checks.runner import CheckRunner
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.attention import Notice
from moorage.protocol.checks import Check
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.tasks import Tasks


class CheckFailures:
    def __init__(
        self,
        settings: LiveSettings,
        terminals: TerminalCatalog,
        inbox: NoticeInbox,
        prompts: AgentPrompts,
        records: CheckRecords,
        runner: CheckRunner,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._terminals = terminals
        self._inbox = inbox
        self._prompts = prompts
        self._records = records
        self._tasks = tasks
        runner.ended.connect(self._on_ended)
        records.latest.changed.connect(self._on_record_changed)

    async def send(self, check: Check, *, automatic: bool = False) -> Check:
        """Give the failure to the worktree's agent. A second call sends nothing."""
        if check.sent_to:
            return check
        records, place = self._records, (check.location, check.worktree)
        text = policy.failure_prompt(check, records.report(check.key).output)
        # Marked before it is sent, since sending can take a while.
        agent = self._prompts.agent_in(*place, check.terminal)
        sent = records.update(check, sent_to=agent, retries=check.retries + automatic)
        try:
            await self._prompts.submit_to_worktree(*place, text, prefer=check.terminal)
        except MoorageError:
            records.update(check, sent_to=None, retries=check.retries)
            raise
        return sent

    def _on_ended(self, check: Check) -> None:
        if check.state == "failing" and check.terminal:
            self._tasks.start(self._report(check, check.terminal))

    async def _report(self, check: Check, terminal: str) -> None:
        observed = self._terminals.observed.get(terminal)
        agent = observed.agent if observed else None
        if check.stale and agent and agent.state in ("working", "waiting"):
            return  # It has changed files since, so the end of its turn brings another check.
        limit = self._settings.current.section(WorktreeSettings).check_retries
        # An agent that the user interrupted, or that met an error, is not set to work again.
        if check.retries < limit and agent and (agent.state, agent.reason) == ("idle", "done"):
            with contextlib.suppress(MoorageError):
                await self.send(check, automatic=True)
                return
        tries = f"After {check.retries} {'retry' if check.retries == 1 else 'retries'}: "
        notice = Notice(
            id=_notice_id(check),
            terminal=terminal,
            kind="check",
            at=time.time(),
            text=(tries if check.retries else "") + check.summary,
        )
        self._inbox.post(notice)

    def _on_record_changed(self, _: str, old: Check | None, new: Check | None) -> None:
        if old and (new is None or new.id != old.id or new.sent_to):
            self._inbox.withdraw(_notice_id(old))


def _notice_id(check: Check) -> str:
    return f"check:{check.id}"
