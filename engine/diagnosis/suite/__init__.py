"""Edge cases for someone who wrote a kernel, and the diagnosis of the log that comes back."""
