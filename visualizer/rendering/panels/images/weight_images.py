"""Paints each row of the first layer's weights as an image."""

from itertools import batched
from typing import override

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from visualizer.common.i18n import tr
from visualizer.common.number_formatting import format_significant
from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_marker,
    draw_text,
    elide_text,
    measure_text_width,
)
from visualizer.rendering.panels.images.pixels import (
    COLOR_COUNT,
    compute_diverging_colors,
    compute_tile_grid,
    paint_pixels,
)
from visualizer.rendering.theme import TEXT_SIZE
from visualizer.scene.dataset import PointClass
from visualizer.scene.interaction_state import RenderState

MARGIN = 12
CAPTION_HEIGHT = 26
LABEL_HEIGHT = 22
COLOR_BAR_HEIGHT = 44  # with its labels
MAX_COLOR_BAR_WIDTH = 320
MARKER_WIDTH = 16
# The rare pixels at the edge can get huge weights, which would leave all others near zero's color.
COLOR_LIMIT_QUANTILE = 0.99


class WeightImagesChart(Chart):
    """One image for each class, or for each unit of the first hidden layer, and a color bar."""

    tile_rects: tuple[QRectF, ...] = ()
    color_limit = 0.0

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        self.lay_out_without_axes()
        scene = state.scene
        model = scene.run.model
        self.color_limit = _compute_color_limit(scene.run)
        count = len(_get_weight_rows(model))
        image_height, image_width = scene.dataset.images.shape[1:3]
        aspect_ratio = image_width / image_height
        gap = 12 if count <= 12 else 5
        label_height = LABEL_HEIGHT if model.is_linear else 0
        area = self.transform.rect.adjusted(
            MARGIN, MARGIN + CAPTION_HEIGHT, -MARGIN, -MARGIN - COLOR_BAR_HEIGHT
        )
        grid = compute_tile_grid(
            count, area.width(), area.height(), aspect_ratio, gap, label_height
        )
        height = grid.tile_height
        width = height * aspect_ratio
        row_pitch = height + label_height + gap
        top = area.center().y() - (grid.row_count * row_pitch - gap) / 2 + label_height
        rects = []
        for row, indices in enumerate(batched(range(count), grid.column_count, strict=False)):
            left = area.center().x() - (len(indices) * (width + gap) - gap) / 2
            rects += [
                QRectF(left + column * (width + gap), top + row * row_pitch, width, height)
                for column in range(len(indices))
            ]
        self.tile_rects = tuple(rects)

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        if not self.tile_rects:
            return
        dataset = state.scene.dataset
        run = state.scene.run
        shape = dataset.images.shape[1:]
        is_rgb = len(shape) == 3
        weights = _get_weight_rows(run.model).reshape(-1, *shape)
        images = compute_diverging_colors(weights, self.color_limit, is_rgb, self.theme)
        for rect, pixels in zip(self.tile_rects, images, strict=True):
            paint_pixels(painter, rect, pixels, self.theme.border)
        caption_y = self.tile_rects[0].top() - CAPTION_HEIGHT * 0.7
        if run.model.is_linear:
            caption_y -= LABEL_HEIGHT
            for rect, label in zip(self.tile_rects, run.model.active_classes, strict=True):
                self._paint_class_label(painter, rect, dataset.classes[label])
            caption = tr("Weights of each class")
        else:
            caption = tr("Weights of each first-layer unit")
        if not self.is_live:
            caption = tr("{caption}, step {step:,}", caption=caption, step=run.step)
        center_x = self.transform.width / 2
        draw_text(painter, center_x, caption_y, caption, self.theme.muted, ALIGN_CENTER, TEXT_SIZE)
        self._paint_color_bar(painter, self.tile_rects[-1].bottom() + 16, is_rgb)

    def _paint_class_label(self, painter: QPainter, tile: QRectF, point_class: PointClass) -> None:
        name = elide_text(point_class.name, max(tile.width() - MARKER_WIDTH, 20), TEXT_SIZE, True)
        left = tile.center().x() - (MARKER_WIDTH + measure_text_width(name, TEXT_SIZE, True)) / 2
        y = tile.top() - LABEL_HEIGHT / 2
        draw_marker(painter, QPointF(left + 5, y), 4.5, point_class, self.theme)
        color = self.theme.foreground
        draw_text(painter, left + MARKER_WIDTH, y, name, color, size=TEXT_SIZE, bold=True)

    def _paint_color_bar(self, painter: QPainter, top: float, is_rgb: bool) -> None:
        theme = self.theme
        width = max(min(self.transform.width - 2 * MARGIN - 120, MAX_COLOR_BAR_WIDTH), 20)
        rect = QRectF((self.transform.width - width) / 2, top, width, 10)
        ramp = np.linspace(-1, 1, COLOR_COUNT)[None]
        values = np.dstack([ramp] * 3) if is_rgb else ramp
        paint_pixels(
            painter, rect, compute_diverging_colors(values, 1, is_rgb, theme), theme.border
        )
        title = tr("weight of each color channel") if is_rgb else tr("weight")
        draw_text(painter, rect.center().x(), top + 22, title, theme.muted, ALIGN_CENTER)
        if limit := self.color_limit:
            y = rect.center().y()
            low_text = f"≤ {format_significant(-limit, 2)}"
            draw_text(painter, rect.left() - 8, y, low_text, theme.muted, ALIGN_RIGHT)
            draw_text(
                painter, rect.right() + 8, y, f"≥ {format_significant(limit, 2)}", theme.muted
            )


def _get_weight_rows(model: Model) -> FloatArray:
    """Return the first layer's weights without the biases, with one row for each image."""
    return model.active_layers[0][:, :-1]


def _compute_color_limit(run: TrainingRun) -> float:
    """Return the weight at the end of the color scale.

    It covers the last step too, so that the images fade in along the timeline and in a GIF.
    """
    limits = []
    for model in {run.model, run.history.checkpoints[-1].model}:
        magnitudes = np.abs(np.nan_to_num(_get_weight_rows(model), posinf=0, neginf=0))
        if magnitudes.any():
            limits.append(float(np.quantile(magnitudes, COLOR_LIMIT_QUANTILE) or magnitudes.max()))
    return max(limits, default=0)
