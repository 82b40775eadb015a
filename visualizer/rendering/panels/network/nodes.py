"""Paints the network's nodes: rounded value boxes, and heatmaps for hidden units."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from visualizer.common import number_formatting
from visualizer.model.classifier import Model
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    draw_text,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.plot_layers.activations import render_heatmap
from visualizer.rendering.theme import Theme, apply_opacity, get_pen
from visualizer.scene.view_range import Point, ViewRange


def format_to_width(value: float | None, width: float, text_size: int, decimals: int = 3) -> str:
    """Format `value` with as many digits, up to `decimals`, as fit in `width` pixels."""
    if value is None:
        return number_formatting.MISSING_VALUE_TEXT
    return next(
        (
            text
            for text in _iter_formatted_values(value, decimals)
            if measure_text_width(text, text_size) <= width
        ),
        number_formatting.format_compact(value, 1)
        if abs(value) < 1000
        else f"{value:.0e}".replace("+", ""),
    ).replace("-", number_formatting.MINUS)


def _iter_formatted_values(value: float, decimals: int) -> Iterator[str]:
    yield from (
        number_formatting.format_fixed(value, decimal_count)
        for decimal_count in range(decimals, -1, -1)
    )
    yield number_formatting.format_significant(value, 2)


def paint_value_node(painter: QPainter, rect: QRectF, color: str, fill_fraction: float = 0) -> None:
    """Paint a node in `rect`, filled from the left over `fill_fraction` of its width."""
    is_thin = rect.height() < 20  # an outline would touch the digits
    radius = 0 if is_thin else 8
    painter.setPen(Qt.PenStyle.NoPen)
    if fill_fraction * rect.width() > 0.5:
        with preserve_painter_state(painter):
            fill_rect = rect.adjusted(0, 0, (fill_fraction - 1) * rect.width(), 0)
            painter.setClipRect(fill_rect, Qt.ClipOperation.IntersectClip)
            painter.setBrush(apply_opacity(color, 0.4))
            painter.drawRoundedRect(rect, radius, radius)
    if is_thin:
        painter.fillRect(rect, apply_opacity(color, 0.16))
    else:
        painter.setPen(get_pen(color))
        painter.setBrush(apply_opacity(color, 0.08))
        painter.drawRoundedRect(rect, radius, radius)


def paint_bias_node(painter: QPainter, rect: QRectF, theme: Theme) -> None:
    """Paint the constant input 1, whose weights are the biases, in `rect`."""
    painter.setPen(get_pen(theme.disabled))
    painter.setBrush(QColor(theme.background))
    painter.drawEllipse(rect)
    size = min(max(int(rect.height() - 2), 6), 12)
    draw_text(painter, rect.center().x(), rect.center().y(), "1", theme.muted, ALIGN_CENTER, size)


def render_activation_maps(
    model: Model, view: ViewRange, cell_count: int, theme: Theme
) -> list[list[QImage]]:
    """Return a square heatmap of `cell_count` pixels over `view`, indexed by layer and unit."""
    fractions = (np.arange(cell_count) + 0.5) / cell_count
    xs = view.x_min + fractions * view.span[0]
    ys = view.y_max - fractions * view.span[1]
    _, inputs = model.compute_activations(np.array(np.meshgrid(xs, ys)).reshape(2, -1))
    strips = [
        render_heatmap(activations[:-1].reshape(-1, cell_count, cell_count), theme)
        for activations in inputs[1:]
    ]
    return [
        [strip.copy(0, top, cell_count, cell_count) for top in range(0, strip.height(), cell_count)]
        for strip in strips
    ]


def paint_query_marker(
    painter: QPainter, tile: QRectF, view: ViewRange, query_point: Point, theme: Theme
) -> None:
    """Mark `query_point` on the heatmap `tile` if it is inside `view`."""
    x_fraction, y_fraction = ((query_point - view.low) / view.span).tolist()
    if 0 <= x_fraction <= 1 and 0 <= y_fraction <= 1:
        painter.setPen(get_pen(theme.background))
        painter.setBrush(QColor(theme.foreground))
        position = tile.bottomLeft() + QPointF(
            x_fraction * tile.width(), -y_fraction * tile.height()
        )
        painter.drawEllipse(position, 2.5, 2.5)
