"""Paints the reliability diagram: the accuracy in each bin of confidence."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.analysis.calibration import (
    BIN_COUNT,
    MAX_BATCH_SIZE,
    Calibration,
    compute_calibration,
    get_evaluation_indices,
)
from visualizer.analysis.point_sampling import get_frame_point_limit, sample_indices
from visualizer.common.caching import LastResultCache
from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.common.number_formatting import format_percent
from visualizer.model.array_types import IntArray
from visualizer.model.classifier import Model
from visualizer.model.training.problem import LabeledPoints
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_LEFT,
    draw_text,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.legend import Legend, LegendEntry
from visualizer.rendering.panels.metrics import has_results
from visualizer.rendering.panels.probability.caption import (
    LINE_HEIGHT,
    MARGIN,
    describe_temperature,
    paint_caption,
    wrap_caption,
)
from visualizer.rendering.theme import SMALL_TEXT_SIZE, TEXT_SIZE, Theme, apply_opacity, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import ViewRange

UNIT_SQUARE = ViewRange(0, 1, 0, 1)
HEADLINE_HEIGHT = 22
MIN_CAPTION_LINES = 2  # so that the plot does not move when the caption grows
BAR_OPACITY = 0.38
GAP_OPACITY = 0.16


class CalibrationInput(NamedTuple):
    """The values that determine a reliability diagram."""

    model: Model
    points: LabeledPoints
    temperature: float

    def compute_for_all_points(self, progress: ProgressCallback = ignore_progress) -> Calibration:
        """Compute the calibration without sampling. `progress` can cancel it."""
        indices = get_evaluation_indices(self.points)
        return compute_calibration(self.model, self.points, indices, self.temperature, progress)


class CalibrationChart(Chart):
    """A bar of accuracy for each bin, and its gap to the bin's mean confidence.

    On screen, a large dataset is sampled until `background_result` holds the complete result.
    """

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.input: CalibrationInput | None = None  # None if the model predicts nothing yet
        self.calibration: Calibration | None = None
        self.background_result: tuple[CalibrationInput, Calibration] | None = None
        self.is_sampled = False
        self.headline = ""
        self.caption_lines: list[str] = []
        self.legend = Legend([], 1, SMALL_TEXT_SIZE, theme)
        self.legend_top = 0
        self._sample_indices = LastResultCache(_sample_evaluation_indices)
        self._sample_calibration = LastResultCache(self._compute_for_sample)

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        run = state.scene.run
        if not has_results(run):
            self.input = None
            self.calibration = None
            self.is_sampled = False
            self.lay_out_without_axes()
            return
        self.input = CalibrationInput(run.model, run.points, state.scene.display.temperature)
        if not self.is_live:
            calibration = self.input.compute_for_all_points()
        elif self.background_result and self.background_result[0] == self.input:
            calibration = self.background_result[1]
        else:
            calibration = self._sample_calibration(self.input)
        self.calibration = calibration
        test_count = len(run.points.labels) - run.points.training_count
        self.is_sampled = calibration.point_count < (test_count or run.points.training_count)
        self.headline = tr(
            "Expected calibration error: {value}", value=format_percent(calibration.expected_error)
        )
        self.caption_lines = wrap_caption(
            self._describe_result(self.input, calibration), self.size.width()
        )
        line_count = max(len(self.caption_lines), MIN_CAPTION_LINES)
        # Above the plot, since the bars of an underconfident model reach its top left corner.
        self.legend_top = HEADLINE_HEIGHT + LINE_HEIGHT * line_count
        self.legend = Legend(
            self._create_legend_entries(),
            max(self.size.width() - 2 * MARGIN, 1),
            SMALL_TEXT_SIZE,
            self.theme,
        )
        top = 2 * MARGIN + self.legend_top + self.legend.height
        self.lay_out_axes(
            UNIT_SQUARE, (tr("Confidence (largest probability)"), tr("Accuracy")), top
        )

    def get_bar_rect(self, bin_index: int, low: float, high: float) -> QRectF:
        """Return the pixels of the bin `bin_index` between the accuracies `low` and `high`."""
        return QRectF(
            self.transform.map_to_pixel((bin_index / BIN_COUNT, high)) + QPointF(1.5, 0),
            self.transform.map_to_pixel(((bin_index + 1) / BIN_COUNT, low)) - QPointF(1.5, 0),
        ).normalized()

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        calibration = self.calibration
        if calibration is None:
            self.paint_message(
                painter, tr("Train the model to compare its confidence with its accuracy.")
            )
            return
        theme = self.theme
        rect = self.transform.rect
        self.paint_grid(painter, vertical_lines=False)
        painter.setPen(get_pen(theme.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect.adjusted(0.5, 0.5, -0.5, -0.5))
        bin_indices = np.flatnonzero(calibration.counts).tolist()
        for index in bin_indices:
            accuracy = calibration.correct_counts[index] / calibration.counts[index]
            confidence = calibration.confidence_sums[index] / calibration.counts[index]
            self._paint_gap(painter, self.get_bar_rect(index, accuracy, confidence))
            self._paint_accuracy_bar(painter, self.get_bar_rect(index, 0, accuracy))
        self._paint_diagonal(painter, QLineF(rect.bottomLeft(), rect.topRight()))
        self._paint_counts(
            painter, {index: f"{calibration.counts[index]:,}" for index in bin_indices}
        )
        painter.translate(QPointF(MARGIN, MARGIN) - self.plot_rect.topLeft())
        draw_text(painter, 0, 8, self.headline, theme.foreground, size=TEXT_SIZE, bold=True)
        paint_caption(painter, QPointF(0, HEADLINE_HEIGHT), self.caption_lines, theme.muted)
        self.legend.paint(painter, QPointF(0, self.legend_top))

    def _compute_for_sample(self, source: CalibrationInput) -> Calibration:
        limit = get_frame_point_limit(source.model, MAX_BATCH_SIZE)
        indices = self._sample_indices(source.points, limit)
        return compute_calibration(source.model, source.points, indices, source.temperature)

    def _describe_result(self, source: CalibrationInput, calibration: Calibration) -> list[str]:
        count = calibration.point_count
        if source.points.has_test_points:
            subset = tr("{count:,} test points", count=count)
        else:
            subset = tr("{count:,} training points", count=count)
        return [
            tr(
                "Mean confidence {confidence} and accuracy {accuracy} on {subset}.",
                confidence=format_percent(calibration.mean_confidence),
                accuracy=format_percent(calibration.accuracy),
                subset=tr("a sample of {subset}", subset=subset) if self.is_sampled else subset,
            ),
            describe_temperature(source.temperature),
        ]

    def _paint_accuracy_bar(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect, apply_opacity(self.theme.accent, BAR_OPACITY))
        painter.setPen(get_pen(self.theme.accent, 2))
        painter.drawLine(QLineF(rect.topLeft() + QPointF(1, 0), rect.topRight() - QPointF(1, 0)))

    def _paint_gap(self, painter: QPainter, rect: QRectF) -> None:
        color = self.theme.muted if self.theme.monochrome else self.theme.warning
        painter.setPen(get_pen(color, 1, opacity=0.75))
        painter.setBrush(apply_opacity(color, GAP_OPACITY))
        painter.drawRect(rect.adjusted(0.5, 0, -0.5, 0))

    def _paint_diagonal(self, painter: QPainter, line: QLineF) -> None:
        painter.setPen(get_pen(self.theme.foreground, 1.3, dashed=True))
        painter.drawLine(line)

    def _paint_counts(self, painter: QPainter, texts: dict[int, str]) -> None:
        """Paint `texts`, keyed by bin index, at the bars' bases. Rotate them if one is too wide."""
        bin_width = self.transform.width / BIN_COUNT
        is_rotated = max(map(measure_text_width, texts.values())) > bin_width - 3
        for index, text in texts.items():
            with preserve_painter_state(painter):
                painter.translate((index + 0.5) * bin_width, self.transform.height - 11)
                if is_rotated:
                    painter.rotate(-90)
                    draw_text(painter, -6, 0, text, self.theme.foreground, ALIGN_LEFT)
                else:
                    draw_text(painter, 0, 0, text, self.theme.foreground, ALIGN_CENTER)

    def _create_legend_entries(self) -> list[LegendEntry]:
        """Return the legend's entries. `Legend` centers each swatch on the origin."""
        swatch = QRectF(-8, -5, 16, 10)
        diagonal = QLineF(swatch.bottomLeft(), swatch.topRight())
        color = self.theme.foreground
        return [
            LegendEntry(
                tr("Accuracy"), lambda painter, _: self._paint_accuracy_bar(painter, swatch)
            ),
            LegendEntry(
                tr("Gap to confidence"), lambda painter, _: self._paint_gap(painter, swatch)
            ),
            LegendEntry(
                tr("Perfect calibration"),
                lambda painter, _: self._paint_diagonal(painter, diagonal),
            ),
            LegendEntry(
                tr("Points in the bin"),
                lambda painter, _: draw_text(painter, 0, 0, "12", color, ALIGN_CENTER),
            ),
        ]


def _sample_evaluation_indices(points: LabeledPoints, max_count: int) -> IntArray:
    indices = get_evaluation_indices(points)
    return indices[sample_indices(len(indices), max_count)]
