"""The one component that draws every picture."""
