"""Brings conversations' counts up to date, and stores them. Use it on one worker at a time."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moorage.agents import paths
from moorage.agents.conversations.conversation import SHAPE_ERRORS, Address, Conversation, checked
from moorage.agents.conversations.source import SourceError, decode_json
from moorage.agents.conversations.tally import MAIN, Tally
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.conversations.ledger import Account, Ledger, Owner
from moorage.protocol.records import Lifetime

# Counts are stored together with how far they have got, so a crash in between loses nothing.
SAVE_SECONDS = 60.0
MAX_REPORT_BYTES = 1 << 16
OLD_REPORT_SECONDS = 7 * 86_400

log = logging.getLogger(__name__)


class CountJob(NamedTuple):
    address: Address
    owner: Owner
    lifetime: Lifetime
    report: Path | None
    last: bool = False  # The agent has left the conversation.


class Counter:
    def __init__(self, path: Path, finder: ConversationFinder) -> None:
        self.problem: str | None = None  # Why the counts cannot be stored.
        self._finder = finder
        self._ledgers: dict[Lifetime, Ledger] = {"durable": Ledger(path), "ephemeral": Ledger(None)}
        # The accounts in use and their unsaved ones, by lifetime and key.
        self._open: dict[tuple[Lifetime, str], Account] = {}
        self._unsaved: dict[Lifetime, dict[str, Account]] = {"durable": {}, "ephemeral": {}}
        self._save_at = 0.0

    def count(self, job: CountJob) -> tuple[Tally, bool]:
        """The conversation's counts, and whether more is left to read."""
        address = job.address
        key = f"{address.agent}/{address.session or address.pattern}"
        account = self._open.get((job.lifetime, key)) or self._load(job, key)
        account.owner, more = job.owner, False
        self._open[job.lifetime, key] = account
        # Whoever opens the conversation is told why it cannot be read. Its counts stay as they are.
        with contextlib.suppress(OSError, SourceError, *SHAPE_ERRORS):
            more = self._read(job, account.tally)
        if account.tally.cursors:
            self._unsaved[job.lifetime][key] = account
        if job.last and not more:
            del self._open[job.lifetime, key]
            self._save_at = 0
            with contextlib.suppress(OSError):
                if job.report:
                    job.report.unlink()
        return account.tally, more

    def save(self, *, now: bool = False) -> None:
        if not now and time.monotonic() < self._save_at:
            return
        self._save_at, self.problem = time.monotonic() + SAVE_SECONDS, None
        for lifetime, accounts in self._unsaved.items():
            if accounts:
                with self._noting_failure():
                    self._ledgers[lifetime].save(accounts)
                    accounts.clear()

    def accounts_since(self, at: float) -> Iterator[Account]:
        self.save(now=True)
        for ledger in self._ledgers.values():
            with self._noting_failure():
                yield from ledger.since(at)

    def _load(self, job: CountJob, key: str) -> Account:
        account = self._unsaved[job.lifetime].get(key)
        with self._noting_failure():
            account = account or self._ledgers[job.lifetime].load(key)
        return account or Account(job.owner, Tally())

    def _read(self, job: CountJob, tally: Tally) -> bool:
        conversation, now = self._finder.open(job.address), time.time()
        if tally.read(MAIN, conversation, now):
            return True
        reader = conversation.reader
        if reader.parse_report and job.report:
            with contextlib.suppress(OSError, *SHAPE_ERRORS):
                written_at = job.report.stat().st_mtime
                report = decode_json(paths.read_start(job.report, MAX_REPORT_BYTES))
                for entry in reader.parse_report(report):
                    tally.note_report(checked(entry), written_at)
        if reader.subagents is None:
            return False
        sources = reader.subagents(conversation.source.path, job.address.session)
        return any(tally.read(name, Conversation(reader, s), now) for name, s in sources.items())

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            log.warning("the record of usage failed: %s", error)
            self.problem = f"The record of usage cannot be written or read: {error}."


def delete_old_reports(folder: Path) -> None:
    """A report is deleted when its agent ends, but a crash or a reboot leaves it behind."""
    with contextlib.suppress(OSError):
        for path in folder.glob("*.usage"):
            if path.stat().st_mtime < time.time() - OLD_REPORT_SECONDS:
                path.unlink()
