"""The keeper: parent of every program, holder of every PTY master, supervisor of host and hub.

A running keeper is not replaced at an upgrade. So it uses the standard library alone, and its
protocol may only grow.
"""

KEEPER_PROTOCOL = 1

# Missed pings are counted rather than timed, so that a laptop's suspend is not taken for a hang.
PING_SECONDS = 3
MAX_MISSED_PINGS = 4
