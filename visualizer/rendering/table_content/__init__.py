"""The content and the layout of numeric tables."""
