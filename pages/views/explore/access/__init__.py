"""The access windows page: its controls, and the arithmetic under its board."""
