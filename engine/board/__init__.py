"""Boards: a case and a view, as the data that the browser draws."""
