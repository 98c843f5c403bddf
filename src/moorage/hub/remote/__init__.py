"""Reaching other machines: SSH, installing there, and holding each host to its own terminals."""
