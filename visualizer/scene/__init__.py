"""The scene model: datasets, training runs, display options, edits and undo."""
