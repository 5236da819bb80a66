"""Testing a user's kernel on many cases, and shrinking the first that fails."""
