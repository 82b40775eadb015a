"""Paints a typeset formula, as vectors."""

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from visualizer.lessons.formula import render_formula_svg
from visualizer.rendering.theme import Theme


def measure_formula(latex: str, width: float) -> QSizeF:
    """Return the default size of the formula `latex`, scaled down to fit `width` if needed."""
    size = QSvgRenderer(render_formula_svg(latex)).viewBoxF().size()
    return size * min(width / max(size.width(), 1), 1)


def paint_formula(painter: QPainter, latex: str, area: QRectF, theme: Theme) -> None:
    rect = QRectF()
    rect.setSize(measure_formula(latex, area.width()))
    rect.moveCenter(area.center())
    QSvgRenderer(render_formula_svg(latex, theme.foreground)).render(painter, rect)
