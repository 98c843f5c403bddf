"""The far end of a hub's link: it joins its stdio to this machine's host, for one connection.

Terminals belong to the keeper and the host, so nothing is lost when a bridge ends.
"""
