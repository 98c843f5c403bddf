"""The memory and CPU of terminals and of the machine, and what the kernel kills for memory."""
