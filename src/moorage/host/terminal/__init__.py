"""A terminal on its host: the PTY, the screen model, starting and ending, and storage.

Nothing here knows an agent or a repository. Those listen to `TerminalEvents`.
"""
