"""What the lessons and the gallery draw."""
