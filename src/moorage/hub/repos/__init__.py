"""Projects, worktrees, Commands, their runs, and review comments."""
