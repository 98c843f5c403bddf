"""The hub's connections to hosts, whether on this machine or on another."""
