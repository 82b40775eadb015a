"""Lessons: the file format, the metrics in their text, and the player."""
