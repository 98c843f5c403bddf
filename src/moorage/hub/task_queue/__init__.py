"""Task lists, and the queue that starts each task once there is room for it."""
