"""The hub's records of terminals, their facts, and the calls that span several hosts."""
