"""Snapshots of a worktree's files as git trees, their store, their diffs, and applying those."""
