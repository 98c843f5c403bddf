"""Hosts on other machines: connecting over SSH, installing there, and limiting their access."""
