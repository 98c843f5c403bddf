"""Checks of worktrees.

`records` keeps the results, `runner` has a host run a check, `triggers` starts one after a turn,
`failures` tells the user or the agent of a failure, and `calls` serves the clients.
"""
