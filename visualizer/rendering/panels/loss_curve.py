"""Paints the loss curve, with the chance level, edit markers and reference curves."""

import math
from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.training.history import (
    LOSS_COLUMN,
    STEP_COLUMN,
    TEST_LOSS_COLUMN,
    compute_extrema_mask,
)
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.axis import END_MARGIN, round_up_to_mantissa
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_RIGHT,
    draw_polylines,
    draw_text,
    preserve_painter_state,
)
from visualizer.rendering.legend import LEADING, Legend, create_line_entry
from visualizer.rendering.theme import SMALL_TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.reference_curves import ReferenceCurve, create_curve_labels
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange

# Axis limits are rounded up to these mantissas, so that tick labels change infrequently.
AXIS_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
MIN_LOG_SCALE_LOSS = 1e-12
ZOOM_MARGIN = 0.08  # above and below the visible losses, as a fraction of their range
MIN_RELATIVE_LOSS_SPAN = 1e-6
MAX_REFERENCE_LOSS_RATIO = 30  # of its peak to its first loss, or to the other curves
LEGEND_LEFT = 8
MAX_LEGEND_HEIGHT_FRACTION = 0.3
TEST_COLOR = "#d9730d"
REFERENCE_COLORS = ("#8a93a6", "#2a9d8f", "#c2579a", "#a68a2d", "#4aa3df")
# These replace the colors in monochrome output.
REFERENCE_DASH_PATTERNS = ((1, 0), (1, 2), (6, 2, 1, 2), (10, 3), (1, 1, 1, 5))


