"""Runs the check commands of worktrees. The hub decides when, and keeps the results."""
