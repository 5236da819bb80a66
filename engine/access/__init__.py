"""An access window at work: its iterations, and a kernel that runs through them."""
