"""Paints regions for monochrome output, with a hatch pattern and a name label per class."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from visualizer.common.i18n import tr
from visualizer.common.number_parsing import is_number
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    compute_badge_rect,
    create_path,
    draw_text,
    elide_text,
    preserve_painter_state,
)
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.plot_layers.regions import Partition
from visualizer.rendering.theme import Theme, get_pen

DOT_PATTERN = (0.01, 5)
DASH_PATTERN = (6, 5)
# (line angles, dash pattern) per class. Later classes repeat these at another spacing.
HATCH_PATTERNS = (
    ((45,), ()),
    ((0,), DOT_PATTERN),
    ((135,), ()),
    ((0,), ()),
    ((45, 135), ()),
    ((90,), ()),
    ((20,), DASH_PATTERN),
    ((110,), DASH_PATTERN),
)
HATCH_SPACINGS = (8, 15, 4.5, 24)
LABEL_GRID_SIZE = 32  # cells per side of the grid of candidate label positions


def paint_hatching(painter: QPainter, partition: Partition, rect: QRectF, theme: Theme) -> None:
    """Hatch each region of `partition` within `rect`.

    Lines are drawn individually, because Qt's pattern brushes are bitmaps that do not scale.
    """
    half_diagonal = math.hypot(rect.width(), rect.height()) / 2
    for region in partition.regions:
        spacing_index, pattern_index = divmod(region.label, len(HATCH_PATTERNS))
        angles, dashes = HATCH_PATTERNS[pattern_index]
        offsets = np.arange(
            -half_diagonal, half_diagonal, HATCH_SPACINGS[spacing_index] * math.sqrt(len(angles))
        ).tolist()
        pen = QPen(get_pen(theme.disabled, 1.5 if dashes == DOT_PATTERN else 0.7))
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        if dashes:
            pen.setDashPattern(dashes)
        for angle in angles:
            with preserve_painter_state(painter):
                painter.setClipPath(create_path(region.outlines), Qt.ClipOperation.IntersectClip)
                painter.translate(rect.center())
                painter.rotate(-angle)
                painter.setPen(pen)
                painter.drawLines([QLineF(-half_diagonal, y, half_diagonal, y) for y in offsets])


def paint_region_names(
    painter: QPainter, partition: Partition, points: PointLayer, occupied_rects: list[QRectF]
) -> None:
    """Paint each class name far from its region's outline, avoiding `points` where possible.

    The labels avoid `occupied_rects`, and their rectangles are appended to it.
    """
    theme = points.theme
    rect = points.transform.rect
    for region in partition.regions:
        name = _format_region_name(points.dataset.class_names[region.label])
        outline = create_path(region.outlines)
        label_rects = [
            compute_badge_rect(position, name, rect, ALIGN_CENTER)
            for position in _find_interior_positions(outline, rect)
        ]
        candidates = [
            label_rect
            for label_rect in label_rects
            if outline.contains(label_rect.center())
            and not any(map(label_rect.intersects, occupied_rects))
        ]
        if not candidates:
            continue
        empty_rects = (
            candidate
            for candidate in candidates
            if outline.contains(candidate) and points.is_rect_empty(candidate)
        )
        label_rect = candidates[0] if points.uses_dots else next(empty_rects, candidates[0])
        occupied_rects.append(label_rect)
        painter.setPen(get_pen(theme.muted, 0.7))
        painter.setBrush(QColor(theme.background))
        painter.drawRoundedRect(label_rect, 3, 3)
        # The label has no class marker, because that could be mistaken for a point.
        draw_text(
            painter,
            label_rect.center().x(),
            label_rect.center().y(),
            name,
            theme.foreground,
            ALIGN_CENTER,
        )


def _format_region_name(name: str) -> str:
    """Prefix a numeric `name` with "class", so that it is not mistaken for a point number."""
    return elide_text(tr("class {name}", name=name) if is_number(name) else name, 120)


def _find_interior_positions(outline: QPainterPath, rect: QRectF) -> list[QPointF]:
    """Return the grid nodes inside both `outline` and `rect`, farthest from the exterior first."""
    fractions = (np.arange(-1, LABEL_GRID_SIZE + 1) + 0.5) / LABEL_GRID_SIZE
    grid = (fractions * rect.width() + 1j * fractions[:, None] * rect.height()).ravel()
    positions = [QPointF(node.real, node.imag) for node in grid.tolist()]
    is_inside = np.array(
        [rect.contains(position) and outline.contains(position) for position in positions]
    )
    depths = np.abs(grid[is_inside, None] - grid[~is_inside]).min(axis=1)
    return [positions[index] for index in np.flatnonzero(is_inside)[np.argsort(-depths)]]
