"""One thin script per page; `views` holds what they share."""
