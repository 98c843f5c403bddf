"""One module for each verb, with a click command named `command`.

A command's docstring is its `--help` text.
"""
