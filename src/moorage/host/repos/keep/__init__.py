"""Keep: committing a worktree's changes, and then merging them or opening a pull request."""
