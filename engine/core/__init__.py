"""Axes, taps, rules and plans, and the kernels that carry a plan out."""
