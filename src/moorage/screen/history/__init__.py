"""Append-only history.

The library holds the screen and the "tail": the newest few thousand rows of history. Older rows are
"sealed" into segments, which never change, and keep the width that they had.

- `segments` has the records of what is sealed.
- `sealing` cuts segments from the tail, and `tail` decides when.
- `reading` gives their rows and text at the present width.
"""
