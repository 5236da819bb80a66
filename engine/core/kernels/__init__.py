"""The arithmetic: gather through the tap table, then multiply or pool."""
