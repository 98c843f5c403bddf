"""Turns the state of a terminal into something that a client can show.

`writer` and `paint` make a snapshot: output that puts a fresh terminal into the same state.
`preview` makes styled text for clients that have no emulator.
"""
