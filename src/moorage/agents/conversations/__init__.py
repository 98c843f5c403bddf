"""Reading agents' conversations from their own files into neutral records.

A `Source` gives an agent's records as they are stored, and a `Reader` turns each into entries.
The other modules build pages, replies and counts from those. Whatever takes a source reads the
disk, so call it from a worker thread.
"""
