"""The exact decision regions of the linear model.

Class k is predicted where zₖ ≥ zⱼ for every j. Each inequality is a half-plane, so the region is a
convex polygon: the viewport's rectangle, clipped by one half-plane at a time.

All coordinates are viewport coordinates, from (0, 0) to (width, height).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray

# Logits that differ by less than this over the whole viewport differ by rounding alone.
TIE_TOLERANCE = 1e-9
# Shading is sampled on a grid of about this many cells along the viewport's longer side.
GRID_CELLS = 160
# The largest change of a logit across one cell that causes no visible aliasing.
MAX_SLOPE = 1.5


class Region(NamedTuple):
    """The area in which one class is predicted."""

    label: int  # the predicted class
    outlines: list[FloatArray]  # each n × 2; with hidden layers there may be islands and holes


class Boundary(NamedTuple):
    """A line between two regions."""

    line: FloatArray  # n × 2
    class_pair: tuple[int, int] | None  # the classes on either side, where it is a straight line


class GridPatch(NamedTuple):
    """Values at the nodes of a square grid, as rows of y and columns of x."""

    left: float
    top: float
    cell_size: float
    values: FloatArray


class Vertex(NamedTuple):
    """A vertex of a polygon that is being clipped."""

    x: float
    y: float
    neighbor: int | None  # the class across the edge to the next vertex; None at the viewport edge


class LinearRegions:
    """The polygons of the linear model, and the lines between them."""

    def __init__(self, weights: FloatArray, classes: IntArray, width: float, height: float) -> None:
        """Compute the regions in a `width` × `height` viewport.

        `weights` is [W b], with a row for each label in `classes`.
        """
        self.weights = weights
        self.classes = classes.tolist()
        self.cell_size = max(width, height) / GRID_CELLS
        self.regions: list[Region] = []
        self.boundaries: list[Boundary] = []

        margins = weights[:, None] - weights  # margins[k, j] · (x, y, 1) = zₖ − zⱼ
        ties = np.abs(margins) @ (width, height, 1) < TIE_TOLERANCE
        # Classes that tie everywhere act as one, and their region stays neutral.
        distinct_rows = np.flatnonzero(~np.tril(ties, -1).any(axis=1)).tolist()
        is_untied = ties.sum(axis=1) == 1
        margin_lists = margins.tolist()
        viewport = create_rectangle(width, height)
        for k in distinct_rows:
            polygon = viewport
            for j in distinct_rows:
                if j != k:
                    polygon = clip_polygon(polygon, margin_lists[k][j], j)
                    if not polygon:
                        break
            if len(polygon) > 2:
                self._add_polygon(k, polygon, bool(is_untied[k]))

    def compute_probability_patch(
        self, region: Region, label: int, temperature: float
    ) -> GridPatch:
        """Return the probability of class `label` over the bounding box of `region`."""
        min_corner = region.outlines[0].min(axis=0)
        max_corner = region.outlines[0].max(axis=0)
        center = (min_corner + max_corner) / 2
        half_width, half_height = np.ceil((max_corner - center) / self.cell_size) + 1
        column_offsets = np.arange(-half_width, half_width + 1)
        row_offsets = np.arange(-half_height, half_height + 1)
        # Relative to the predicted class's logit, and per cell from the center of the box.
        relative_weights = (
            self.weights - self.weights[self.classes.index(region.label)]
        ) / temperature
        slopes = relative_weights[:, :2] * self.cell_size
        center_logits = relative_weights @ (*center, 1)
        damping = compute_slope_damping(np.hypot(*slopes.T))[:, None]
        # e^(ax + by + c) = e^(ax + c) · e^(by), so the sum over classes is one matrix product.
        x_factors = damping * np.exp(
            damping * (slopes[:, :1] * column_offsets + center_logits[:, None])
        )
        y_factors = np.exp(damping * slopes[:, 1:] * row_offsets)
        row = self.classes.index(label)
        values = np.outer(y_factors[row], x_factors[row]) / (y_factors.T @ x_factors)
        left, top = center + self.cell_size * np.array([column_offsets[0], row_offsets[0]])
        return GridPatch(left, top, self.cell_size, values)

    def _add_polygon(self, row: int, polygon: list[Vertex], is_untied: bool) -> None:
        if is_untied:
            outline = np.array([vertex[:2] for vertex in polygon])
            self.regions.append(Region(self.classes[row], [outline]))
        for start, end in zip(polygon, [*polygon[1:], polygon[0]], strict=True):
            if start.neighbor is not None and start.neighbor > row:
                pair = self.classes[row], self.classes[start.neighbor]
                self.boundaries.append(Boundary(np.array([start[:2], end[:2]]), pair))


def compute_slope_damping(slope_per_cell: FloatArray) -> FloatArray:
    """Return the factor, from 1 (none) to 0, that flattens a slope too steep for the grid.

    The boundary's shading becomes that much wider and fainter, as under a blur.
    """
    return MAX_SLOPE / np.maximum(slope_per_cell, MAX_SLOPE)


def create_rectangle(width: float, height: float) -> list[Vertex]:
    return [Vertex(x, y, None) for x, y in ((0, 0), (width, 0), (width, height), (0, height))]


def clip_polygon(polygon: list[Vertex], line: Sequence[float], neighbor: int) -> list[Vertex]:
    """Return the part of convex `polygon` where ax + by + c ≥ 0, for `line` = (a, b, c)."""
    a, b, c = line
    sides = [a * x + b * y + c for x, y, _ in polygon]
    if min(sides) >= 0:
        return polygon
    if max(sides) <= 0:
        return []
    clipped = []
    for index, (end, end_side) in enumerate(zip(polygon, sides, strict=True)):
        start = polygon[index - 1]
        start_side = sides[index - 1]
        if (start_side < 0) != (end_side < 0):
            fraction = start_side / (start_side - end_side)
            x = start.x + fraction * (end.x - start.x)
            y = start.y + fraction * (end.y - start.y)
            clipped.append(Vertex(x, y, neighbor if end_side < 0 else start.neighbor))
        if end_side >= 0:
            clipped.append(end)
    return clipped


def clip_line_to_box(line: Sequence[float], width: float, height: float) -> FloatArray | None:
    """Return the endpoints (2 × 2) of `line`, ax + by + c = 0, in the viewport, or None."""
    if math.hypot(line[0] * width, line[1] * height) < TIE_TOLERANCE:
        return None
    clipped = clip_polygon(create_rectangle(width, height), line, neighbor=0)
    for index, end in enumerate(clipped):
        if clipped[index - 1].neighbor is not None:
            return np.array([clipped[index - 1][:2], end[:2]])
    return None
