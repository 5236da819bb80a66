"""The parts of the diagnosis page."""
