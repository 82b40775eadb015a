"""A chart axis with a single level of ticks."""

import math
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_text,
    elide_text,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.theme import TEXT_SIZE, Theme, get_pen

TICK_LENGTH = 4
LABEL_GAP = 7
LABEL_SPACING = 14
LABEL_HEIGHT = 22
TITLE_HEIGHT = 23
END_MARGIN = 8  # past the right end, for the last label


class Tick(NamedTuple):
    """A labeled position on an axis."""

    fraction: float  # of the axis length
    label: str


class Axis:
    """The ticks and the title along one side of a chart."""

    def __init__(self, is_bottom: bool, theme: Theme) -> None:
        self.is_bottom = is_bottom
        self.theme = theme
        self.rect = QRectF()  # within the chart
        self.ticks: list[Tick] = []
        self.title = ""
        self.min_tick_spacing = 44.0  # pixels between ticks
        self.integer_ticks = False
        self.log_scale = False

    @property
    def thickness(self) -> float:
        title = TITLE_HEIGHT if self.title else 0
        if self.is_bottom:
            return LABEL_HEIGHT + title
        # Quantized, so that the plot area does not move whenever a label gains a digit.
        return (
            math.ceil((max(self._measure_max_label_width(), 18) + LABEL_GAP + 2) / 14) * 14 + title
        )

    @property
    def bounds(self) -> QRectF:
        """The axis rectangle, extended by the maximum overhang of the end labels."""
        horizontal_margin = 40 if self.is_bottom else 0
        return self.rect.adjusted(
            -horizontal_margin, 0 if self.is_bottom else -10, horizontal_margin, 10
        )

    def compute_ticks(self, low: float, high: float, length: float) -> None:
        """Set `ticks` for the range `low` to `high` on `length` pixels, with no label overlap."""
        self.ticks = self._create_ticks(low, high, length, self.min_tick_spacing)
        if (
            self.is_bottom
            and (gap := self._measure_max_label_width() + LABEL_SPACING) > self.min_tick_spacing
        ):
            self.ticks = self._create_ticks(low, high, length, gap)

    def paint(self, painter: QPainter) -> None:
        theme = self.theme
        width = self.rect.width()
        height = self.rect.height()
        if self.rect.isEmpty():
            return
        with preserve_painter_state(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self.rect.topLeft())
            for tick in self.ticks:
                painter.setPen(get_pen(theme.muted, 1, opacity=0.55))
                if self.is_bottom:
                    self._paint_bottom_tick(painter, tick)
                else:
                    self._paint_left_tick(painter, tick)
            if self.is_bottom:
                painter.translate(width / 2, height - TITLE_HEIGHT / 2 - 2)
            else:
                painter.translate(TITLE_HEIGHT / 2 + 3, height / 2)
                painter.rotate(-90)
            title = elide_text(self.title, width if self.is_bottom else height, TEXT_SIZE)
            draw_text(painter, 0, 0, title, theme.foreground, ALIGN_CENTER, TEXT_SIZE)

    def _paint_bottom_tick(self, painter: QPainter, tick: Tick) -> None:
        x = tick.fraction * self.rect.width()
        painter.drawLine(QLineF(x, 0.5, x, TICK_LENGTH))
        overhang = max(x + measure_text_width(tick.label) / 2 - self.rect.width() - END_MARGIN, 0)
        if overhang < LABEL_SPACING - 4:  # otherwise it would overlap the previous label
            draw_text(
                painter, x - overhang, LABEL_HEIGHT - 8, tick.label, self.theme.muted, ALIGN_CENTER
            )

    def _paint_left_tick(self, painter: QPainter, tick: Tick) -> None:
        right = self.rect.width()
        y = (1 - tick.fraction) * self.rect.height()
        painter.drawLine(QLineF(right - TICK_LENGTH, y, right - 0.5, y))
        draw_text(painter, right - LABEL_GAP, y, tick.label, self.theme.muted, ALIGN_RIGHT)

    def _create_ticks(self, low: float, high: float, length: float, gap: float) -> list[Tick]:
        min_spacing = (high - low) * gap / max(length, 2 * gap)
        if self.integer_ticks or self.log_scale:
            min_spacing = max(min_spacing, 1)
        spacing = round_up_to_mantissa(min_spacing, (1, 2, 5))
        first = math.ceil(low / spacing - 1e-9)
        last = math.floor(high / spacing + 1e-9)
        values = [multiple * spacing for multiple in range(first, last + 1)]
        return [
            Tick((value - low) / (high - low), self._format_label(value, spacing))
            for value in values
        ]

    def _format_label(self, value: float, spacing: float) -> str:
        if self.log_scale:
            return number_formatting.format_tick(10.0**value, 10.0**value)
        return number_formatting.format_tick(value, spacing)

    def _measure_max_label_width(self) -> float:
        return max((measure_text_width(tick.label) for tick in self.ticks), default=0)


def round_up_to_mantissa(value: float, mantissas: tuple[float, ...]) -> float:
    """Return the smallest product of a mantissa and a power of ten that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return power * next(
        mantissa for mantissa in (*mantissas, 10) if mantissa * power >= value * (1 - 1e-9)
    )
