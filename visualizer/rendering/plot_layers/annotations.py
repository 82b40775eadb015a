"""Lays out and paints labels for out-of-view points and point numbers."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    compute_badge_rect,
    draw_badge,
    draw_marker,
    draw_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.theme import Theme, apply_opacity, get_pen

MAX_LISTED_POINTS = 3  # additional out-of-view points are only counted
ARROWS = ("↖↑↗", "← →", "↙↓↘")
MAX_NUMBERED_POINTS = 200
DIGIT_HEIGHT = 9
NUMBER_GAP = 9  # so that 1 and 7 do not read as 17
# Directions from a point to its number, in order of preference. Pixel y increases downward.
LABEL_DIRECTIONS = np.array([(1, -1), (-1, -1), (1, 1), (-1, 1), (0, -1), (0, 1), (1, 0), (-1, 0)])


def paint_out_of_view_labels(
    painter: QPainter, points: PointLayer, occupied_rects: list[QRectF]
) -> None:
    """Paint labels at the plot's edges that point toward the `points` outside the view.

    The labels avoid `occupied_rects`, and their rectangles are appended to it.
    """
    dataset = points.dataset
    rect = points.transform.rect
    outside_indices = points.outside_indices
    if len(outside_indices) == 0:
        return
    size = np.array([[rect.width()], [rect.height()]])
    pixels = points.transform.to_pixels(dataset.xy.take(outside_indices, axis=1))
    columns, rows = (pixels > size).astype(np.int8) - (pixels < 0) + 1
    if len(outside_indices) <= MAX_LISTED_POINTS:
        for index, pixel, column, row in zip(
            outside_indices, pixels.clip(0, size).T, columns, rows, strict=True
        ):
            coordinates = ", ".join(
                number_formatting.format_compact(value) for value in dataset.xy[:, index]
            )
            text = f"\N{EM SPACE} ({coordinates}) {ARROWS[row][column]}"
            label_rect = _paint_label(painter, QPointF(*pixel), text, points, occupied_rects)
            point_class = dataset.classes[dataset.labels[index]]
            draw_marker(
                painter,
                QPointF(label_rect.left() + 12, label_rect.center().y()),
                5,
                point_class,
                points.theme,
            )
        return
    # A point past a corner counts toward the top or bottom side, so there are at most 4 labels.
    sides = np.where(rows == 1, 3 + columns, 3 * rows + 1)
    for side, count in enumerate(np.bincount(sides).tolist()):
        if count:
            row, column = divmod(side, 3)
            text = f"{ARROWS[row][column]} {tr('{count:,} more', count=count)}"
            position = QPointF(column * rect.width() / 2, row * rect.height() / 2)
            _paint_label(painter, position, text, points, occupied_rects)


class PointNumberLabel(NamedTuple):
    """The number label of a point or of a stack of coincident points."""

    text: str
    rect: QRectF
    leader_line: QLineF | None  # set if the label is nearer to another point than to its own


def lay_out_point_numbers(points: PointLayer) -> list[PointNumberLabel]:
    """Return a number label for each distinct position in the view of `points`.

    Where possible, a label is nearer to its own marker than to any other, and overlaps nothing. The
    result is empty above `MAX_NUMBERED_POINTS` visible points.
    """
    if len(points.labels) > MAX_NUMBERED_POINTS:
        return []
    numbers_by_position: dict[tuple[float, float], list[int]] = {}
    for index in np.setdiff1d(np.arange(len(points.dataset)), points.outside_indices).tolist():
        numbers_by_position.setdefault(tuple(points.dataset.xy[:, index].tolist()), []).append(
            index + 1
        )
    labels: list[PointNumberLabel] = []
    for position, stack in numbers_by_position.items():
        text = ", ".join(map(str, stack[:MAX_LISTED_POINTS]))
        if len(stack) > MAX_LISTED_POINTS:
            text += "…"
        occupied_rects = [label.rect for label in labels]
        labels.append(
            _lay_out_point_number(
                text, points.transform.map_to_pixel(position), points, occupied_rects
            )
        )
    return labels


def paint_point_number(painter: QPainter, number: PointNumberLabel, theme: Theme) -> None:
    if number.leader_line:
        painter.setPen(get_pen(theme.muted, 0.8))
        painter.drawLine(number.leader_line)
    if theme.monochrome:  # an opaque background keeps the hatching out of the digits
        fill_rounded_rect(
            painter, number.rect.adjusted(-1, -1.5, 1, 1.5), QColor(theme.background), 2
        )
    position = number.rect.center()
    draw_text(painter, position.x(), position.y(), number.text, theme.foreground, ALIGN_CENTER)


def _lay_out_point_number(
    text: str, center: QPointF, points: PointLayer, occupied_rects: list[QRectF]
) -> PointNumberLabel:
    stack_radii = (
        stack.radius for stack in points.stacks if QLineF(stack.center, center).length() < 1e-3
    )
    half_size = np.array([measure_text_width(text), DIGIT_HEIGHT]) / 2
    gaps = (next(stack_radii, points.radius) + 4) * np.where(
        LABEL_DIRECTIONS.all(axis=1, keepdims=True), 0.8, 1.1
    )
    # the label's nearest corner or edge
    corners = (center.x(), center.y()) + LABEL_DIRECTIONS * gaps
    label_centers = corners + LABEL_DIRECTIONS * half_size
    distances = np.hypot(*(label_centers[:, :, None] - points.pixels).swapaxes(0, 1))
    is_nearer_other_point = (
        distances.min(axis=1) < np.hypot(*(LABEL_DIRECTIONS * (gaps + half_size)).T) - 1e-3
    )
    rects = [QRectF(*(middle - half_size), *(2 * half_size)) for middle in label_centers]

    def compute_penalties(side_index: int) -> tuple[bool, ...]:
        rect = rects[side_index]
        return (
            not points.transform.rect.contains(rect),
            any(map(rect.adjusted(-NUMBER_GAP, -1, NUMBER_GAP, 1).intersects, occupied_rects)),
            bool(is_nearer_other_point[side_index]),
            not points.is_rect_empty(rect.adjusted(2, 2, -2, -2)),
        )

    side_indices = range(len(LABEL_DIRECTIONS))
    side_index = next((index for index in side_indices if not any(compute_penalties(index))), None)
    if side_index is None:
        side_index = min(side_indices, key=compute_penalties)
    leader_line = (
        QLineF(center, QPointF(*corners[side_index])) if is_nearer_other_point[side_index] else None
    )
    return PointNumberLabel(text, rects[side_index], leader_line)


def _paint_label(
    painter: QPainter,
    position: QPointF,
    text: str,
    points: PointLayer,
    occupied_rects: list[QRectF],
) -> QRectF:
    """Paint `text`, shifted vertically toward the center until it avoids labels and points."""
    rect = points.transform.rect
    offset = QPointF(0, 24 if position.y() < rect.center().y() else -24)

    def compute_overlaps(position: QPointF) -> tuple[bool, bool]:
        label_rect = compute_badge_rect(position, text, rect, ALIGN_CENTER)
        return any(map(label_rect.intersects, occupied_rects)), not (
            points.is_crowded or points.is_rect_empty(label_rect)
        )

    position = min((position + offset * count for count in range(8)), key=compute_overlaps)
    label_rect = compute_badge_rect(position, text, rect, ALIGN_CENTER)
    fill_rounded_rect(
        painter, label_rect.adjusted(-1, -1, 1, 1), apply_opacity(points.theme.muted, 0.45), 5
    )
    occupied_rects.append(draw_badge(painter, position, text, points.theme, rect, ALIGN_CENTER))
    return label_rect
