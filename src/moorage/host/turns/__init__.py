"""Turns: each prompt to an agent, the changes that it led to, and their undo."""
