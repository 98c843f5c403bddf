"""The user's `config.toml`: parsing it, editing it, and applying it as it changes."""
