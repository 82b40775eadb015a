"""Paints plot overlays: extended lines, contours, weight vectors, axes and the crosshair."""

from itertools import combinations, product

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from visualizer.model.regions.curved import Contour, CurvedRegions, compute_probability_contours
from visualizer.model.regions.linear import LinearRegions, clip_line_to_box
from visualizer.rendering.chart import Chart, ViewTransform
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    compute_badge_rect,
    draw_badge,
    draw_ring,
    elide_text,
)
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.plot_layers.regions import Partition
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.scene import Scene

CONTOUR_CELL_COUNT = 90
MAX_LABELED_CLASSES = 10
MAX_CONTOUR_LABELS = 36
ARROW_LABEL_MARGIN = 45  # pixels, between the longest arrow and the edge
MAX_ARROW_FRACTION = 0.42  # of the plot's shorter side


def paint_extended_lines(
    painter: QPainter, partition: LinearRegions, transform: ViewTransform, theme: Theme
) -> None:
    """Paint every line zᵢ = zⱼ of `partition`, including where a third logit is larger."""
    lines = [
        clip_line_to_box((first - second).tolist(), transform.width, transform.height)
        for first, second in combinations(partition.weights, 2)
    ]
    opacity = 0.6 if len(partition.classes) <= MAX_LABELED_CLASSES else 0.25
    painter.setPen(get_pen(theme.foreground, 1, dashed=True, opacity=opacity))
    painter.drawLines([QLineF(*line.ravel()) for line in lines if line is not None])


def compute_contours(partition: Partition, scene: Scene, transform: ViewTransform) -> list[Contour]:
    """Return the probability contours of the model of `scene`, in the pixels of `transform`."""
    if isinstance(partition, CurvedRegions):
        grid = partition.grid
    else:
        grid = transform.create_logit_grid(scene.run.model, CONTOUR_CELL_COUNT)
    classes = scene.run.model.active_classes
    temperature = scene.display.temperature
    return compute_probability_contours(grid, classes, partition.regions, temperature)


def paint_contour_labels(
    painter: QPainter,
    contours: list[Contour],
    points: PointLayer,
    positive_label: int | None,
    occupied_rects: list[QRectF],
) -> None:
    """Label each of `contours` at a position that overlaps no label, marker or occupied rect.

    A label is the probability of the class `positive_label` or, if None, of the predicted class.
    """
    label_positions: list[QPointF] = []
    rect = points.transform.rect
    inner_rect = rect.adjusted(24, 14, -24, -14)
    if len(contours) > MAX_CONTOUR_LABELS:
        return
    for label, level, line in contours:
        probability = level if positive_label in (None, label) else 1 - level
        text = f"{probability:g}"
        if len(line) <= 12:
            continue
        for fraction in (0.1, 0.9, 0.25, 0.75, 0.4, 0.6):
            position = QPointF(*line[int(fraction * len(line))])
            is_separated = all(
                (position - label_position).manhattanLength() > 56
                for label_position in label_positions
            )
            label_rect = compute_badge_rect(position, text, rect, ALIGN_CENTER)
            if (
                is_separated
                and not any(map(label_rect.intersects, occupied_rects))
                and inner_rect.contains(position)
                and (points.uses_dots or points.find_nearest(position, 24) is None)
            ):
                label_positions.append(position)
                draw_badge(painter, position, text, points.theme, rect, ALIGN_CENTER)
                break


def compute_weight_vector_scale(scene: Scene, transform: ViewTransform) -> float:
    """Return the ratio of a drawn arrow's length to its weight vector's length in data units."""
    max_length = float(
        np.hypot(*(scene.run.model.active_layers[0][:, :2] / transform.pixel_size).T).max()
    )
    start = _compute_arrow_origin(transform)
    (_, width, height) = transform
    available_length = (
        min(start.x(), start.y(), width - start.x(), height - start.y()) - ARROW_LABEL_MARGIN
    )
    scale = (
        max(min(MAX_ARROW_FRACTION * min(width, height), available_length), 10) / max_length
        if max_length
        else 1
    )
    return min(scale, 1) if scene.dataset.equal_axes else scale


def _compute_arrow_origin(transform: ViewTransform) -> QPointF:
    """Return the origin's pixel, or the plot's center if the origin is too close to an edge."""
    origin = transform.map_to_pixel((0, 0))
    margin = 0.3 * min(transform.width, transform.height)
    has_margin = transform.rect.adjusted(margin, margin, -margin, -margin).contains(origin)
    return origin if has_margin else transform.rect.center()


