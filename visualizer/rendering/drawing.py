"""Drawing primitives. Text is always drawn as plain text, never as markup."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTransform,
)
from shiboken6 import VoidPtr, wrapInstance

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.contrast import compute_outline_color
from visualizer.rendering.markers import get_marker_path
from visualizer.rendering.theme import SMALL_TEXT_SIZE, Theme, apply_opacity, get_font, get_pen
from visualizer.scene.class_styles import PIERCED_SUFFIX
from visualizer.scene.dataset import PointClass

ALIGN_LEFT = 0.0
ALIGN_CENTER = 0.5
ALIGN_RIGHT = 1.0
EDGE_WIDTH = 1.2
MIN_HOLLOW_EDGE_WIDTH = 1.5
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


@contextmanager
def preserve_painter_state(painter: QPainter) -> Iterator[None]:
    painter.save()
    try:
        yield
    finally:
        painter.restore()


def is_raster(painter: QPainter) -> bool:
    """Return whether `painter` paints pixels, as opposed to SVG or PDF."""
    return painter.paintEngine().type() == QPaintEngine.Type.Raster


def create_polygon(vertices: FloatArray) -> QPolygonF:
    polygon = QPolygonF()
    polygon.resize(len(vertices))
    get_vertex_array(polygon)[:] = vertices
    return polygon


def get_vertex_array(polygon: QPolygonF) -> FloatArray:
    """Return a writable view of the memory of `polygon`, with shape (n, 2)."""
    memory: Any = VoidPtr(polygon.data(), 16 * polygon.size(), True)  # type: ignore[call-arg, arg-type]
    return np.frombuffer(memory, float).reshape(-1, 2)


def as_qt_array(rows: FloatArray, qt_type: type) -> Any:
    """Wrap contiguous float64 `rows` as an array of `qt_type`, valid while `rows` is alive."""
    return wrapInstance(rows.ctypes.data, qt_type)


def draw_segments(painter: QPainter, endpoints: FloatArray) -> None:
    """Draw separate line segments. `endpoints` holds x1, y1, x2, y2 for each segment."""
    if endpoints.size:
        endpoints = np.ascontiguousarray(endpoints, float)
        painter.drawLines(as_qt_array(endpoints, QLineF), endpoints.size // 4)


def create_path(lines: Sequence[FloatArray]) -> QPainterPath:
    """Return a path with one subpath for each array of shape (n, 2) in `lines`."""
    path = QPainterPath()
    for line in filter(len, lines):
        path.addPolygon(create_polygon(line))
    return path


def draw_polylines(
    painter: QPainter, lines: Sequence[FloatArray], stroke_pen: QPen, use_segments: bool
) -> None:
    """Draw `lines`, each of shape (n, 2), with `stroke_pen`.

    `use_segments` draws separate segments, which is many times faster on screen than a path.
    """
    if not lines:
        return
    painter.setPen(stroke_pen)
    if use_segments and stroke_pen.style() == Qt.PenStyle.SolidLine:
        starts = [line[:-1] for line in lines]
        ends = [line[1:] for line in lines]
        draw_segments(painter, np.hstack([np.concatenate(starts), np.concatenate(ends)]))
    else:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(create_path(lines))


def create_image(pixels: IntArray, opaque: bool = False) -> QImage:
    """Return an image that shares the memory of the premultiplied ARGB `pixels` (rows, columns)."""
    image_format = (
        QImage.Format.Format_RGB32 if opaque else QImage.Format.Format_ARGB32_Premultiplied
    )
    rows, columns = pixels.shape
    return QImage(np.ascontiguousarray(pixels).data, columns, rows, image_format)


def compute_premultiplied_pixels(
    color: str, opacities: FloatArray, background: str | None = None
) -> IntArray:
    """Return an ARGB pixel of `color` per opacity, composited over `background` if given."""
    mixed = np.outer(opacities, _get_channels(color))
    if background:
        mixed += np.outer(1 - opacities, _get_channels(background))
    channels = np.rint(mixed).astype(np.uint32)
    pixels: IntArray = (channels << np.arange(0, 32, 8, dtype=np.uint32)).sum(
        axis=1, dtype=np.uint32
    )
    return pixels


def draw_marker(
    painter: QPainter,
    center: QPointF,
    radius: float,
    point_class: PointClass,
    theme: Theme,
    hollow: bool = False,
    outlined: bool = False,
) -> None:
    """Draw the marker of `point_class`, with a contrasting edge if its color needs one.

    `hollow` marks a test point, and `outlined` a misclassified point.
    """
    marker = point_class.marker.removesuffix(PIERCED_SUFFIX) if hollow else point_class.marker
    contrast_color = compute_outline_color(point_class.color, theme.background, min_blend=0)
    scale = 0.85 if hollow else 1
    if hollow:
        edge_pen = get_pen(contrast_color, max(radius * 0.3, MIN_HOLLOW_EDGE_WIDTH))
    elif theme.monochrome or outlined or QColor(contrast_color) == QColor(point_class.color):
        edge_pen = get_pen(theme.background, radius * 0.17)  # separates overlapping markers
    else:
        edge_pen = get_pen(compute_outline_color(point_class.color, theme.background), EDGE_WIDTH)
        scale = 0.92  # the edge adds to the size
    shape = _get_scaled_marker(marker, radius * scale).translated(center)
    if outlined and hollow:
        painter.strokePath(shape, get_pen(theme.foreground, edge_pen.widthF() + 1.8))
    elif outlined:  # thin on a small marker, whose color must stay visible
        edge_pen = get_pen(theme.foreground, max(0.29 * radius, 0.9))
    painter.setPen(edge_pen)
    painter.setBrush(QColor(theme.background if hollow else point_class.color))
    painter.drawPath(shape)


def draw_ring(painter: QPainter, center: QPointF, radius: float, ring_pen: QPen) -> None:
    painter.setPen(ring_pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(center, radius, radius)


def fill_rounded_rect(painter: QPainter, rect: QRectF, color: QColor, radius: float = 4) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, radius, radius)


def measure_text_width(text: str, size: int = SMALL_TEXT_SIZE, bold: bool = False) -> float:
    return _measure_advance(text.translate(_DIGITS_TO_ZERO), size, bold)


def elide_text(text: str, width: float, size: int = SMALL_TEXT_SIZE, bold: bool = False) -> str:
    if measure_text_width(text, size, bold) <= width + 0.5:
        return text
    # In the middle, since long names often differ only at the end.
    return QFontMetricsF(get_font(size, bold)).elidedText(text, Qt.TextElideMode.ElideMiddle, width)


def draw_text(
    painter: QPainter,
    x: float,
    y: float,
    text: str,
    color: str,
    align: float = ALIGN_LEFT,
    size: int = SMALL_TEXT_SIZE,
    bold: bool = False,
) -> None:
    """Draw one line of `text`, with the vertical center of its digits at `y`."""
    painter.setFont(get_font(size, bold))
    painter.setPen(get_pen(color))
    left = x - align * measure_text_width(text, size, bold) if align else x
    painter.drawText(QPointF(left, y + 0.36 * size), text)


def compute_badge_rect(
    position: QPointF, text: str, bounds: QRectF, align: float = ALIGN_LEFT
) -> QRectF:
    """Return the rectangle of a badge with `text` at `position`, moved to stay in `bounds`."""
    width = min(measure_text_width(text) + 12, bounds.width() - 8)
    height = 20
    left = max(min(position.x() - align * width, bounds.right() - width - 4), bounds.left() + 4)
    top = max(min(position.y() - height / 2, bounds.bottom() - height - 4), bounds.top() + 4)
    return QRectF(left, top, width, height)


def draw_badge(
    painter: QPainter,
    position: QPointF,
    text: str,
    theme: Theme,
    bounds: QRectF,
    align: float = ALIGN_LEFT,
) -> QRectF:
    """Draw `text` on a filled rectangle, legible on any background, and return the rectangle."""
    rect = compute_badge_rect(position, text, bounds, align)
    fill_rounded_rect(painter, rect, apply_opacity(theme.background, 0.9))
    draw_text(
        painter,
        rect.left() + 6,
        rect.center().y(),
        elide_text(text, max(rect.width() - 12, 0)),
        theme.foreground,
    )
    return rect


def _get_channels(color: str) -> list[int]:
    """Return blue, green, red and alpha: a pixel's bytes, least significant first."""
    qt_color = QColor(color)
    return [qt_color.blue(), qt_color.green(), qt_color.red(), 255]


@lru_cache(maxsize=4096)
def _measure_advance(text: str, size: int, bold: bool) -> float:
    return QFontMetricsF(get_font(size, bold)).horizontalAdvance(text)


@lru_cache(maxsize=256)
def _get_scaled_marker(name: str, radius: float) -> QPainterPath:
    return QTransform.fromScale(radius, radius).map(get_marker_path(name))
