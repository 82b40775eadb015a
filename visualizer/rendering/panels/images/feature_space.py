"""Paints the images of three classes on the differences of their logits."""

from typing import override

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.analysis.image_breakdown import get_query_sample_index
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.regions.linear import LinearRegions
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    draw_polylines,
    elide_text,
    preserve_painter_state,
)
from visualizer.rendering.panels.decision_regions import BOUNDARY_WIDTH
from visualizer.rendering.panels.feature_space.chart import MinimumWidthAxis
from visualizer.rendering.panels.feature_space.view_stabilizer import ViewRangeStabilizer
from visualizer.rendering.panels.images.pixels import fit_image_rect, paint_frame, paint_pixels
from visualizer.rendering.panels.images.thumbnails import compute_sample_colors
from visualizer.rendering.panels.probability.caption import (
    LINE_HEIGHT,
    MARGIN,
    paint_caption,
    wrap_caption,
)
from visualizer.rendering.plot_layers.regions import paint_regions
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.dataset import Dataset
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange

IMAGES_PER_CLASS = 40
THUMBNAIL_SIDE = 18
MAX_NAME_WIDTH = 90
MAX_DIFFERENCE = 1e12  # a diverged model's logits are clipped to it
# [W b] of the three logits minus the first, as a function of the two differences.
DIFFERENCE_WEIGHTS = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]])


class ImageFeatureSpaceChart(Chart):
    """Thumbnails at (z₂ − z₁, z₃ − z₁), where the boundaries of any model are straight."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.left_axis = MinimumWidthAxis(False, theme)
        self.labels: tuple[int, ...] = ()
        self.sample_indices: IntArray = np.empty(0, int)
        self.differences: FloatArray = np.empty((2, 0))
        self._thumbnails: list[IntArray] = []
        self._selection_key: object = None
        self._stabilizer = ViewRangeStabilizer(ViewRange())
        self._caption_lines: list[str] = []

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.scene
        self.labels = scene.compared_labels
        if len(self.labels) < 3:
            self.sample_indices = np.empty(0, int)
            self._selection_key = None
            self.lay_out_without_axes()
            return
        selection_key = (state.current_scene.dataset, self.labels)
        is_new_selection = selection_key != self._selection_key
        if is_new_selection:
            self._selection_key = selection_key
            self._select_samples(scene.dataset)
        self.differences = self._compute_differences(scene.dataset, scene.run.model)
        # Include the last step, so that the axes are constant along the timeline and in a GIF.
        final_model = scene.run.history.checkpoints[-1].model
        final_differences = self._compute_differences(scene.dataset, final_model)
        xy = np.hstack([self.differences, final_differences, [[-1, 1], [-1, 1]]])
        padding = 0.06 * np.ptp(xy, axis=1)
        bounds = ViewRange.from_corners(xy.min(axis=1) - padding, xy.max(axis=1) + padding)
        if is_new_selection:
            self._stabilizer = ViewRangeStabilizer(bounds)
        first, second, third = (
            elide_text(scene.dataset.classes[label].name, MAX_NAME_WIDTH) for label in self.labels
        )
        caption = tr(
            "Up to {count} images each of {first}, {second} and {third}. A region's color shows "
            "which of the three logits is the largest.",
            count=IMAGES_PER_CLASS,
            first=first,
            second=second,
            third=third,
        )
        self._caption_lines = wrap_caption([caption], self.size.width())
        x_title, y_title = (
            tr("logit of {name} − logit of {first}", name=name, first=first)
            for name in (second, third)
        )
        view = self._stabilizer.update_range(bounds, scene.is_training)
        self.lay_out_axes(view, (x_title, y_title), MARGIN + LINE_HEIGHT * len(self._caption_lines))

    def find_sample(self, pixel: QPointF) -> int | None:
        """Return the index of the topmost sample whose thumbnail contains `pixel`, or None."""
        if not len(self.sample_indices):
            return None
        offsets = self.transform.to_pixels(self.differences).T - (pixel.x(), pixel.y())
        hits = self.sample_indices[np.abs(offsets).max(axis=1) <= THUMBNAIL_SIDE / 2]
        return int(hits[-1]) if len(hits) else None

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        if len(self.labels) < 3:
            self.paint_message(painter, tr("This view needs at least three classes."))
            return
        theme = self.theme
        with preserve_painter_state(painter):
            painter.setClipRect(self.transform.rect, Qt.ClipOperation.IntersectClip)
            self._paint_regions(painter, state.scene)
            self._paint_thumbnails(painter, state.scene)
        paint_frame(painter, self.transform.rect, get_pen(theme.border))
        origin = QPointF(MARGIN, 2) - self.plot_rect.topLeft()
        paint_caption(painter, origin, self._caption_lines, theme.muted)

    def _select_samples(self, dataset: Dataset) -> None:
        groups = [np.flatnonzero(dataset.labels == label) for label in self.labels]
        # Spread the selection over the dataset, whose neighboring images can be alike.
        spread_groups = [group[:: len(group) // IMAGES_PER_CLASS or 1] for group in groups]
        self.sample_indices = np.sort(
            np.concatenate([group[:IMAGES_PER_CLASS] for group in spread_groups])
        )
        self._thumbnails = [
            compute_sample_colors(dataset, index, self.theme)
            for index in self.sample_indices.tolist()
        ]

    def _compute_differences(self, dataset: Dataset, model: Model) -> FloatArray:
        logits, _ = model.compute_activations(dataset.xy[:, self.sample_indices])
        first, *others = self.labels
        differences: FloatArray = np.nan_to_num(logits[others] - logits[first])
        return differences.clip(-MAX_DIFFERENCE, MAX_DIFFERENCE)

    def _paint_regions(self, painter: QPainter, scene: Scene) -> None:
        transform = self.transform
        (weights,) = transform.scaling.scale_layers([DIFFERENCE_WEIGHTS])
        regions = LinearRegions(weights, np.array(self.labels), transform.width, transform.height)
        # Three logits do not determine the probabilities, so the shading is flat.
        flat_scene = scene.with_display_options(shading="flat", heatmap_class=None)
        paint_regions(painter, regions, flat_scene, self.theme)
        lines = [boundary.line for boundary in regions.boundaries]
        draw_polylines(painter, lines, get_pen(self.theme.foreground, BOUNDARY_WIDTH), self.is_live)

    def _paint_thumbnails(self, painter: QPainter, scene: Scene) -> None:
        dataset = scene.dataset
        selected_index = get_query_sample_index(scene) if self.is_live else None
        corners = self.transform.to_pixels(self.differences).T - THUMBNAIL_SIDE / 2
        for index, (x, y), pixels in zip(
            self.sample_indices.tolist(), corners.tolist(), self._thumbnails, strict=True
        ):
            rect = fit_image_rect(QRectF(x, y, THUMBNAIL_SIDE, THUMBNAIL_SIDE), pixels.shape)
            pen = get_pen(dataset.classes[dataset.labels[index]].color)
            if index == selected_index:
                pen = get_pen(self.theme.foreground, 2.5)
            paint_pixels(painter, rect, pixels, pen)
