"""The reusable widgets and the style of the window."""
