"""Which folder a terminal is in, given what its programs report and where they really are. Pure."""

from msgspec import Struct


class Claim(Struct, frozen=True):
    """A folder that a program reported, and the one that its process was first seen in then."""

    path: str
    own: str | None = None


def is_this_machine(named: str, hostname: str) -> bool:
    """A shell behind `ssh` reports folders too, under its own machine's name."""
    return named.lower().partition(".")[0] in ("", "localhost", hostname.lower().partition(".")[0])


def claim_after_look(claim: Claim | None, own: str) -> Claim | None:
    """A report holds until the process moves without making another."""
    if claim is None or claim.own not in (None, own):
        return None
    return Claim(claim.path, own)
