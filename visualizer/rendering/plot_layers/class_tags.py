"""Names the clusters of a plot of many dots, which have no marker shapes to identify them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    compute_badge_rect,
    draw_badge,
    elide_text,
)
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.theme import get_pen

MIN_CLASS_COUNT = 5
MAX_TEXT_WIDTH = 110
SAMPLE_SIZE = 4_000
CLUSTER_CELL_SIZE = 40  # pixels; a tag points at the cell that its class dominates
DENSITY_CELL_SIZE = 6  # pixels
# A tag moves this many pixels from its cluster to cover e times fewer points.
COVERAGE_PENALTY = 40
# The candidate offsets from a cluster to its tag, of shape (2, n), in pixels.
_DISTANCES = np.repeat(np.arange(10, 150, 12), 8)
_ANGLES = np.arange(len(_DISTANCES)) * np.pi / 4
OFFSETS = _DISTANCES * np.array([np.sin(_ANGLES), -np.cos(_ANGLES)])


class ClassTag(NamedTuple):
    """A class name, and the center of its cluster in pixels."""

    text: str
    rect: QRectF
    anchor: QPointF


def lay_out_class_tags(points: PointLayer, occupied_rects: Sequence[QRectF]) -> list[ClassTag]:
    """Return a tag beside each cluster of `points`, clear of other tags and of `occupied_rects`.

    The result is empty for markers, or below `MIN_CLASS_COUNT` classes.
    """
    if not points.uses_dots or np.count_nonzero(points.dataset.class_counts) < MIN_CLASS_COUNT:
        return []
    # The stride is quantized, so that most edits do not change the sample.
    stride = max(2 ** (len(points.labels) // SAMPLE_SIZE).bit_length() - 1, 1)
    pixels = points.pixels[:, ::stride].clip(0)
    labels, anchors = _find_cluster_centers(pixels, points.labels[::stride])
    texts = [elide_text(points.dataset.class_names[label], MAX_TEXT_WIDTH) for label in labels]
    bounds = points.transform.rect
    size = np.array([bounds.width(), bounds.height()])
    badge_sizes = [compute_badge_rect(QPointF(), text, bounds).size().toTuple() for text in texts]
    # The candidates of all classes have shape (2, classes, offsets).
    half_sizes = np.transpose(badge_sizes)[:, :, None] / 2 + 2
    centers = (anchors[:, :, None] + OFFSETS[:, None]).clip(
        half_sizes + 2, size[:, None, None] - half_sizes - 2
    )
    left, top = low = centers - half_sizes
    right, bottom = high = centers + half_sizes
    costs = np.hypot(*(centers - anchors[:, :, None]))
    costs += COVERAGE_PENALTY * np.log1p(_count_covered_points(pixels, size, low, high))

    def exclude_rect(rect: QRectF) -> None:
        overlaps_x = (left < rect.right()) & (right > rect.left())
        costs[overlaps_x & (top < rect.bottom()) & (bottom > rect.top())] = np.inf

    for rect in occupied_rects:
        exclude_rect(rect)
    tags = []
    for row, text in enumerate(texts):
        best_index = costs[row].argmin()
        if costs[row, best_index] < np.inf:
            center = QPointF(*centers[:, row, best_index].tolist())
            rect = compute_badge_rect(center, text, bounds, ALIGN_CENTER)
            exclude_rect(rect)
            tags.append(ClassTag(text, rect, QPointF(*anchors[:, row].tolist())))
    return tags


def paint_class_tag(painter: QPainter, tag: ClassTag, points: PointLayer) -> None:
    """Paint `tag`, with a leader line to its cluster among `points`."""
    rect = tag.rect
    start = QPointF(
        min(max(tag.anchor.x(), rect.left()), rect.right()),
        min(max(tag.anchor.y(), rect.top()), rect.bottom()),
    )
    if not rect.contains(tag.anchor):
        painter.setPen(get_pen(points.theme.foreground, 0.8))
        painter.drawLine(QLineF(start, tag.anchor))
    draw_badge(painter, rect.center(), tag.text, points.theme, points.transform.rect, ALIGN_CENTER)


def _find_cluster_centers(pixels: FloatArray, labels: IntArray) -> tuple[IntArray, FloatArray]:
    """Return the C distinct `labels`, and each one's mean (2 × C) in the cell it dominates most.

    `pixels` has shape (2, n), and `labels` has shape (n,).
    """
    columns, rows = (pixels / CLUSTER_CELL_SIZE).astype(int)
    cells = rows * (columns.max() + 1) + columns
    cell_count = cells.max() + 1
    keys = labels.astype(int) * cell_count + cells
    counts = np.bincount(keys, minlength=(int(labels.max()) + 1) * cell_count).reshape(
        -1, cell_count
    )
    present_labels = np.flatnonzero(counts.any(axis=1))
    best_cells = (counts**2 / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)[present_labels]
    best_keys = present_labels * cell_count + best_cells
    sums = np.array([np.bincount(keys, coordinates)[best_keys] for coordinates in pixels])
    return present_labels, sums / counts.ravel()[best_keys]


def _count_covered_points(
    pixels: FloatArray, size: FloatArray, low: FloatArray, high: FloatArray
) -> IntArray:
    """Count the `pixels` (2 × n) of a plot of `size` in each rectangle, with a summed-area table.

    `low` and `high` are the corners, of shape (2, ...). The result has the remaining shape.
    """
    column_count, row_count = (size / DENSITY_CELL_SIZE).astype(int) + 3
    columns, rows = (pixels / DENSITY_CELL_SIZE).astype(int) + 1
    histogram = np.bincount(columns * row_count + rows, minlength=column_count * row_count)
    table = histogram.reshape(column_count, row_count).cumsum(axis=0).cumsum(axis=1)
    (left, top), (right, bottom) = (
        (x.clip(0, column_count - 1), y.clip(0, row_count - 1))
        for x, y in np.rint(np.array([low, high]) / DENSITY_CELL_SIZE).astype(int)
    )
    counts: IntArray = (
        table[right, bottom] - table[left, bottom] - table[right, top] + table[left, top]
    )
    return counts
