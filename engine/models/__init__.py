"""Whole models: their layers, their padding hazards, and what each output sees of the input."""
