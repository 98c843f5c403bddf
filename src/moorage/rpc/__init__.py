"""The protocol on asyncio, and the few loop helpers that host and hub share."""
