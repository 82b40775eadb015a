"""Layers of the decision regions plot: regions, points and overlays."""
