"""Records real programs and agents into tests/screen/recordings.

    python -m scripts.record_programs [NAME...]

With no names it records them all. Besides what scripts/install-test-programs installs, that needs
vttest, nano and dialog. The agents come from npm, and talk to a mock on loopback.
"""

import sys

from scripts.recording import agents, limits, programs
from scripts.recording.terminal import demo_home
from tests.support.recordings import RECORDINGS

GROUPS = {"programs": programs, "agents": agents, "agents/limits": limits}


def main(names: list[str]) -> None:
    groups = {name: group for group, module in GROUPS.items() for name in module.SESSIONS}
    if unknown := [name for name in names if name not in groups]:
        sys.exit(f"There is no session {unknown[0]}. The sessions are: {', '.join(groups)}")
    for name in names or groups:
        print(name, flush=True)
        with demo_home() as home:
            recorded = GROUPS[groups[name]].record(name, home)
        recorded.save(RECORDINGS / groups[name] / f"{name}.cast")


if __name__ == "__main__":
    main(sys.argv[1:])
