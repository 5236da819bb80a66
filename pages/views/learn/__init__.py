"""What the lessons and the gallery put around the board."""
