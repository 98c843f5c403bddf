"""The hub: the process that every client connects to.

It stores what the user authored, mirrors what each host reports, and relays calls to hosts.
Start reading at `wiring.py`, which builds its parts.
"""
