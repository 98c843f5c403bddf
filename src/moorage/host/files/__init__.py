"""The user's files: reading them for the file viewer, watching folders, and uploads."""
