"""Agents on a host: their states, their conversations, and prompts and answers for them."""
