"""Ports: the block that each worktree owns, and those on which terminals listen."""
