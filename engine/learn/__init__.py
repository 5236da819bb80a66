"""The course of lessons, and the gallery of real bugs."""
