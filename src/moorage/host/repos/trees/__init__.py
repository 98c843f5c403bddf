"""Snapshots of a worktree's files as git trees, and the diffs between them."""
