"""Paints the queried image, its probabilities, and the arithmetic of one class's logit."""

import math
from itertools import pairwise
from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from visualizer.analysis.image_breakdown import (
    LogitTerms,
    compute_query_breakdown,
    compute_query_image,
    get_query_sample_index,
)
from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.common.i18n import tr
from visualizer.common.number_formatting import (
    format_compact,
    format_fixed,
    format_percent,
    format_signed_sum,
)
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.softmax import softmax
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_marker,
    draw_polylines,
    draw_text,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.panels.images.pixels import (
    compute_diverging_colors,
    compute_image_colors,
    fit_image_rect,
    paint_frame,
    paint_pixels,
)
from visualizer.rendering.theme import SMALL_TEXT_SIZE, TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene

MARGIN = 10
LINE_HEIGHT = 18
MIN_BAR_PITCH = 13
MAX_BAR_PITCH = 28
MAX_NAME_WIDTH = 70
PERCENT_WIDTH = 52
VALUE_WIDTH = 46
OPERATOR_WIDTH = 16
TITLE_OVERHANG = 6  # of the last title, beyond its number
PEN_WIDTH_FRACTION = 0.07  # of the drawing pad's side
HIGHLIGHT_COLOR = "#ffc400"


class Stage(NamedTuple):
    """One column of the arithmetic: an image or a number, after an operator."""

    operator: str
    title: str
    content: IntArray | str
    has_terms: bool = False  # whether its pixels correspond to the terms of the logit


