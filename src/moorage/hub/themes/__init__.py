"""Terminal themes: those that ship, those that the user imports, and sending them to hosts."""
