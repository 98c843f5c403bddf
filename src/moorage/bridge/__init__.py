"""The remote end of a hub's link. It relays between the stdio of `ssh` and this machine's host.

A bridge lasts for one SSH connection. Terminals belong to the keeper and the host, so nothing is
lost when it ends.
"""
