"""Git repositories on a host: their status, worktrees, diffs, merges and pull requests."""
