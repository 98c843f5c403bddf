"""Web Push: sending notices to devices whose page is closed."""
