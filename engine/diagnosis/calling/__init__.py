"""Diagnosing a kernel that can be called, and so can be asked about any data."""
