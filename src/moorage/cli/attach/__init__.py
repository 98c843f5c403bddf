"""Showing a terminal in the user's own terminal emulator."""
