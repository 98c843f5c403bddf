"""Sensors fill in the observed half of a terminal. They run on events, and never poll when idle."""
