"""Padscope engine."""
