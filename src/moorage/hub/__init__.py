"""The hub: what the user authored, the mirror of each host, and the door for all clients."""
