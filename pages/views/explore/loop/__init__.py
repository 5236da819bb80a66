"""The kernel's loop, beside the board."""

from .panel import show_loop

__all__ = ["show_loop"]
