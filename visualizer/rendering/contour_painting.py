"""Paints the filled contours of a loss landscape, with a stronger tint for a lower loss."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.model.array_types import FloatArray
from visualizer.model.landscape import ContourLevel
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    create_path,
    draw_polylines,
    draw_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.pyqtgraph_binding import pg
from visualizer.rendering.theme import Theme, get_pen

MAX_TINT = 0.36
LABEL_SIZE = 11
MIN_LABELED_CONTOUR_GAP = 11  # between contours, or it is unclear which one a label belongs to
CLIP_MARGIN = 4  # beyond the plot area, so that the clipped edges are not visible


def paint_filled_contours(
    painter: QPainter, levels: Sequence[ContourLevel], transform: ViewTransform, theme: Theme
) -> None:
    """Paint and label `levels`, which are ordered from the highest loss to the lowest."""
    size = np.array([transform.width, transform.height])
    outlines = [_clip_polygon(transform.to_pixels(level.outline).T, size) for level in levels]
    color_map = pg.ColorMap([0, 1], [theme.background, theme.accent])
    tints = MAX_TINT * np.linspace(0.1, 1, len(levels)) ** 1.7
    colors = [color_map.mapToQColor(tint) for tint in tints]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # the lines cover the aliasing
    painter.setPen(Qt.PenStyle.NoPen)
    for outline, color in zip(outlines, colors, strict=True):
        painter.fillPath(create_path([outline]), color)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    draw_polylines(painter, outlines, get_pen(theme.accent, 1, opacity=0.32), use_segments=False)
    texts = [number_formatting.format_compact(level.value) for level in levels]
    for index, rect in _lay_out_labels(outlines, texts, size).items():
        fill_rounded_rect(painter, rect, colors[index])
        x = rect.center().x()
        y = rect.center().y()
        draw_text(painter, x, y, texts[index], theme.muted, ALIGN_CENTER, LABEL_SIZE)


def _lay_out_labels(
    outlines: Sequence[FloatArray], texts: Sequence[str], size: FloatArray
) -> dict[int, QRectF]:
    """Return label rectangles by contour index.

    They lie on a ray from the lowest contour to the corner that fits the most labels.
    """
    if not len(outlines[-1]):
        return {}
    start = outlines[-1].mean(axis=0)
    directions = size * [(0, 0), (1, 0), (0, 1), (1, 1)] - start
    # Training starts near the farthest corner, and its trajectory would cross the labels.
    directions = np.delete(directions, np.hypot(*directions.T).argmax(), axis=0)
    return max(
        (
            _lay_out_labels_on_ray(outlines, texts, size, start, direction)
            for direction in directions
        ),
        key=len,
    )


def _lay_out_labels_on_ray(
    outlines: Sequence[FloatArray],
    texts: Sequence[str],
    size: FloatArray,
    start: FloatArray,
    direction: FloatArray,
) -> dict[int, QRectF]:
    rects: dict[int, QRectF] = {}
    previous_rect = QRectF(start[0] - 14, start[1] - 14, 28, 28)
    previous_intersection = start
    for index in reversed(range(len(outlines))):
        if (intersection := _find_ray_intersection(outlines[index], start, direction)) is None:
            continue
        rect = QRectF(0, 0, measure_text_width(texts[index], LABEL_SIZE) + 6, 14)
        rect.moveCenter(QPointF(*intersection))
        padded_rect = rect.adjusted(-6, -6, 6, 6)
        is_clear = math.dist(intersection, previous_intersection) > MIN_LABELED_CONTOUR_GAP
        if (
            is_clear
            and QRectF(0, 0, *size).contains(padded_rect)
            and not padded_rect.intersects(previous_rect)
        ):
            rects[index] = previous_rect = rect
        previous_intersection = intersection
    return rects


def _find_ray_intersection(
    outline: FloatArray, start: FloatArray, direction: FloatArray
) -> FloatArray | None:
    """Return the point where the ray from `start` along `direction` exits the closed `outline`."""
    sides = (outline - start) @ (direction[1], -direction[0])
    for index in np.flatnonzero((sides[:-1] > 0) != (sides[1:] > 0)):
        fraction = sides[index] / (sides[index] - sides[index + 1])
        intersection: FloatArray = outline[index] + fraction * (outline[index + 1] - outline[index])
        if (intersection - start) @ direction > 0:
            return intersection
    return None


def _clip_polygon(vertices: FloatArray, size: FloatArray) -> FloatArray:
    """Clip a convex polygon of shape (n, 2) to the plot area of `size`, and close it.

    The contours of an unbounded minimum extend beyond the coordinates that Qt can paint.
    """
    for axis in (0, 1):
        for sign, edge in ((1, -CLIP_MARGIN), (-1, size[axis] + CLIP_MARGIN)):
            distances = sign * (vertices[:, axis] - edge)
            inside = distances >= 0
            gaps = distances - np.roll(distances, -1)
            crosses = inside != np.roll(inside, -1)
            fractions = np.divide(distances, gaps, out=np.zeros_like(gaps), where=crosses)
            crossings = vertices + fractions[:, None] * (np.roll(vertices, -1, axis=0) - vertices)
            vertices = np.stack([vertices, crossings], axis=1)[np.stack([inside, crosses], axis=1)]
    return np.vstack([vertices, vertices[:1]])
