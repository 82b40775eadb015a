"""Paints the query point as a vertical line, with a marker where it intersects each surface."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.model.array_types import FloatArray
from visualizer.rendering.drawing import (
    ALIGN_RIGHT,
    draw_marker,
    draw_ring,
    draw_text,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.panels.logit_planes.camera import Camera
from visualizer.rendering.panels.logit_planes.height_scale import HeightScale
from visualizer.rendering.theme import Theme, apply_opacity, get_pen
from visualizer.scene.dataset import PointClass

MAX_LABELS = 6
REDUCED_LABEL_COUNT = 3
ROW_HEIGHT = 19
MAX_NAME_WIDTH = 80
LABEL_OFFSET = 22  # pixels from the line to its labels


class SurfaceIntersection(NamedTuple):
    """The intersection of the query line with one class's surface."""

    point_class: PointClass
    pixel: QPointF
    value_text: str


class QueryLine:
    """The vertical line at the query point. `intersections` is sorted by descending logit."""

    def __init__(
        self,
        floor_position: FloatArray,
        z: FloatArray,
        classes: list[PointClass],
        camera: Camera,
        height_scale: HeightScale,
    ) -> None:
        self.label_count = len(z) if len(z) <= MAX_LABELS else REDUCED_LABEL_COUNT
        self.base_pixel = QPointF(*camera.project(floor_position))
        decimals = 4 if height_scale.is_probability_scale else 3
        surface_heights = height_scale.compute_heights(z)
        values = height_scale.compute_values(z)
        self.intersections = [
            SurfaceIntersection(
                classes[row],
                QPointF(*camera.project(floor_position, surface_heights[row])),
                number_formatting.format_fixed(values[row], decimals),
            )
            for row in np.argsort(-z, kind="stable")
        ]

    def paint(self, painter: QPainter, theme: Theme, rect: QRectF, floor_rect: QRectF) -> None:
        line = QLineF(self.base_pixel, self.intersections[0].pixel - QPointF(0, 16))
        for line_pen in (
            get_pen(theme.background, 3.5, opacity=0.7),
            get_pen(theme.foreground, 1.4),
        ):
            draw_ring(painter, self.base_pixel, 3.5, line_pen)
            painter.drawLine(line)
        self._paint_labels(painter, theme, rect, floor_rect)
        for rank, intersection in reversed(list(enumerate(self.intersections))):
            if rank == 0:
                radius = 6.5
            elif rank < self.label_count:
                radius = 5
            else:
                radius = 3
            draw_marker(
                painter,
                intersection.pixel,
                radius,
                intersection.point_class,
                theme,
                outlined=rank == 0,
            )

    def _paint_labels(
        self, painter: QPainter, theme: Theme, rect: QRectF, floor_rect: QRectF
    ) -> None:
        """Label the highest intersections, as far from the surfaces as `rect` allows."""
        intersections = self.intersections[: self.label_count]
        x = self.base_pixel.x()
        value_width = (
            max(
                map(
                    measure_text_width,
                    ["−00.000", *(intersection.value_text for intersection in intersections)],
                )
            )
            + 20
        )
        # The z axis occupies the space to the left of the floor.
        available_width = max(rect.right() - 4 - x, x - floor_rect.left()) - LABEL_OFFSET
        names = [
            elide_text(
                intersection.point_class.name, min(available_width - value_width, MAX_NAME_WIDTH)
            )
            for intersection in intersections
        ]
        width = max(map(measure_text_width, names)) + value_width
        left = min(floor_rect.right() + LABEL_OFFSET, rect.right() - 4 - width)
        if left < x + LABEL_OFFSET - 1:
            left = x - LABEL_OFFSET - width
        ys = _adjust_label_rows(
            [intersection.pixel.y() for intersection in intersections], rect.bottom() - ROW_HEIGHT
        )
        for intersection, name, y in zip(intersections, names, ys, strict=True):
            painter.setPen(get_pen(theme.muted, opacity=0.7))
            painter.drawLine(
                QLineF(intersection.pixel, QPointF(left if left > x else left + width, y))
            )
            label_rect = QRectF(left, y - ROW_HEIGHT / 2 + 1, width, ROW_HEIGHT - 2)
            fill_rounded_rect(painter, label_rect, apply_opacity(theme.background, 0.92))
            draw_text(painter, left + 6, y, name, theme.muted)
            draw_text(
                painter, left + width - 6, y, intersection.value_text, theme.foreground, ALIGN_RIGHT
            )


def _adjust_label_rows(ys: list[float], bottom: float) -> list[float]:
    """Shift the ascending `ys` minimally, so they are `ROW_HEIGHT` apart and at most `bottom`."""
    row_offsets = ROW_HEIGHT * np.arange(len(ys))
    separated_ys: list[float] = (
        np.minimum(np.maximum.accumulate(ys - row_offsets), bottom - row_offsets[-1]) + row_offsets
    ).tolist()
    return separated_ys
