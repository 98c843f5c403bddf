"""The protocol on asyncio, and the event loop helpers that the host and the hub share.

A `Caller` makes calls and a `Callee` serves them. Each open call is a `Channel`. Frames travel over
a Unix socket (`sockets`) or over a multiplexed link to another machine (`link`).
"""
