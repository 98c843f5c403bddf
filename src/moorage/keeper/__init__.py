"""The keeper: parent of every program, holder of every PTY master, supervisor of host and hub.

It outlives upgrades, so it uses the standard library alone, and its protocol may only grow.
"""

KEEPER_PROTOCOL = 1

# Missed pings are counted rather than timed, so a suspended laptop looks like no hang.
PING_SECONDS = 3
MAX_MISSED_PINGS = 4
