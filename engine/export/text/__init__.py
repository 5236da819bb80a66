"""Results in words. A command and a Python result print the same lines."""
