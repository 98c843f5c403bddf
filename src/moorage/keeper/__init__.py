"""The keeper: parent of every program, holder of every PTY master, supervisor of host and hub.

It outlives upgrades, so it uses the standard library alone, and its protocol may only grow.
"""

KEEPER_PROTOCOL = 1
