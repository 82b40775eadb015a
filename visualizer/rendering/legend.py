"""A legend, laid out outside the plot area so that it never covers data."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from visualizer.common.i18n import tr
from visualizer.rendering.drawing import (
    draw_marker,
    draw_ring,
    draw_text,
    elide_text,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.plot_layers.point_stacks import PieSlice, PointStack
from visualizer.rendering.plot_layers.points import DOT_OPACITIES, SymbolStyle
from visualizer.rendering.plot_layers.style import DEFAULT_PLOT_STYLE, PlotStyle
from visualizer.rendering.theme import TEXT_SIZE, Theme, apply_opacity, get_pen
from visualizer.scene.dataset import PointClass
from visualizer.scene.scene import Scene

SWATCH_WIDTH = 18
INDENT = SWATCH_WIDTH + 3
GAP = 16
LEADING = 7
MIN_COLUMN_WIDTH = 80


class LegendEntry(NamedTuple):
    """A label and its symbol."""

    label: str
    paint_swatch: Callable[[QPainter, QPointF], None]  # paints centered on the point


class Legend:
    """Legend entries, laid out within a given width."""

    def __init__(
        self,
        entries: Sequence[LegendEntry],
        width: float,
        size: int,
        theme: Theme,
        max_rows: int = 4,
    ) -> None:
        """Lay out `entries` in a flow of up to two rows, or in columns if they need more."""
        self.font_size = size
        self.theme = theme
        self.positioned_entries: list[tuple[QPointF, LegendEntry]] = []
        self.has_full_labels = True  # whether every label is shown in full
        required_widths = [
            INDENT + measure_text_width(entry.label, size) + GAP for entry in entries
        ]
        width += GAP  # the last entry of a row needs no gap after it
        slot_widths = [min(required_width, width) for required_width in required_widths]
        if len(_wrap_into_rows(slot_widths, width)) > min(max_rows, 2):
            min_column_count = min(math.ceil(len(entries) / max_rows), width // MIN_COLUMN_WIDTH)
            slot_widths = [width / max(width // max(required_widths), min_column_count, 1)] * len(
                entries
            )
        rows = _wrap_into_rows(slot_widths, width)
        for row, starts in enumerate(rows):
            for x in starts:
                index = len(self.positioned_entries)
                entry = entries[index]
                if required_widths[index] > slot_widths[index]:
                    label_width = slot_widths[index] - INDENT - GAP / 2
                    entry = entry._replace(label=elide_text(entry.label, label_width, size))
                    self.has_full_labels = False
                self.positioned_entries.append((QPointF(x, (row + 0.5) * (size + LEADING)), entry))
        self.height = len(rows) * (size + LEADING)

    def paint(self, painter: QPainter, corner: QPointF) -> None:
        for offset, (label, paint_swatch) in self.positioned_entries:
            position = corner + offset
            with preserve_painter_state(painter):
                painter.translate(position + QPointF(SWATCH_WIDTH / 2, 0))
                scale = min(self.font_size / TEXT_SIZE, 1)
                painter.scale(scale, scale)
                paint_swatch(painter, QPointF())
            draw_text(
                painter,
                position.x() + INDENT,
                position.y(),
                label,
                self.theme.foreground,
                size=self.font_size,
            )


def _wrap_into_rows(slot_widths: Iterable[float], width: float) -> list[list[float]]:
    """Return the x position of each slot, grouped into rows of at most `width`."""
    rows: list[list[float]] = []
    x = math.inf
    for slot_width in slot_widths:
        if x + slot_width > width + 1e-6:
            rows.append([])
            x = 0
        rows[-1].append(x)
        x += slot_width
    return rows


def create_line_entry(label: str, line_pen: QPen) -> LegendEntry:
    def paint_swatch(painter: QPainter, position: QPointF) -> None:
        painter.setPen(line_pen)
        painter.drawLine(QLineF(position.x() - 7, position.y(), position.x() + 7, position.y()))

    return LegendEntry(label, paint_swatch)


def get_active_classes(scenes: Sequence[Scene], at_any_step: bool = False) -> list[PointClass]:
    """Return the distinct classes that are active in any of `scenes`, now or `at_any_step`."""
    classes: list[PointClass] = []
    for scene in scenes:
        checkpoints = scene.run.history.checkpoints if at_any_step else [scene.run.checkpoint]
        active_mask = np.any([checkpoint.model.active_mask for checkpoint in checkpoints], axis=0)
        classes += compress(scene.dataset.classes, active_mask)
    return list(dict.fromkeys(classes))


def create_point_entries(
    classes: Iterable[PointClass],
    scenes: Sequence[Scene],
    symbols: Collection[SymbolStyle],
    theme: Theme,
    stable_layout: bool,
    style: PlotStyle = DEFAULT_PLOT_STYLE,
) -> list[LegendEntry]:
    """Return entries for `classes` and for the point symbols, drawn as in the plots.

    `stable_layout`, for an animation, keeps the entry for misclassified points at every step.
    """
    runs = [scene.run for scene in scenes]
    if not style.is_visible("points"):
        has_regions = style.is_visible("regions") and not theme.monochrome
        return [_create_region_entry(point_class, theme) for point_class in classes if has_regions]
    uses_dots = all(symbol.uses_dots for symbol in symbols)
    entries = [
        _create_dot_entry(point_class.name, point_class.color)
        if uses_dots
        else _create_marker_entry(point_class, theme)
        for point_class in classes
    ]
    if stack_symbols := [symbol for symbol in symbols if symbol.has_stacks]:
        entries.append(
            _create_stack_entry(any(symbol.shows_counts for symbol in stack_symbols), theme)
        )
    if any(run.points.has_test_points for run in runs):
        # A hollow circle would look like the ring of a misclassified point.
        sample = PointClass(tr("test point"), theme.muted, "square")
        entries.append(
            _create_dot_entry(sample.name, theme.muted, DOT_OPACITIES[1])
            if uses_dots
            else _create_marker_entry(sample, theme, hollow=True)
        )
    has_misclassified = any(symbol.has_misclassified for symbol in symbols) and any(
        run.misclassified.any() for run in runs
    )
    is_reserved = stable_layout and any(
        len(run.misclassified) and (run.is_rewound or not run.is_untrained) for run in runs
    )
    if style.is_visible("rings") and (has_misclassified or is_reserved):
        variants = {
            (symbol.uses_rings, symbol.uses_dots and not symbol.uses_rings) for symbol in symbols
        }
        entries += [
            _create_misclassified_entry(*variant, theme)
            for variant in sorted(variants, reverse=True)
        ]
    return entries


def create_all_point_entries(classes: Iterable[PointClass], theme: Theme) -> list[LegendEntry]:
    """Return entries for `classes` and for each symbol that training or a click can add."""
    return [
        *(_create_marker_entry(point_class, theme) for point_class in classes),
        _create_stack_entry(False, theme),
        _create_misclassified_entry(True, False, theme),
    ]


def _create_region_entry(point_class: PointClass, theme: Theme) -> LegendEntry:
    def paint_swatch(painter: QPainter, position: QPointF) -> None:
        painter.setPen(get_pen(point_class.color))
        painter.setBrush(apply_opacity(point_class.color, theme.region_opacity_range[1]))
        painter.drawRect(QRectF(-7, -6, 14, 12).translated(position))

    return LegendEntry(point_class.name, paint_swatch)


def _create_stack_entry(shows_count: bool, theme: Theme) -> LegendEntry:
    """Return the entry for coincident points. Its count is "n": a number would look like data."""
    if not shows_count:
        sample = PointClass("", theme.disabled, "circle")

        def paint_sizes(painter: QPainter, position: QPointF) -> None:
            draw_marker(painter, position - QPointF(6.5, 0), 3, sample, theme)
            draw_marker(painter, position + QPointF(3.5, 0), 5.5, sample, theme)

        return LegendEntry(tr("coincident points"), paint_sizes)
    grays = (theme.border, theme.border) if theme.monochrome else (theme.muted, theme.disabled)
    classes = [PointClass("", color, "circle") for color in grays]
    stack = PointStack(QPointF(), 8.5, 3, [PieSlice(0, 0, 0, 2 / 3), PieSlice(2, 0, 2 / 3, 1 / 3)])
    return LegendEntry(
        tr("coincident points"), lambda painter, _: stack.paint(painter, classes, theme, "n")
    )


def _create_misclassified_entry(has_ring: bool, is_dot: bool, theme: Theme) -> LegendEntry:
    label = tr("misclassified")
    if has_ring:
        return LegendEntry(
            label,
            lambda painter, position: draw_ring(
                painter, position, 7, get_pen(theme.foreground, 1.3)
            ),
        )
    if is_dot:
        return _create_dot_entry(label, theme.foreground, 0.85)
    return _create_marker_entry(PointClass(label, theme.disabled, "circle"), theme, outlined=True)


def _create_dot_entry(label: str, color: str, opacity: float = 1) -> LegendEntry:
    return LegendEntry(
        label,
        lambda painter, position: draw_ring(
            painter, position, 1.6, get_pen(color, 3.2, opacity=opacity)
        ),
    )


def _create_marker_entry(point_class: PointClass, theme: Theme, **style: bool) -> LegendEntry:
    return LegendEntry(
        point_class.name,
        lambda painter, position: draw_marker(painter, position, 6, point_class, theme, **style),
    )
