"""Which folder a terminal is in, given what its programs report and where they really are. Pure."""

from msgspec import Struct


class ReportedFolder(Struct, frozen=True):
    """A folder that a program reported with OSC 7."""

    path: str
    # The process's real working directory when it was first sampled after the report.
    own: str | None = None


def is_this_machine(named: str, hostname: str) -> bool:
    """A shell behind `ssh` reports folders too, under its own machine's name."""
    return named.lower().partition(".")[0] in ("", "localhost", hostname.lower().partition(".")[0])


def report_if_still_valid(reported: ReportedFolder | None, own: str) -> ReportedFolder | None:
    """A report stays valid until the process changes directory without reporting it."""
    if reported is None or reported.own not in (None, own):
        return None
    return ReportedFolder(reported.path, own)
