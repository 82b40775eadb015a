"""Charts of the answer key with one submission overlaid. They never modify the scene."""

from dataclasses import replace
from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.grading.results import Grade
from visualizer.model.classifier import Model
from visualizer.rendering.drawing import (
    draw_badge,
    draw_polylines,
    draw_ring,
    preserve_painter_state,
)
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.panels.loss_curve import (
    REFERENCE_COLORS,
    LossChart,
    get_reference_curve_pen,
)
from visualizer.rendering.plot_layers.regions import compute_partition
from visualizer.rendering.theme import get_pen
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import Scene
from visualizer.ui.widgets.chart_canvas import ChartCanvas
from visualizer.ui.widgets.controls import create_column_layout
from visualizer.ui.widgets.ui_style import UiStyle

SUBMISSION_COLOR_INDEX = 2  # into the reference curve palette
MAX_MARKED_LOSSES = 30
MAX_DRAWN_LOSS = 1e12


class SubmissionRegionsChart(DecisionRegionsChart):
    """The key's decision regions, with the boundaries of `submitted_model` dashed."""

    submitted_model: Model | None = None

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        super().paint_plot_area(painter, state)
        if self.submitted_model is None:
            return
        rect = self.transform.rect
        partition = compute_partition(self.submitted_model, self.transform)
        lines = [boundary.line for boundary in partition.boundaries] if partition else []
        with preserve_painter_state(painter):
            painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            pen = get_pen(REFERENCE_COLORS[SUBMISSION_COLOR_INDEX], 2.6, dashed=True)
            draw_polylines(painter, lines, pen, use_segments=False)
            caption_position = QPointF(8, rect.height() - 16)
            draw_badge(painter, caption_position, tr("Dashed: submitted"), self.theme, rect)


class SubmissionLossChart(LossChart):
    """The key's loss curve, with a marker at each loss of a sparse reference curve."""

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        super().paint_plot_area(painter, state)
        for curve in state.scene.reference_curves:
            if len(curve.steps) <= MAX_MARKED_LOSSES:
                for x, y in self.map_curve_to_pixels(curve.steps, curve.losses):
                    draw_ring(painter, QPointF(x, y), 3.5, get_reference_curve_pen(curve))


class _LossCanvas(ChartCanvas[SubmissionLossChart]):
    @override
    def get_chart_bounds(self) -> QRectF:
        return QRectF(QPointF(), self.chart.size)  # the legend lies outside the plot area


class SubmissionPreview(QWidget):
    """The decision regions and the loss curve of the key."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        theme = ui_style.theme
        self.regions_view = ChartCanvas(ui_style, SubmissionRegionsChart(theme, is_live=True))
        self.regions_view.setAccessibleName(tr("Expected and submitted boundaries"))
        self.loss_view = _LossCanvas(ui_style, SubmissionLossChart(theme, is_live=True))
        self.loss_view.setAccessibleName(tr("Expected and submitted losses"))
        layout = create_column_layout(ui_style, self.regions_view, self.loss_view)
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)

    def show_grade(self, key_scene: Scene, grade: Grade | None) -> None:
        """Display `key_scene`, with the losses and the weights of `grade` overlaid."""
        curves: tuple[ReferenceCurve, ...] = ()
        if grade and grade.curve is not None and len(grade.curve):
            steps, losses = grade.curve.T
            losses = losses.clip(-MAX_DRAWN_LOSS, MAX_DRAWN_LOSS)
            curve = ReferenceCurve.from_losses(steps, losses, tr("submitted"))
            curves = (replace(curve, color_index=SUBMISSION_COLOR_INDEX),)
        model = key_scene.run.model
        self.regions_view.chart.submitted_model = (
            model.with_manual_weights(grade.weights, model.active_mask)
            if grade and grade.weights is not None
            else None
        )
        state = RenderState(replace(key_scene, reference_curves=curves, is_playing=False))
        has_regions = key_scene.dataset.kind is DatasetKind.POINTS
        self.regions_view.setVisible(has_regions)
        for view in (self.regions_view, self.loss_view) if has_regions else (self.loss_view,):
            view.update_view(state)
            view.chart_layer.update()
