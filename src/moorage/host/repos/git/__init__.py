"""The one layer over git: running it, and reading a repository's folders, refs and status."""
