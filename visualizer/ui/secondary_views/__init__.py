"""The secondary view beside the plot: its container, and each panel's input handling."""
