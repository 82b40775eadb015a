"""Draws coincident points as one symbol that shows their count and class proportions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.rendering.contrast import compute_outline_color
from visualizer.rendering.drawing import ALIGN_CENTER, draw_marker, draw_text, measure_text_width
from visualizer.rendering.theme import LIGHT_THEME, Theme, get_pen
from visualizer.scene.dataset import PointClass

SAMPLE_SIZE = 6_000  # enough points to detect duplicates in a large dataset
MAX_RADIUS = 30
MAX_RADIUS_FRACTION = 0.048  # of the plot's shorter side, to fit in a fitted view's margin
MIN_LABELED_RADIUS = 5.5  # a smaller stack cannot fit its count
MIN_RADIUS_FOR_SHAPES = 10  # a smaller monochrome stack cannot fit its class markers
MONOCHROME_RADIUS_FACTOR = 3  # in marker radii; fits the class markers and the count
MIN_SPACING_FOR_OUTER_LABEL = 34  # pixels between groups
# Measurements on a grid have at least this many distinct positions, and this fraction of stacks.
MIN_GRID_POSITIONS = 30
MIN_GRID_STACK_FRACTION = 0.1
MIN_SPACING_FOR_COUNTS = 14  # pixels between grid positions; closer counts would overlap
MAX_UNLABELED_GROWTH = 1.7  # in marker radii
TEXT_SIZES = (13, 11, 9, 8)
FULL_CIRCLE = 360 * 16  # Qt counts angles in sixteenths of a degree


class PieSlice(NamedTuple):
    """The points of a stack that have the same class and the same train/test membership."""

    style_index: int  # 2 * class index, plus 1 for test points
    point_index: int  # any point of the slice, since all have the same prediction and label
    start: float  # fraction of a full circle, clockwise from the top
    fraction: float


class PointStack(NamedTuple):
    """The points at one position."""

    center: QPointF
    radius: float
    point_count: int
    slices: list[PieSlice]
    has_label_space: bool = False  # whether the count fits outside the symbol
    shows_count: bool = True  # if False, only the size indicates the count

    def paint(
        self, painter: QPainter, classes: Sequence[PointClass], theme: Theme, text: str = ""
    ) -> None:
        """Paint the stack, labeled with `text`, or with the point count if `text` is empty."""
        text = text or f"{self.point_count:,}"
        inner_radius = self.radius * 0.56
        if len(self.slices) == 1:
            point_class = classes[self.slices[0].style_index // 2]
            is_hollow = bool(self.slices[0].style_index % 2)
            draw_marker(painter, self.center, self.radius, point_class, theme, is_hollow)
            background = theme.background if is_hollow else point_class.color
            inner_radius = self.radius * 0.72
        elif theme.monochrome and self.radius >= MIN_RADIUS_FOR_SHAPES:
            self._paint_shapes(painter, classes, theme)
            background = theme.background
            inner_radius = self.radius * 0.4
        else:
            self._paint_pie(painter, classes, theme)
            background = theme.background
        if not self.shows_count:
            return
        fitting_sizes = (
            text_size
            for text_size in TEXT_SIZES
            if math.hypot(measure_text_width(text, text_size, True), 0.7 * text_size)
            < 2.3 * inner_radius
        )
        size = next(fitting_sizes, 0)
        if self.has_label_space and size < TEXT_SIZES[1]:
            y = self.center.y() + 1.3 * self.radius + 7
            draw_text(painter, self.center.x(), y, text, theme.foreground, ALIGN_CENTER, 10)
        elif size:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(background))
            painter.drawEllipse(self.center, inner_radius, inner_radius)
            text_color = (
                LIGHT_THEME.foreground if _is_bright(background) else LIGHT_THEME.background
            )
            draw_text(
                painter,
                self.center.x(),
                self.center.y(),
                text,
                text_color,
                ALIGN_CENTER,
                size,
                True,
            )

    def paint_misclassified(
        self, painter: QPainter, misclassified: BoolArray, gap: float, theme: Theme
    ) -> None:
        """Paint an arc, `gap` pixels out, around each slice whose points are `misclassified`."""
        radius = self.radius * (1.3 if len(self.slices) == 1 else 1) + gap
        for pie_slice in self.slices:
            if misclassified[pie_slice.point_index]:
                painter.setPen(get_pen(theme.foreground, 2.2 if self.radius > 12 else 1.2))
                painter.drawArc(self._get_bounding_rect(radius), *_compute_arc_angles(pie_slice))

    def _paint_pie(self, painter: QPainter, classes: Sequence[PointClass], theme: Theme) -> None:
        painter.setPen(get_pen(theme.background, min(self.radius * 0.1, 1.5)))
        for pie_slice in self.slices:
            color = QColor(classes[pie_slice.style_index // 2].color)
            color.setAlphaF(0.45 if pie_slice.style_index % 2 else 1)
            painter.setBrush(color)
            painter.drawPie(self._get_bounding_rect(self.radius), *_compute_arc_angles(pie_slice))
        if not theme.monochrome:
            for pie_slice in self.slices:
                class_color = classes[pie_slice.style_index // 2].color
                painter.setPen(get_pen(compute_outline_color(class_color, theme.background)))
                painter.drawArc(
                    self._get_bounding_rect(self.radius), *_compute_arc_angles(pie_slice)
                )
        # Large enough slices also show their class marker, for color-blind users.
        marker_radius = self.radius * 0.12
        if marker_radius < 2.4:
            return
        for pie_slice in self.slices:
            if pie_slice.fraction * math.tau * 0.78 * self.radius > 3.2 * marker_radius:
                position = self._compute_slice_position(pie_slice, 0.78)
                marker = classes[pie_slice.style_index // 2].marker
                draw_marker(
                    painter,
                    position,
                    marker_radius,
                    PointClass("", theme.background, marker),
                    theme,
                )

    def _paint_shapes(self, painter: QPainter, classes: Sequence[PointClass], theme: Theme) -> None:
        """Paint unfilled slices with class markers, because grays do not distinguish classes."""
        painter.setPen(get_pen(theme.disabled, 0.7))
        painter.setBrush(QColor(theme.background))
        for pie_slice in self.slices:
            painter.drawPie(self._get_bounding_rect(self.radius), *_compute_arc_angles(pie_slice))
        for pie_slice in self.slices:
            size = self.radius * min(max(2 * pie_slice.fraction, 0.12), 0.23)
            point_class = classes[pie_slice.style_index // 2]
            is_hollow = bool(pie_slice.style_index % 2)
            draw_marker(
                painter,
                self._compute_slice_position(pie_slice, 0.67),
                size,
                point_class,
                theme,
                is_hollow,
            )

    def _compute_slice_position(self, pie_slice: PieSlice, radius_fraction: float) -> QPointF:
        """Return the point on the bisector of `pie_slice` at `radius_fraction` of the radius."""
        angle = math.tau * (pie_slice.start + pie_slice.fraction / 2)
        return (
            self.center + QPointF(math.sin(angle), -math.cos(angle)) * radius_fraction * self.radius
        )

    def _get_bounding_rect(self, radius: float) -> QRectF:
        return QRectF(self.center.x() - radius, self.center.y() - radius, 2 * radius, 2 * radius)


def group_coincident_points(
    xy: FloatArray, max_group_count: int
) -> tuple[IntArray, IntArray] | None:
    """Group the points `xy` (2 × n) by position.

    Return each point's group index and each group's size, or None if there are more than
    `max_group_count` groups.
    """
    sample = xy[:, :: 1 + xy.shape[1] // SAMPLE_SIZE]
    if (
        xy.shape[1] > SAMPLE_SIZE
        and len(np.unique(sample[0] + 1j * sample[1])) > max_group_count * 0.8
    ):
        return None
    _, group_indices, group_sizes = np.unique(
        xy[0] + 1j * xy[1], return_inverse=True, return_counts=True
    )
    return (group_indices, group_sizes) if len(group_sizes) <= max_group_count else None


def find_dense_grid_spacing(
    pixels: FloatArray, group_indices: IntArray, group_sizes: IntArray
) -> float | None:
    """Return the spacing of `pixels` (2 × n) if they lie on a grid too dense for counts, or None.

    Rounded measurements, such as iris, form such a grid.
    """
    if len(group_sizes) < MIN_GRID_POSITIONS or np.mean(group_sizes > 1) < MIN_GRID_STACK_FRACTION:
        return None
    spacing = _estimate_group_spacing(pixels, group_indices)
    return spacing if spacing < MIN_SPACING_FOR_COUNTS else None


def create_point_stacks(
    pixels: FloatArray,
    style_indices: IntArray,
    group_indices: IntArray,
    group_sizes: IntArray,
    radius: float,
    plot_side: float,
    is_monochrome: bool,
    shows_counts: bool,
) -> list[PointStack]:
    """Return a stack for each group of two or more points at `pixels` (2 × n), smallest first.

    `radius` is that of a single marker, and `plot_side` is the plot's shorter side. If the groups
    are far enough apart, a stack's area is proportional to its point count. Without
    `shows_counts`, a stack has no label, and is always larger than a single marker.
    """
    stacked_indices = np.flatnonzero(group_sizes[group_indices] > 1)
    if len(stacked_indices) == 0:
        return []
    keys, first_indices, counts = np.unique(
        group_indices[stacked_indices] * 256 + style_indices[stacked_indices],
        return_index=True,
        return_counts=True,
    )
    spacing = _estimate_group_spacing(pixels, group_indices)
    max_radius = min(0.34 * spacing, MAX_RADIUS, MAX_RADIUS_FRACTION * plot_side)
    min_radius = 1.1 * radius
    if is_monochrome:
        min_radius = max(min_radius, min(0.34 * spacing, MONOCHROME_RADIUS_FACTOR * radius))
    stacks: dict[int, PointStack] = {}
    for key, point_index, count in zip(
        keys.tolist(), stacked_indices[first_indices].tolist(), counts.tolist(), strict=True
    ):
        group_index, style_index = divmod(key, 256)
        if group_index not in stacks:
            size = int(group_sizes[group_index])
            area_radius = min(
                max_radius * math.sqrt(size / group_sizes.max()), 1.7 * radius * math.sqrt(size)
            )
            if not shows_counts:
                area_radius = radius * min(size**0.25, MAX_UNLABELED_GROWTH)
            stacks[group_index] = PointStack(
                QPointF(*pixels[:, point_index]),
                max(area_radius, min_radius),
                size,
                [],
                spacing > MIN_SPACING_FOR_OUTER_LABEL,
                shows_counts,
            )
        slices = stacks[group_index].slices
        slices.append(
            PieSlice(
                style_index,
                point_index,
                sum(pie_slice.fraction for pie_slice in slices),
                count / group_sizes[group_index],
            )
        )
    return sorted(stacks.values(), key=lambda stack: stack.point_count)


def _estimate_group_spacing(pixels: FloatArray, group_indices: IntArray) -> float:
    """Return the 20th percentile of the groups' nearest-neighbor distances, in pixels."""
    positions = np.empty(group_indices.max() + 1, complex)
    positions[group_indices] = pixels[0] + 1j * pixels[1]
    distances = np.abs(positions[:: 1 + len(positions) // 40, None] - positions)
    return float(np.quantile(np.where(distances > 0, distances, 1e3).min(axis=1), 0.2))


def _compute_arc_angles(pie_slice: PieSlice) -> tuple[int, int]:
    return round(FULL_CIRCLE * (0.25 - pie_slice.start)), -round(FULL_CIRCLE * pie_slice.fraction)


def _is_bright(color: str) -> bool:
    rgb = QColor(color)
    return 0.3 * rgb.red() + 0.59 * rgb.green() + 0.11 * rgb.blue() > 150