def paint_weight_vectors(
    painter: QPainter, scene: Scene, points: PointLayer, occupied_rects: list[QRectF]
) -> None:
    """Paint each class's weight vector as an arrow, and append its label to `occupied_rects`.

    With unequal axis scales, the arrows do not appear perpendicular to the lines.
    """
    transform = points.transform
    theme = points.theme
    model = scene.run.model
    start = _compute_arrow_origin(transform)
    vectors = (
        model.active_layers[0][:, :2]
        / transform.pixel_size
        * compute_weight_vector_scale(scene, transform)
    )
    for label, (x, y) in zip(model.active_classes, vectors, strict=True):
        point_class = scene.dataset.classes[label]
        length = np.hypot(x, y)
        if length < 2:
            continue
        direction = QPointF(x, y) / length
        normal = QPointF(-y, x) / length
        tip = start + QPointF(x, y)
        if len(vectors) <= MAX_LABELED_CLASSES and length > 20:
            text = f"w({elide_text(point_class.name, 120)})"
            position = _find_arrow_label_position(
                text, tip, direction, normal, points, occupied_rects
            )
            painter.setPen(get_pen(point_class.color, 1, dashed=True))
            painter.drawLine(tip, position)
            occupied_rects.append(
                draw_badge(painter, position, text, theme, transform.rect, ALIGN_CENTER)
            )
        head_length = min(14, length)
        head_base = tip - direction * head_length
        shaft_offset = normal * head_length / 7
        head_offset = normal * head_length / 2
        outline = [start + shaft_offset, head_base + shaft_offset, head_base + head_offset, tip]
        outline += [head_base - head_offset, head_base - shaft_offset, start - shaft_offset]
        painter.setBrush(QColor(point_class.color))
        for outline_pen in (get_pen(theme.background, 4), get_pen(theme.foreground, 1.3)):
            painter.setPen(outline_pen)
            painter.drawPolygon(QPolygonF(outline))


def _find_arrow_label_position(
    text: str,
    tip: QPointF,
    direction: QPointF,
    normal: QPointF,
    points: PointLayer,
    occupied_rects: list[QRectF],
) -> QPointF:
    """Search from the plot's edge inward, because `tip` often lies among the class's points."""
    rect = points.transform.rect
    edge = _compute_ray_exit(tip, direction, rect.adjusted(14, 14, -14, -14))
    for offset, fraction in product((0, 30, -30, 70, -70, 120, -120), (1, 0.75, 0.5, 0.25)):
        label_rect = compute_badge_rect(
            tip + (edge - tip) * fraction + normal * offset, text, rect, ALIGN_CENTER
        )
        if not any(map(label_rect.intersects, occupied_rects)) and (
            points.uses_dots or points.is_rect_empty(label_rect)
        ):
            return label_rect.center()
    return edge


def _compute_ray_exit(start: QPointF, direction: QPointF, rect: QRectF) -> QPointF:
    """Return the point at which the ray from `start` along `direction` exits `rect`."""
    x_distance = (rect.right() if direction.x() > 0 else rect.left()) - start.x()
    y_distance = (rect.bottom() if direction.y() > 0 else rect.top()) - start.y()
    distance = min(
        gap / component
        for gap, component in ((x_distance, direction.x()), (y_distance, direction.y()))
        if component
    )
    return start + direction * max(distance, 0)


def paint_crosshair(
    painter: QPainter, position: QPointF, theme: Theme, is_pinned: bool = True
) -> None:
    """Paint the query point at the pixel `position`: four arms, around a ring if `is_pinned`."""
    start, end = (9, 15) if is_pinned else (4, 10)
    arms = [
        QLineF(position + direction * start, position + direction * end)
        for direction in _AXIS_DIRECTIONS
    ]
    for line_pen in (get_pen(theme.background, 4), get_pen(theme.foreground, 1.8)):
        painter.setPen(line_pen)
        painter.drawLines(arms)
        if is_pinned:
            draw_ring(painter, position, start, line_pen)


_AXIS_DIRECTIONS = (QPointF(1, 0), QPointF(0, 1), QPointF(-1, 0), QPointF(0, -1))


def paint_origin_axes(painter: QPainter, chart: Chart) -> None:
    """Paint axes through the origin of `chart`, with arrowheads and ticks.

    Tick labels stay at the plot's edges, where they cover nothing.
    """
    origin = chart.transform.map_to_pixel((0, 0))
    (_, width, height) = chart.transform
    x = origin.x()
    y = origin.y()
    lines = [QLineF(0, y, width, y), QLineF(x, 0, x, height)]
    lines += [
        QLineF(0, y - 3, 0, y + 3).translated(tick.fraction * width, 0)
        for tick in chart.bottom_axis.ticks
    ]
    lines += [
        QLineF(x - 3, 0, x + 3, 0).translated(0, (1 - tick.fraction) * height)
        for tick in chart.left_axis.ticks
    ]
    for side in (-3.5, 3.5):
        lines += [QLineF(width, y, width - 9, y + side), QLineF(x, 0, x + side, 9)]
    painter.setPen(get_pen(chart.theme.muted, 0.9))
    painter.drawLines(lines)


def paint_snap_grid(painter: QPainter, transform: ViewTransform, theme: Theme) -> None:
    """Paint a dot at each node of the snap grid of `transform`."""
    view = transform.view
    spacing = transform.snap_spacing
    x, y = map(
        np.arange, np.ceil(view.low / spacing), np.floor(view.high / spacing) + 1, strict=False
    )
    pixels = transform.to_pixels(np.reshape(np.meshgrid(x, y), (2, -1)) * spacing[:, None])
    painter.setPen(get_pen(theme.muted, 2, opacity=0.5))
    painter.drawPoints([QPointF(*pixel) for pixel in pixels.T.tolist()])
