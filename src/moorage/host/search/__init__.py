"""Searching text in short-lived processes.

A process of its own cannot hold the host's GIL, runs at a low priority, can be killed in the
middle of a runaway regex, and gives all of its memory back.
"""
