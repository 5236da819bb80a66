"""Loops that gather through a tap table, and the tables that runtimes build for them."""
