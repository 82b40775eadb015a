"""Wraps and paints the sentences above a chart."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from visualizer.common.i18n import tr
from visualizer.common.number_formatting import format_compact
from visualizer.rendering.drawing import draw_text
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import SMALL_TEXT_SIZE

LINE_HEIGHT = 17
MARGIN = 10


def wrap_caption(sentences: Sequence[str], chart_width: float) -> list[str]:
    """Join the nonempty `sentences`, and split them into lines that fit `chart_width`."""
    text = " ".join(filter(None, sentences)).replace("。 ", "。")  # "。" includes its own spacing
    return wrap_text(text, max(chart_width - 2 * MARGIN, 60), SMALL_TEXT_SIZE)


def describe_temperature(temperature: float) -> str:
    """Return a sentence that states `temperature`, or "" if it is 1."""
    if temperature == 1:
        return ""
    sentence = tr("Temperature T = {value}.", value=format_compact(temperature, 2))
    return sentence.replace(" ", "\N{NO-BREAK SPACE}")


def paint_caption(painter: QPainter, origin: QPointF, lines: Sequence[str], color: str) -> None:
    """Paint `lines` downward from `origin`, their top left corner."""
    for row, line in enumerate(lines):
        draw_text(painter, origin.x(), origin.y() + LINE_HEIGHT * (row + 0.5), line.strip(), color)
