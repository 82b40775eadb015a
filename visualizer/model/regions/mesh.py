"""The upper envelope of several surfaces, as a mesh with cells split along the boundaries."""

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.softmax import predict_classes


class SurfaceMesh:
    """One facet for each grid cell and each class that is predicted at one of its corners.

    Facets and ridges are ordered by cell, row by row, and hold indices into `vertices`.
    """

    def __init__(self, nodes: FloatArray, z: FloatArray) -> None:
        """Build the mesh on `nodes` (rows × columns × 2). `z` has a column of logits per node."""
        positions = nodes.reshape(-1, 2)
        grid = np.arange(len(positions)).reshape(nodes.shape[:2])
        corner_indices = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        self.corners: IntArray = np.stack(corner_indices, axis=-1).reshape(-1, 4)  # of each cell
        corner_classes = predict_classes(z).astype(int)[self.corners]

        # An edge runs from each corner to the next. Where the prediction changes, find the tie.
        is_crossed = corner_classes != _rotate_corners(corner_classes)
        cells, edges = np.nonzero(is_crossed)
        start = self.corners[cells, edges]
        end = self.corners[cells, (edges + 1) % 4]
        start_class = corner_classes[cells, edges]
        end_class = corner_classes[cells, (edges + 1) % 4]
        start_margin = z[start_class, start] - z[end_class, start]
        end_margin = z[end_class, end] - z[start_class, end]
        fractions = start_margin / (start_margin + end_margin)
        crossings = positions[start] + fractions[:, None] * (positions[end] - positions[start])
        # Interpolated logits tie exactly. At a steep boundary, the model's own could differ widely.
        self.crossing_logits: FloatArray = z[:, start] + fractions * (z[:, end] - z[:, start])
        # The boundaries within a cell meet at a junction: the mean of its crossings.
        split_cells = np.flatnonzero(is_crossed.any(axis=1))
        self._crossing_counts = is_crossed[split_cells].sum(axis=1)
        junctions = self.average_crossings(crossings.T).T
        self.vertices: FloatArray = np.concatenate([positions, crossings, junctions])

        edge_vertices = self.corners.copy()
        junction_indices = self.corners[:, 0].copy()
        edge_vertices[cells, edges] = len(positions) + np.arange(len(crossings))
        junction_indices[split_cells] = len(positions) + len(crossings) + np.arange(len(junctions))
        self.ridges: IntArray = np.column_stack(
            [edge_vertices[cells, edges], junction_indices[cells]]
        )
        self.ridge_cells: IntArray = cells

        has_corner = np.zeros((len(corner_classes), len(z)), bool)
        np.put_along_axis(has_corner, corner_classes, True, axis=1)
        # For each facet, its cell and its class's row in z.
        self.cells, self.predicted_rows = has_corner.nonzero()
        # A facet alternates between its cell's corners and edges, and substitutes the junction
        # for those that belong to another class.
        perimeter = np.stack([self.corners, edge_vertices], axis=2).reshape(-1, 8)
        is_owned = corner_classes[self.cells] == self.predicted_rows[:, None]
        is_owned = np.stack([is_owned, is_owned | _rotate_corners(is_owned)], axis=2).reshape(-1, 8)
        self.facets: IntArray = np.where(
            is_owned, perimeter[self.cells], junction_indices[self.cells, None]
        )

    def average_crossings(self, values: FloatArray) -> FloatArray:
        """Return each split cell's mean of `values`, whose last axis indexes the crossings."""
        counts = self._crossing_counts
        means: FloatArray = np.add.reduceat(values, counts.cumsum() - counts, axis=-1) / counts
        return means

    def merge_flat_facets(self, heights: FloatArray, tolerance: float) -> None:
        """Merge adjacent facets in a row whose `heights` vary by less than `tolerance`.

        Probability surfaces are mostly flat, so this removes most facets.
        """
        corners = self.corners[self.cells]
        is_whole = (self.facets[:, 1::2] == corners).all(axis=1)
        is_flat = is_whole & (np.ptp(heights[corners.T], axis=0) < tolerance)
        merges_with_next = is_flat[:-1] & is_flat[1:] & (corners[:-1, 1] == corners[1:, 0])
        is_first = np.append(True, ~merges_with_next)
        is_last = np.append(~merges_with_next, True)
        facets = self.facets[is_first]
        facets[:, 2:6] = self.facets[is_last, 2:6]
        self.facets = facets
        self.cells = self.cells[is_first]
        self.predicted_rows = self.predicted_rows[is_first]


def _rotate_corners(values: np.ndarray) -> np.ndarray:
    return values[:, [1, 2, 3, 0]]
