"""Reads the conversations of this host's agents, on worker threads, and counts their use."""
