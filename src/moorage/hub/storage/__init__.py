"""The hub's SQLite database, and the collections of records that are built on it."""
