"""Moorage: a terminal workspace for many coding agents and shells."""

__version__ = "0.1.0"
