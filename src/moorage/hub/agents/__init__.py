"""The hub's part in running agents: prompts, waits, Eco, and the inbox of notices."""
