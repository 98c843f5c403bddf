"""The threads and read scheduling that all of a host's terminals share."""

import os

from moorage.host.fact_log import FactLog
from moorage.host.terminal.batched_reads import BatchedReads
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.flood_throttle import FloodThrottle
from moorage.host.threads import ThreadPool
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.daemon import Warnings


class TerminalServices:
    """What each `Terminal` is built with."""

    def __init__(self, events: TerminalEvents, facts: FactLog, warnings: Warnings) -> None:
        self.events = events
        self.facts = facts
        self.warnings = warnings
        self.flood_throttle = FloodThrottle(TerminalSettings().flood_share)
        self.batched_reads = BatchedReads(TerminalSettings().unwatched_batch_seconds)
        # More threads than cores, so that one long snapshot leaves room for parsing.
        self.parsers = ThreadPool(min(8, 2 + (os.cpu_count() or 2)), "parse")
        # Separate pools, so that a slow checkpoint delays no sync, and neither delays parsing.
        self.checkpointer = ThreadPool(1, "checkpoint")
        self.syncer = ThreadPool(4, "sync")
