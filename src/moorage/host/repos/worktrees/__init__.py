"""Listing, adding, removing and watching the worktrees of a repository."""
