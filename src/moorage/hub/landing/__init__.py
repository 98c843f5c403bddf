"""Lands several worktrees, one after another. `queue` orders the work, and `steps` lands one."""
