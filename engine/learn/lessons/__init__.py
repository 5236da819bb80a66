"""Lessons: data files whose numbers and answers the engine works out. See docs/lessons.md."""
