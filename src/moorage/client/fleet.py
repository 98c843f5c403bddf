"""Reading the fleet from the hub's collections."""

from typing import Any

import msgspec

from moorage.client.fleet_rows import FleetRow, FleetSources, fleet_rows
from moorage.client.steps import Steps, ask, first, operation
from moorage.protocol.attention import NOTICES
from moorage.protocol.checks import CHECKS
from moorage.protocol.collections import AUTHORED, OBSERVED, Change, CollectionSpec, Watch
from moorage.protocol.pull_requests import PULL_REQUESTS
from moorage.protocol.records import join
from moorage.protocol.resources import GetResources, HostResources
from moorage.protocol.runs import RUNS
from moorage.protocol.worktree_states import WORKTREE_STATES

_SPECS: tuple[CollectionSpec[Any], ...] = (
    AUTHORED,
    OBSERVED,
    RUNS,
    WORKTREE_STATES,
    CHECKS,
    PULL_REQUESTS,
    NOTICES,
)
FLEET_COLLECTIONS = {spec.name: spec for spec in _SPECS}


class FleetMirror:
    """A copy of what the rows are made from. Give it each change and each sample."""

    def __init__(self) -> None:
        self._records: dict[str, dict[str, Any]] = {name: {} for name in FLEET_COLLECTIONS}
        self.hosts: dict[str, HostResources] = {}

    def apply(self, item: Change | HostResources) -> None:
        if isinstance(item, HostResources):
            self.hosts[item.location] = item
            return
        records, record = self._records[item.collection], FLEET_COLLECTIONS[item.collection].record
        if item.reset:
            records.clear()
        records |= {key: msgspec.json.decode(raw, type=record) for key, raw in item.put.items()}
        for key in item.drop:
            records.pop(key, None)

    def rows(self) -> list[FleetRow]:
        authored, observed, runs, worktrees, checks, pull_requests, notices = self._records.values()
        sources = FleetSources(
            terminals={key: join(half, observed.get(key)) for key, half in authored.items()},
            runs=runs.values(),
            worktrees=worktrees,
            checks=checks,
            pull_requests=pull_requests,
            questions={
                n.terminal: n.text for n in notices.values() if n.kind == "question" and n.text
            },
            resources={
                key: use for host in self.hosts.values() for key, use in host.terminals.items()
            },
        )
        return fleet_rows(sources)


class FleetOperations:
    @operation
    def fleet(self) -> Steps[list[FleetRow]]:
        """One row for each task and each other terminal, on every host, by what it needs."""
        mirror = FleetMirror()
        for host in (yield from ask(GetResources())):
            mirror.apply(host)
        for name in FLEET_COLLECTIONS:
            mirror.apply((yield from first(Watch([name]))))
        return mirror.rows()