class LossChart(Chart):
    """A chart of the loss against the training step."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.left_axis.min_tick_spacing = 30
        self.bottom_axis.min_tick_spacing = 56
        self.bottom_axis.integer_ticks = True
        self._legend = Legend([], 0, SMALL_TEXT_SIZE, theme)
        self.step_range: tuple[float, float] | None = None  # None shows the whole run

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.current_scene
        self.left_axis.log_scale = scene.display.log_loss
        entries = [
            create_line_entry(label, line_pen) for label, line_pen in self._get_legend_items(scene)
        ]
        legend_width = self.size.width() - LEGEND_LEFT - END_MARGIN
        max_rows = self.size.height() * MAX_LEGEND_HEIGHT_FRACTION // (SMALL_TEXT_SIZE + LEADING)
        self._legend = Legend(
            entries, legend_width, SMALL_TEXT_SIZE, self.theme, max(int(max_rows), 2)
        )
        view = _compute_view_range(scene)
        if not scene.run.last_step and not scene.reference_curves:
            self.step_range = None  # the zoomed curve is gone
        self.step_range = self.step_range and _clamp_step_range(self.step_range, view.x_max)
        if self.step_range:
            view = self._fit_to_steps(scene, *self.step_range) or view._replace(
                x_min=self.step_range[0], x_max=self.step_range[1]
            )
        self.lay_out_axes(view, (tr("Training step"), tr("Loss")), self._legend.height + 10)

    def map_curve_to_pixels(self, steps: FloatArray, losses: FloatArray) -> FloatArray:
        """Return the pixels (n × 2) of the curve through `steps` and `losses`, both of length n."""
        if self.left_axis.log_scale:
            losses = np.log10(np.maximum(losses, MIN_LOG_SCALE_LOSS))
        return self.transform.to_pixels(np.stack([steps, losses])).clip(-1e5, 1e5).T

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        scene = state.current_scene
        theme = self.theme
        rect = self.transform.rect
        run = scene.run
        self._legend.paint(painter, QPointF(LEGEND_LEFT, 2) - self.plot_rect.topLeft())
        self.paint_grid(painter, vertical_lines=False)
        painter.setPen(get_pen(theme.muted, opacity=0.55))
        painter.drawLine(QLineF(rect.bottomLeft(), rect.bottomRight()))
        with preserve_painter_state(painter):
            painter.setClipRect(rect.adjusted(-5, -5, 5, 5), Qt.ClipOperation.IntersectClip)
            for reference in scene.reference_curves:
                self._paint_curve(
                    painter, reference.steps, reference.losses, self._get_reference_pen(reference)
                )
            if run.can_train:
                self._paint_chance_level(painter, run)
            if run.last_step or (len(scene.dataset) and not run.needs_initialization):
                self._paint_run(painter, scene)

    def _fit_to_steps(self, scene: Scene, first: float, last: float) -> ViewRange | None:
        """Return the range of the curves from step `first` to `last`, or None if there are none."""
        visible_losses = []
        for steps, losses in _get_curves(scene):
            visible_losses.append(losses[(steps >= first) & (steps <= last)])
            visible_losses.append(np.interp([first, last], steps, losses, np.nan, np.nan))
        values = np.concatenate(visible_losses)
        values = values[np.isfinite(values)]
        if len(values) == 0:
            return None
        if self.left_axis.log_scale:  # whole decades, because only they have ticks
            exponents = np.log10(np.maximum(values, MIN_LOG_SCALE_LOSS))
            return ViewRange(
                first, last, math.floor(exponents.min()), math.floor(exponents.max()) + 1
            )
        low = float(values.min())
        high = float(values.max())
        margin = ZOOM_MARGIN * max(high - low, MIN_RELATIVE_LOSS_SPAN * high, MIN_LOG_SCALE_LOSS)
        return ViewRange(first, last, max(low - margin, 0), high + margin)

    def _get_legend_items(self, scene: Scene) -> list[tuple[str, QPen]]:
        """Return the label and the pen of each curve, or nothing if there is only one curve."""
        run_label, *labels = create_curve_labels(scene.run, scene.reference_curves)
        other_items = list(
            zip(labels, map(self._get_reference_pen, scene.reference_curves), strict=True)
        )
        if scene.run.points.has_test_points:
            other_items.insert(0, (tr("test"), self._get_test_pen()))
        run_label = run_label if scene.reference_curves else tr("training")
        return [(run_label, get_pen(self.theme.accent, 2)), *other_items] if other_items else []

    def _get_test_pen(self) -> QPen:
        return (
            get_pen(self.theme.foreground, 2, dashed=True)
            if self.theme.monochrome
            else get_pen(TEST_COLOR, 2)
        )

    def _get_reference_pen(self, curve: ReferenceCurve) -> QPen:
        if not self.theme.monochrome:
            return get_reference_curve_pen(curve)
        pen = QPen(get_pen(self.theme.muted, 1.1, dashed=True))
        pen.setDashPattern(REFERENCE_DASH_PATTERNS[curve.color_index])
        return pen

    def _paint_run(self, painter: QPainter, scene: Scene) -> None:
        run = scene.run
        theme = self.theme
        height = self.transform.height
        curve = run.history.curve
        past_row_count = int(np.searchsorted(curve[:, STEP_COLUMN], run.step, side="right"))
        edit_steps = [step for step in run.history.edit_steps if self.is_live or step <= run.step]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.muted))
        edit_offsets = np.array(edit_steps) - self.transform.view.x_min
        for x in set(np.rint(edit_offsets / self.transform.pixel_size[0]).tolist()):
            triangle = [QPointF(x, height - 6), QPointF(x - 3.5, height), QPointF(x + 3.5, height)]
            painter.drawPolygon(QPolygonF(triangle))
        for column, pen in (
            (TEST_LOSS_COLUMN, self._get_test_pen()),
            (LOSS_COLUMN, get_pen(theme.accent, 2)),
        ):
            past = curve[:past_row_count]
            future = curve[max(past_row_count - 1, 0) :]
            if self.is_live and run.is_rewound:
                self._paint_curve(
                    painter, future[:, STEP_COLUMN], future[:, column], get_pen(theme.border, 2)
                )
            self._paint_curve(painter, past[:, STEP_COLUMN], past[:, column], pen)
        if past_row_count:
            ((x, y),) = self.map_curve_to_pixels(
                np.array([run.step], float), curve[past_row_count - 1 : past_row_count, LOSS_COLUMN]
            )
            painter.setPen(get_pen(theme.background, 1.5))
            painter.setBrush(QColor(theme.accent))
            painter.drawEllipse(QPointF(x, y), 4.2, 4.2)

    def _paint_curve(
        self, painter: QPainter, steps: FloatArray, losses: FloatArray, pen: QPen
    ) -> None:
        is_valid = ~np.isnan(losses)
        steps = steps[is_valid]
        losses = losses[is_valid]
        if self.step_range:  # keep one row on each side, so that the curve reaches the edges
            start, end = np.searchsorted(steps, self.step_range)
            visible_rows = slice(max(start - 1, 0), end + 1)
            steps = steps[visible_rows]
            losses = losses[visible_rows]
        if len(steps) < 2:
            return
        # Downsample to the minimum and the maximum of each bin of pixels.
        bin_count = int(
            (steps[-1] - steps[0]) / self.transform.pixel_size[0] / (3 if self.is_live else 0.5)
        )
        if len(steps) > 2 * bin_count:
            extrema_mask = compute_extrema_mask(steps, losses, bin_count + 1)
            steps = steps[extrema_mask]
            losses = losses[extrema_mask]
        draw_polylines(painter, [self.map_curve_to_pixels(steps, losses)], pen, self.is_live)

    def _paint_chance_level(self, painter: QPainter, run: TrainingRun) -> None:
        loss = run.chance_loss
        y = self.map_curve_to_pixels(np.zeros(1), np.array([loss]))[0, 1]
        if not 0 <= y <= self.transform.height:
            return
        width = self.transform.width
        painter.setPen(get_pen(self.theme.muted, 1, dashed=True, opacity=0.8))
        painter.drawLine(QLineF(0, y, width, y))
        label = tr("Chance level (ln {count})", count=len(run.model.active_classes))
        # Put the label on the opposite side of the line from the curve, if it fits.
        curve = run.history.curve
        is_high = (curve[curve[:, STEP_COLUMN] <= run.step][-1:, LOSS_COLUMN] > 1.02 * loss).any()
        is_below = y < 14 or (is_high and y < self.transform.height - 20)
        draw_text(
            painter, width - 2, y + (10 if is_below else -10), label, self.theme.muted, ALIGN_RIGHT
        )


def get_reference_curve_pen(curve: ReferenceCurve) -> QPen:
    return get_pen(REFERENCE_COLORS[curve.color_index], 1.4)


def _get_curves(scene: Scene) -> list[tuple[FloatArray, FloatArray]]:
    """Return the steps and the losses of the training, test and reference curves of `scene`."""
    curve = scene.run.history.curve
    return [
        *((curve[:, STEP_COLUMN], curve[:, column]) for column in (LOSS_COLUMN, TEST_LOSS_COLUMN)),
        *((reference.steps, reference.losses) for reference in scene.reference_curves),
    ]


def _clamp_step_range(
    step_range: tuple[float, float], max_step: float
) -> tuple[float, float] | None:
    """Move `step_range` inside 0 to `max_step`. Return None if it covers that whole range."""
    span = step_range[1] - step_range[0]
    first = min(max(step_range[0], 0), max_step - span)
    return (first, first + span) if span < max_step * (1 - 1e-9) else None


def _compute_linear_limit(scene: Scene, min_limit: float) -> float:
    """Return the highest loss on a linear axis, which is at least `min_limit`.

    A reference curve that diverged is clipped, because it would flatten all the other curves.
    """
    run_losses = scene.run.history.curve[:, [LOSS_COLUMN, TEST_LOSS_COLUMN]]
    limit = float(np.nanmax(run_losses, initial=min_limit))
    for reference in scene.reference_curves:
        peak = float(np.nanmax(reference.losses, initial=0))
        if peak <= MAX_REFERENCE_LOSS_RATIO * max(limit, reference.losses[0]):
            limit = max(limit, peak)
    return limit


def _compute_view_range(scene: Scene) -> ViewRange:
    run = scene.run
    losses = np.concatenate([curve_losses for _, curve_losses in _get_curves(scene)])
    last_step = max([run.last_step, *(reference.steps[-1] for reference in scene.reference_curves)])
    min_steps = 50 / scene.settings.optimizer_type.relative_step_size if scene.is_playing else 10
    steps = round_up_to_mantissa(
        max(last_step, 1 if run.stop_reason else min_steps, 10), AXIS_MANTISSAS
    )
    min_limit = max(run.chance_loss * 1.15, 0.5)
    if not scene.display.log_loss:
        max_loss = _compute_linear_limit(scene, min_limit)
        return ViewRange(0, steps, 0, round_up_to_mantissa(max_loss, AXIS_MANTISSAS))
    max_loss = max(float(np.nanmax(losses)), min_limit)
    min_loss = max(float(losses[losses > 0].min(initial=0.1)), MIN_LOG_SCALE_LOSS)
    return ViewRange(
        0,
        steps,
        math.floor(math.log10(min_loss)),
        math.log10(round_up_to_mantissa(max_loss, (1, 2, 5))),
    )
