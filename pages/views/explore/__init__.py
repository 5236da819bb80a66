"""What the kernel pages put around the board."""
