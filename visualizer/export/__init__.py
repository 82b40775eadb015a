"""Figure export: the page layout, and the PNG, SVG, PDF and GIF writers."""

import visualizer.rendering  # noqa: F401  # must load before Qt
