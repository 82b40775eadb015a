"""Widgets and controllers for lessons and presentation mode."""
