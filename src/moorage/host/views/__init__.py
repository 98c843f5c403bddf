"""Streaming terminals to their views. A terminal that nobody watches has nothing here."""
