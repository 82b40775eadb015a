"""The renderers of the panels for image datasets."""