class ImagePredictionChart(Chart):
    """The drawing pad and the probability bars, above image × weights = contribution."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.explained_label: int | None = None  # None explains the predicted class
        self.pointer: QPointF | None = None
        self.breakdown = SoftmaxBreakdown([], np.empty(0))
        self.probabilities: FloatArray = np.empty(0)  # at the temperature
        self.pad_rect = QRectF()
        self.bar_rects: dict[int, QRectF] = {}  # by row of `breakdown`
        self.stages: list[Stage] = []
        self.stage_rects: list[QRectF] = []
        self.terms: LogitTerms | None = None
        self._explained_row = 0
        self._term_shape: tuple[int, ...] = ()

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        self.lay_out_without_axes()
        scene = state.scene
        model = scene.run.model
        self.breakdown = compute_query_breakdown(scene)
        self.probabilities = softmax(self.breakdown.z / scene.display.temperature)
        active_labels = model.active_classes.tolist()
        self._explained_row = (
            active_labels.index(self.explained_label)
            if self.explained_label in active_labels
            else int(self.breakdown.z.argmax())
        )
        image = compute_query_image(scene)
        self.terms = LogitTerms.from_image(model, image, active_labels[self._explained_row])
        self.stages = self._create_stages(scene, image, self.terms)
        self._lay_out()

    @property
    def hovered_cell(self) -> tuple[int, int] | None:
        """The row and the column of the term under `pointer`, if any."""
        if self.pointer is None:
            return None
        for rect in self._get_term_rects():
            if rect.contains(self.pointer):
                row_count, column_count = self._term_shape[:2]
                offset = self.pointer - rect.topLeft()
                row = min(int(offset.y() / rect.height() * row_count), row_count - 1)
                column = min(int(offset.x() / rect.width() * column_count), column_count - 1)
                is_padding = self.terms and row * column_count + column >= len(self.terms.inputs)
                return None if is_padding else (row, column)
        return None

    def format_sum(self) -> str:
        """Return the equation that adds the contributions and the bias up to the logit."""
        assert self.terms
        bias = self.terms.bias
        total = float(self.terms.contributions.sum())
        return tr(
            "Class {name}: z = Σ + bias = {terms} = {logit}",
            name=elide_text(self.breakdown.classes[self._explained_row].name, MAX_NAME_WIDTH),
            terms=format_signed_sum([format_fixed(total), format_fixed(bias)]),
            logit=format_fixed(total + bias),
        )

    def format_hovered_term(self) -> str:
        """Return the product under `pointer`, or "" if there is none."""
        if not (self.terms and self.render_state and (cell := self.hovered_cell)):
            return ""
        inputs = np.atleast_1d(self._reshape_terms(self.terms.inputs)[cell])
        weights = np.atleast_1d(self._reshape_terms(self.terms.weights)[cell])
        digits = 4 if len(inputs) == 1 else 2
        products = " + ".join(
            f"{format_compact(value, digits)} × {format_compact(weight, digits)}"
            for value, weight in zip(inputs, weights, strict=True)
        )
        equation = f"{products} = {format_compact(float(inputs @ weights), digits)}"
        row, column = cell
        if not self.render_state.scene.run.model.is_linear:
            number = row * self._term_shape[1] + column + 1
            return tr("Unit {number}: {equation}", number=number, equation=equation)
        return tr(
            "Pixel ({row}, {column}): {equation}", row=row + 1, column=column + 1, equation=equation
        )

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        theme = self.theme
        self._paint_pad(painter, state.scene)
        self._paint_bars(painter)
        draw_text(
            painter,
            self.transform.width - MARGIN,
            self.pad_rect.top() - LINE_HEIGHT / 2,
            _format_temperature(state.scene),
            theme.muted,
            ALIGN_RIGHT,
        )
        self._paint_stages(painter)
        if cell := self.hovered_cell:
            for rect in self._get_term_rects():
                width = rect.width() / self._term_shape[1]
                height = rect.height() / self._term_shape[0]
                cell_rect = QRectF(cell[1] * width, cell[0] * height, width, height)
                cell_rect.translate(rect.topLeft())
                paint_frame(painter, cell_rect, get_pen(theme.foreground, 3.5))
                paint_frame(painter, cell_rect, get_pen(HIGHLIGHT_COLOR, 2))
        x = self.transform.width / 2
        y = self.stage_rects[0].bottom() + 0.8 * LINE_HEIGHT
        draw_text(painter, x, y, self.format_sum(), theme.foreground, ALIGN_CENTER)
        if self.is_live:
            term = self.format_hovered_term()
            text = term or tr("Point at a pixel to see its term.")
            color = theme.foreground if term else theme.muted
            draw_text(painter, x, y + LINE_HEIGHT, text, color, ALIGN_CENTER, bold=bool(term))

    def _create_stages(self, scene: Scene, image: FloatArray, terms: LogitTerms) -> list[Stage]:
        theme = self.theme
        is_linear = scene.run.model.is_linear
        pixels = compute_image_colors(image, scene.dataset.value_range, image.ndim == 3, theme)
        stages = [Stage("", tr("image"), pixels, has_terms=is_linear)]
        self._term_shape = image.shape
        if not is_linear:
            side = math.ceil(math.sqrt(len(terms.inputs)))
            self._term_shape = (math.ceil(len(terms.inputs) / side), side)
            value_range = (0, float(terms.inputs.max()))
            pixels = compute_image_colors(
                self._reshape_terms(terms.inputs), value_range, False, theme
            )
            stages.append(Stage("→", tr("hidden"), pixels, has_terms=True))
        weights = self._reshape_terms(terms.weights)
        contributions = np.atleast_3d(self._reshape_terms(terms.contributions)).sum(axis=2)
        for operator, title, values in (
            ("×", tr("weights"), weights),
            # The stage of the hidden layer leaves no room for the longer title.
            ("=", tr("contribution") if is_linear else tr("product"), contributions),
        ):
            limit = float(np.abs(values).max())
            pixels = compute_diverging_colors(values, limit, values.ndim == 3, theme)
            stages.append(Stage(operator, title, pixels, has_terms=True))
        row = self._explained_row
        probability_title = _format_temperature(scene) or tr("probability")
        return [
            *stages,
            Stage("→", tr("logit z"), format_fixed(float(self.breakdown.z[row]), 2)),
            Stage("→", probability_title, format_percent(float(self.probabilities[row]))),
        ]

    def _reshape_terms(self, values: FloatArray) -> FloatArray:
        """Return `values` in the shape of the term images, padded with zeros."""
        padding = math.prod(self._term_shape) - len(values)
        return np.pad(values, (0, padding)).reshape(self._term_shape)

    def _get_term_rects(self) -> list[QRectF]:
        """Return the rectangles whose pixels correspond to the terms. A sample's pad is one."""
        rects = [
            fit_image_rect(rect, self._term_shape)
            for stage, rect in zip(self.stages, self.stage_rects, strict=True)
            if stage.has_terms
        ]
        state = self.render_state
        if state and self.stages[0].has_terms and get_query_sample_index(state.scene) is not None:
            rects.append(fit_image_rect(self.pad_rect, self._term_shape))
        return rects

    def _lay_out(self) -> None:
        area = self.transform.rect.adjusted(MARGIN, 4, -MARGIN, -4)
        stage_count = len(self.stages)
        row_width = area.width() - TITLE_OVERHANG
        free_width = row_width - (stage_count - 1) * OPERATOR_WIDTH - 2 * VALUE_WIDTH
        text_height = (4.3 if self.is_live else 3.3) * LINE_HEIGHT + 6  # captions and equations
        free_height = area.height() - text_height
        # The small images shrink first, so that the bars of ten digits fit.
        max_side = min(0.28 * free_height, free_height - 10 * MIN_BAR_PITCH - 1)
        side = max(min(free_width / (stage_count - 2), max_side), 24)
        upper_height = max(free_height - side, 20)
        pad_side = min(upper_height, 0.48 * area.width())
        upper_height = min(upper_height, max(pad_side, MAX_BAR_PITCH * len(self.breakdown.z)))
        spare_height = free_height - upper_height - side
        top = area.top() + max(spare_height / 2, 0) + LINE_HEIGHT
        self.pad_rect = QRectF(area.left(), top, pad_side, pad_side)

        # If the bars do not fit, keep those of the most probable classes, in class order.
        bar_count = max(int(upper_height / MIN_BAR_PITCH), 1)
        rows = np.sort(np.argsort(-self.breakdown.z, kind="stable")[:bar_count]).tolist()
        pitch = min(upper_height / len(rows), MAX_BAR_PITCH)
        left = self.pad_rect.right() + MARGIN
        self.bar_rects = {
            row: QRectF(left, top + position * pitch, area.right() - left, pitch)
            for position, row in enumerate(rows)
        }

        widths = [VALUE_WIDTH if isinstance(stage.content, str) else side for stage in self.stages]
        gap = min((row_width - sum(widths)) / (stage_count - 1), 3 * OPERATOR_WIDTH)
        left = area.left() + (row_width - sum(widths) - gap * (stage_count - 1)) / 2
        self.stage_rects = []
        for width in widths:
            self.stage_rects.append(QRectF(left, top + upper_height + LINE_HEIGHT + 6, width, side))
            left += width + gap

    def _paint_pad(self, painter: QPainter, scene: Scene) -> None:
        theme = self.theme
        rect = self.pad_rect
        query = scene.display.image_query
        pixels = self.stages[0].content
        assert not isinstance(pixels, str)
        index = get_query_sample_index(scene)
        if index is None:
            caption = tr("Drawing")
            painter.fillRect(rect, QColor(theme.control))
            width = PEN_WIDTH_FRACTION * rect.width()
            pen = QPen(QColor(theme.foreground), width)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            lines = [
                # The extra vertex gives a single click a length, so that it is painted as a dot.
                np.array([*stroke, np.add(stroke[-1], 1e-4)]) * rect.width()
                + (rect.left(), rect.top())
                for stroke in query.strokes or ()
            ]
            draw_polylines(painter, lines, pen, use_segments=False)
            if not lines and self.is_live:
                center = rect.center()
                draw_text(
                    painter, center.x(), center.y(), tr("Draw here"), theme.muted, ALIGN_CENTER
                )
        else:
            caption = tr(
                "Sample {number:,}, true class {name}",
                number=index + 1,
                name=elide_text(scene.dataset.class_names[scene.dataset.labels[index]], 90),
            )
            paint_pixels(painter, fit_image_rect(rect, pixels.shape), pixels, theme.border)
        paint_frame(painter, rect, get_pen(theme.disabled))
        if any(query.shift):
            right, down = map(format_compact, query.shift)
            caption = tr(
                "{caption}, shifted by ({right}, {down})", caption=caption, right=right, down=down
            )
        draw_text(painter, rect.left(), rect.top() - LINE_HEIGHT / 2, caption, theme.muted)

    def _paint_bars(self, painter: QPainter) -> None:
        theme = self.theme
        classes = self.breakdown.classes
        name_width = min(
            max(measure_text_width(point_class.name, bold=True) for point_class in classes),
            MAX_NAME_WIDTH,
        )
        for row, rect in self.bar_rects.items():
            point_class = classes[row]
            probability = float(self.probabilities[row])
            is_explained = row == self._explained_row
            y = rect.center().y()
            if is_explained:
                fill_rounded_rect(painter, rect, QColor(theme.selection))
            draw_marker(painter, QPointF(rect.left() + 9, y), 4, point_class, theme)
            name = elide_text(point_class.name, name_width, bold=is_explained)
            draw_text(painter, rect.left() + 19, y, name, theme.foreground, bold=is_explained)
            margin = rect.height() * 0.22
            bar = rect.adjusted(name_width + 25, margin, -PERCENT_WIDTH, -margin)
            painter.fillRect(bar, QColor(theme.hover))
            bar.setWidth(bar.width() * np.nan_to_num(probability))
            painter.fillRect(bar, QColor(point_class.color))
            text = format_percent(probability)
            x = rect.right() - 3
            draw_text(painter, x, y, text, theme.foreground, ALIGN_RIGHT, bold=is_explained)

    def _paint_stages(self, painter: QPainter) -> None:
        theme = self.theme
        for stage, rect in zip(self.stages, self.stage_rects, strict=True):
            x = rect.center().x()
            title_y = rect.top() - LINE_HEIGHT / 2
            draw_text(painter, x, title_y, stage.title, theme.muted, ALIGN_CENTER, 11)
            content = stage.content
            if isinstance(content, str):
                y = rect.center().y()
                draw_text(painter, x, y, content, theme.foreground, ALIGN_CENTER, TEXT_SIZE, True)
            else:
                paint_pixels(painter, fit_image_rect(rect, content.shape), content, theme.border)
        for stage, (previous, rect) in zip(
            self.stages[1:], pairwise(self.stage_rects), strict=True
        ):
            x = (previous.right() + rect.left()) / 2
            y = rect.center().y()
            draw_text(painter, x, y, stage.operator, theme.muted, ALIGN_CENTER, SMALL_TEXT_SIZE)


def _format_temperature(scene: Scene) -> str:
    """Return the label for the temperature of `scene`, or "" if it is 1."""
    temperature = scene.display.temperature
    return "" if temperature == 1 else f"T = {format_compact(temperature, 2)}"
