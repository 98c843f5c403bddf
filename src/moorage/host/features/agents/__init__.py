"""Agents on a host: their states, their conversations, and prompts and answers for them."""

from moorage.host.core import Host
from moorage.host.features.agents import driving, ending, explaining, resuming
from moorage.host.features.agents.roster import Roster


def install(host: Host) -> None:
    roster = Roster(host)
    for part in (driving, resuming, ending, explaining):
        part.install(host, roster)
