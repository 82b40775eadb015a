"""Paints a dataset's images with their predictions, highest loss first."""

import math
from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.analysis.image_breakdown import get_query_sample_index, rank_by_loss
from visualizer.analysis.softmax_breakdown import LossBreakdown
from visualizer.common.i18n import tr
from visualizer.common.number_formatting import format_fixed
from visualizer.model.array_types import IntArray
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    draw_text,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.panels.images.pixels import (
    compute_image_colors,
    fit_image_rect,
    paint_pixels,
)
from visualizer.rendering.panels.probability.caption import (
    LINE_HEIGHT,
    MARGIN,
    paint_caption,
    wrap_caption,
)
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.cost_estimation import is_expensive_to_evaluate
from visualizer.scene.interaction_state import RenderState

IMAGE_SIDE = 48
CELL_HEIGHT = IMAGE_SIDE + 2 * LINE_HEIGHT + 12
CELL_WIDTH_RANGE = (68, 150)


class SampleCell(NamedTuple):
    """One visible image and its prediction."""

    sample_index: int
    rect: QRectF
    predicted_label: int | None  # None while every logit is zero
    loss: float


class SamplesChart(Chart):
    """A scrollable grid of images, or of those in the selected cell of the confusion matrix."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.first_row = 0
        self.column_count = 1
        self.visible_row_count = 1
        self.ranking: IntArray = np.empty(0, int)  # sample indices
        self.cells: list[SampleCell] = []
        self.caption_lines: list[str] = []
        self._ranking_key: tuple[object, object] = (None, None)

    @property
    def max_first_row(self) -> int:
        return max(math.ceil(len(self.ranking) / self.column_count) - self.visible_row_count, 0)

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        self.lay_out_without_axes()
        self._update_ranking(state)
        run = state.scene.run
        width = max(self.transform.width - 2 * MARGIN, 60)
        self.caption_lines = wrap_caption(_get_caption_sentences(state), self.transform.width)
        top = MARGIN + LINE_HEIGHT * len(self.caption_lines)
        label_width = 2 * max(map(measure_text_width, state.scene.dataset.class_names)) + 30
        self.column_count = max(int(width / np.clip(label_width, *CELL_WIDTH_RANGE)), 1)
        self.visible_row_count = max(int((self.transform.height - top) / CELL_HEIGHT), 1)
        self.first_row = min(self.first_row, self.max_first_row)
        start = self.first_row * self.column_count
        indices = self.ranking[start : start + self.visible_row_count * self.column_count]
        self.cells = []
        if not len(indices):
            return
        breakdown = LossBreakdown.from_points(run, indices)
        predicted_labels = run.model.active_classes[breakdown.z.argmax(axis=0)].tolist()
        cell_width = width / self.column_count
        for position, index in enumerate(indices.tolist()):
            row, column = divmod(position, self.column_count)
            left = MARGIN + column * cell_width
            rect = QRectF(left, top + row * CELL_HEIGHT, cell_width, CELL_HEIGHT)
            predicted_label = predicted_labels[position] if run.model.has_nonzero_output else None
            loss = float(breakdown.losses[position])
            self.cells.append(SampleCell(index, rect, predicted_label, loss))

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        theme = self.theme
        scene = state.scene
        dataset = scene.dataset
        paint_caption(painter, QPointF(MARGIN, 2), self.caption_lines, theme.muted)
        selected_index = get_query_sample_index(scene) if self.is_live else None
        images = dataset.images[[cell.sample_index for cell in self.cells]]
        thumbnails = compute_image_colors(images, dataset.value_range, images.ndim == 4, theme)
        for (index, rect, predicted_label, loss), pixels in zip(
            self.cells, thumbnails, strict=True
        ):
            if index == selected_index:
                fill_rounded_rect(painter, rect, QColor(theme.selection))
            x = rect.center().x()
            area = QRectF(x - IMAGE_SIDE / 2, rect.top() + 6, IMAGE_SIDE, IMAGE_SIDE)
            is_test = scene.run.points.test_mask[index]
            pen = get_pen(theme.foreground, dashed=True) if is_test else get_pen(theme.border)
            paint_pixels(painter, fit_image_rect(area, pixels.shape), pixels, pen)
            labels = [int(dataset.labels[index])]
            y = area.bottom() + 10
            if predicted_label is not None:
                labels.append(predicted_label)
                draw_text(
                    painter, x, y + LINE_HEIGHT, format_fixed(loss), theme.muted, ALIGN_CENTER
                )
            text = " → ".join(
                elide_text(dataset.classes[label].name, rect.width() / 2 - 12) for label in labels
            )
            is_misclassified = labels[0] != labels[-1]
            color = theme.warning if is_misclassified else theme.foreground
            draw_text(painter, x, y, text, color, ALIGN_CENTER, bold=is_misclassified)

    def _update_ranking(self, state: RenderState) -> None:
        """Sort the samples. While a large dataset trains, the previous order is retained."""
        run = state.scene.run
        cell = state.interaction.confusion_cell
        selection_key = (state.current_scene.dataset, cell, cell and state.uses_test_points)
        previous_selection_key, previous_model = self._ranking_key
        is_deferred = state.metrics is None or (
            self.is_live and state.scene.is_training and is_expensive_to_evaluate(run)
        )
        if selection_key == previous_selection_key and (run.model is previous_model or is_deferred):
            return
        if selection_key != previous_selection_key:
            self.first_row = 0
        if state.metrics is None:  # a worker thread is computing the losses
            self._ranking_key = (None, None)
            self.ranking = np.empty(0, int)
            return
        self._ranking_key = (selection_key, run.model)
        indices = state.confusion_cell_indices if cell else np.arange(len(run.points.labels))
        self.ranking = rank_by_loss(run, indices)


def _get_caption_sentences(state: RenderState) -> list[str]:
    run = state.scene.run
    if cell := state.interaction.confusion_cell:
        true_name, predicted_name = (state.scene.dataset.classes[label].name for label in cell)
        caption = tr(
            "Class {true_name} predicted as {predicted_name}, highest loss first.",
            true_name=true_name,
            predicted_name=predicted_name,
        )
    elif run.model.has_nonzero_output:
        caption = tr("Highest loss first: true class → predicted class, and loss.")
    else:
        caption = tr("Each image and its true class. Train to see the predictions.")
    return [caption, tr("Dashed: test set.") if run.points.has_test_points else ""]
