"""A kernel's loop as a value: its lines, what it computes, and the slip that fits an output."""
