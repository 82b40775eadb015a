"""Curves with no closed form, traced on a grid: nonlinear regions and probability contours."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
lazy import contourpy  # slow to import, and the linear model rarely needs it

from visualizer.common.caching import LastResultCache
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.chunked_points import can_use_float32
from visualizer.model.classifier import Model
from visualizer.model.layers import append_ones_row, forward
from visualizer.model.regions.linear import (
    TIE_TOLERANCE,
    Boundary,
    GridPatch,
    Region,
    compute_slope_damping,
)
from visualizer.model.scaling import Scaling

CONTOUR_LEVELS = (0.6, 0.9, 0.99)
BLOCK_SIZE = 2_048  # nodes at a time, so that a layer stays in the cache


class Contour(NamedTuple):
    """A line along which one class has one probability."""

    label: int
    level: float
    line: FloatArray


class LogitGrid:
    """A model's logits at the nodes of a grid that extends just past the viewport's edges."""

    def __init__(
        self, model: Model, viewport: Scaling, width: float, height: float, cells: int
    ) -> None:
        """Evaluate `model` on a grid with `cells` cells along the viewport's longer side.

        `viewport` holds the data coordinates of the viewport's corner, and the size of its unit.
        """
        self.cell_size = max(width, height) / cells
        self.xs = np.arange(-1, width / self.cell_size + 2) * self.cell_size
        self.ys = np.arange(-1, height / self.cell_size + 2) * self.cell_size
        self._nodes = np.array(np.meshgrid(self.xs, self.ys))
        nodes = self._nodes.reshape(2, -1)
        layers = model.get_active_layers(model.origin)
        if model.degree > 1:
            positions = viewport.center[:, None] + viewport.scale[:, None] * nodes
            inputs = model.compute_centered_inputs(positions)
        else:
            inputs = append_ones_row(nodes)
            layers = viewport.scale_layers(layers)
            # float32 is twice as fast, and enough unless weights are huge or the zoom is deep.
            if can_use_float32(layers) and np.abs(layers[0][:, :2]).max() * self.cell_size > 1e-3:
                inputs = inputs.astype(np.float32)
                layers = [layer.astype(np.float32) for layer in layers]
        block_starts = range(0, inputs.shape[1], BLOCK_SIZE)
        z = np.hstack(
            [forward(layers, inputs[:, start : start + BLOCK_SIZE])[0] for start in block_starts]
        )
        self.z = z.reshape(-1, len(self.ys), len(self.xs))

    @cached_property
    def margins(self) -> FloatArray:
        """Each class's logit minus the largest other logit."""
        largest, second_largest = _find_top_two(self.z)
        margins: FloatArray = self.z - np.where(self.z == largest, second_largest, largest)
        return margins

    def compute_log_odds(self, temperature: float) -> FloatArray:
        """Return ln(a / (1 − a)) at `temperature`. It is nearly linear, so it interpolates well."""
        z = self.z / temperature
        margins = self.margins / temperature
        if len(z) == 1:
            return np.full(z.shape, 50.0)
        # The margin, minus a correction for the other classes. Very low logits are negligible.
        t = np.exp(np.maximum(z - z.max(axis=0), -80))
        other_classes_sum = np.tensordot(1 - np.eye(len(z), dtype=z.dtype), t, axes=1)
        other_classes_max = np.exp(-margins.clip(0, 80))
        log_odds: FloatArray = margins - np.log(other_classes_sum / other_classes_max)
        return log_odds

    def get_bounding_slices(self, outlines: Sequence[FloatArray]) -> tuple[slice, slice]:
        """Return the row and column slices of the nodes that enclose `outlines`."""
        vertices = np.concatenate(outlines) / self.cell_size
        left, top = vertices.min(axis=0).tolist()
        right, bottom = vertices.max(axis=0).tolist()
        return slice(max(int(top), 0), int(bottom) + 4), slice(max(int(left), 0), int(right) + 4)

    def create_contour_generator(self, values: FloatArray, rows: slice, columns: slice) -> Any:
        # Constructed directly: the checks in `contour_generator` take longer than the tracing does.
        x, y = self._nodes[:, rows, columns]
        return contourpy.SerialContourGenerator(
            x,
            y,
            values.astype(np.float64),
            np.ma.nomask,  # type: ignore[arg-type]
            corner_mask=False,
            line_type=contourpy.LineType.Separate,
            fill_type=contourpy.FillType.OuterOffset,
            quad_as_tri=False,
            z_interp=contourpy.ZInterp.Linear,
        )


