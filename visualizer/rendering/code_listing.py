"""Paints a lesson step's code listings side by side."""

from collections.abc import Sequence

from PySide6.QtCore import QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetricsF, QPainter

from visualizer.rendering.drawing import preserve_painter_state
from visualizer.rendering.theme import Theme

FONT_SIZE = 12
LINE_HEIGHT = 15
PADDING = 6


def measure_listings_height(listings: Sequence[str], width: float) -> float:
    """Return the height of `listings`, which are scaled down to fit `width` if needed."""
    line_count = max(len(listing.splitlines()) for listing in listings)
    return (line_count * LINE_HEIGHT + 2 * PADDING) * _compute_scale(listings, width)


def paint_listings(painter: QPainter, listings: Sequence[str], area: QRectF, theme: Theme) -> None:
    """Paint `listings` at the top of `area`, highlighting each line that another one lacks."""
    scale = _compute_scale(listings, area.width())
    column_width = area.width() / scale / len(listings)
    height = measure_listings_height(listings, area.width()) / scale
    common_lines = set.intersection(*(set(listing.splitlines()) for listing in listings))
    with preserve_painter_state(painter):
        painter.translate(area.topLeft())
        painter.scale(scale, scale)
        painter.setFont(_create_font())
        for column, listing in enumerate(listings):
            box = QRectF(column * column_width, 0, column_width, height)
            box -= QMarginsF(PADDING / 2, 0, PADDING / 2, 0)
            painter.setPen(QColor(theme.border))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(QColor(theme.foreground))
            for row, line in enumerate(listing.splitlines()):
                top = PADDING + row * LINE_HEIGHT
                if line not in common_lines:
                    line_rect = QRectF(box.left() + 1, top, box.width() - 2, LINE_HEIGHT)
                    painter.fillRect(line_rect, QColor(theme.selection))
                painter.drawText(QPointF(box.left() + PADDING, top + FONT_SIZE), line)


def _create_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # the painter is scaled
    font.setPixelSize(FONT_SIZE)
    return font


def _compute_scale(listings: Sequence[str], width: float) -> float:
    metrics = QFontMetricsF(_create_font())
    line_width = max(
        metrics.horizontalAdvance(line) for listing in listings for line in listing.splitlines()
    )
    return min(max(width, 1) / (len(listings) * (line_width + 3 * PADDING)), 1)
