"""How a terminal outlives the host: a record, a checkpoint, and a log of what came after."""