class CurvedRegions:
    """The decision regions of a model with hidden layers or polynomial features.

    A class is predicted where its margin is positive. The margin is continuous, so interpolating it
    between nodes gives smooth boundaries where argmax would give jagged ones.
    """

    def __init__(self, grid: LogitGrid, classes: IntArray) -> None:
        self.grid = grid
        self.classes = classes.tolist()
        self.regions: list[Region] = []
        self.boundaries: list[Boundary] = []
        self._shading = LastResultCache(_compute_log_odds_and_damping)
        for row, margin in enumerate(grid.margins):
            is_predicted = margin > TIE_TOLERANCE
            if not is_predicted.any():
                continue
            rows = _get_padded_slice(is_predicted.any(axis=1))
            columns = _get_padded_slice(is_predicted.any(axis=0))
            generator = grid.create_contour_generator(margin[rows, columns], rows, columns)
            self.regions.append(Region(self.classes[row], _trace_positive_outlines(generator)))
            for line in generator.lines(0):
                self.boundaries += [
                    Boundary(part, None) for part in self._deduplicate_boundary(line, row)
                ]

    def compute_probability_patch(
        self, region: Region, label: int, temperature: float
    ) -> GridPatch:
        grid = self.grid
        row = self.classes.index(label)
        rows, columns = grid.get_bounding_slices(region.outlines)
        log_odds, damping = (
            values[row, rows, columns] for values in self._shading(grid, temperature)
        )
        # Damp the less probable side in this region: the other classes, or the class itself.
        is_predicted = label == region.label
        minority_log_odds = -log_odds if is_predicted else log_odds
        minority_odds = damping * np.exp(np.minimum(damping * minority_log_odds, 50))
        values = (1 if is_predicted else minority_odds) / (1 + minority_odds)
        return GridPatch(grid.xs[columns.start], grid.ys[rows.start], grid.cell_size, values)

    def _deduplicate_boundary(self, line: FloatArray, row: int) -> list[FloatArray]:
        """Return the segments of `line` that border a later class, since both classes trace it."""
        columns, rows = (line.T / self.grid.cell_size + 1.5).astype(int)  # of the nearest nodes
        z = self.grid.z[:, rows, columns]
        z[row] = -np.inf
        keep_mask = np.zeros(len(line) + 2, bool)
        keep_mask[1:-1] = z.argmax(axis=0) > row
        segments = (keep_mask[1:] != keep_mask[:-1]).nonzero()[0].reshape(-1, 2).tolist()
        # One extra vertex at each end, so that no gap opens where three regions meet.
        return [line[max(start - 1, 0) : end + 1] for start, end in segments]


def compute_probability_contours(
    grid: LogitGrid, classes: IntArray, regions: Sequence[Region], temperature: float
) -> list[Contour]:
    """Return the contours at `CONTOUR_LEVELS`. These exceed 0.5, so each lies in its own region."""
    contours = []
    log_odds = grid.compute_log_odds(temperature)
    for region in regions if len(classes) > 1 else ():
        rows, columns = grid.get_bounding_slices(region.outlines)
        row = classes.tolist().index(region.label)
        generator = grid.create_contour_generator(log_odds[row, rows, columns], rows, columns)
        for level in CONTOUR_LEVELS:
            lines = generator.lines(np.log(level / (1 - level)))
            contours += [Contour(region.label, level, line) for line in lines]
    return contours


def find_ambiguous_regions(grid: LogitGrid) -> tuple[list[FloatArray], list[FloatArray]]:
    """Return the outlines of the areas with no positive logit, and of those with several."""
    largest, second_largest = _find_top_two(grid.z)
    full_slice = slice(None)
    unclaimed = _trace_positive_outlines(
        grid.create_contour_generator(-largest, full_slice, full_slice)
    )
    contested = _trace_positive_outlines(
        grid.create_contour_generator(second_largest, full_slice, full_slice)
    )
    return unclaimed, contested


def _compute_log_odds_and_damping(
    grid: LogitGrid, temperature: float
) -> tuple[FloatArray, FloatArray]:
    log_odds = grid.compute_log_odds(temperature).clip(-1e9, 1e9).astype(np.float32)
    y_slope, x_slope = np.gradient(log_odds, axis=(1, 2))
    return log_odds, compute_slope_damping(np.sqrt(y_slope**2 + x_slope**2))


def _trace_positive_outlines(generator: Any) -> list[FloatArray]:
    shapes = zip(*generator.filled(0, np.inf), strict=True)
    return [
        vertices[start:end]
        for vertices, starts in shapes
        for start, end in pairwise(starts.tolist())
    ]


def _find_top_two(z: FloatArray) -> tuple[FloatArray, FloatArray]:
    largest = z[0]
    second_largest = z.min(axis=0) - 1
    for logits in z[1:]:
        smaller: FloatArray = np.minimum(largest, logits)
        second_largest = np.maximum(second_largest, smaller)
        largest = np.maximum(largest, logits)
    return largest, second_largest


def _get_padded_slice(mask: Any) -> slice:
    """Return the slice from just before the first true entry of `mask` to just after the last."""
    indices = mask.nonzero()[0].tolist()
    return slice(max(indices[0] - 1, 0), indices[-1] + 2)
