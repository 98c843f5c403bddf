"""The public surface, listed as statements of one line each.

`released.txt` holds the statements that were true of the last release. Each is so small that
compatible growth only adds lines. A union, for example, has a line for each of its members.
"""

from pathlib import Path

from tests.install.surface import python_api, services
from tests.install.surface.statements import REQUIRES_ONLY

RELEASED = Path(__file__).with_name("released.txt")


def listing(*, promised_only=False):
    """The statements that are true of the installed code, sorted.

    With `promised_only`, a name is listed only where it is defined. Otherwise it is also listed
    wherever it is imported or inherited, so that a definition may move and leave an import behind.
    """
    return sorted({*python_api.statements(promised_only), *services.statements()})


def broken(released, present):
    """The released statements that the present ones do not imply."""
    present = set(present)
    required = dict(_required(line) for line in present if REQUIRES_ONLY in line)

    def holds(line):
        if REQUIRES_ONLY not in line:
            return line in present
        subject, allowed = _required(line)
        return subject in required and required[subject] <= allowed

    return [line for line in released if not holds(line)]


def _required(line):
    subject, _, names = line.partition(REQUIRES_ONLY)
    return subject, set(names.strip("()").split())
