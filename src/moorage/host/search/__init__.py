"""Searching terminals' text. Plain text is found on a worker, a regex in other processes.

A process of its own cannot hold the host's GIL, runs at a low priority, can be killed in the
middle of a runaway regex, and gives all of its memory back.
"""
