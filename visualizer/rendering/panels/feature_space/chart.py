"""Paints the points in the softmax layer's input space, where the boundaries are linear."""

from typing import override

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.regions.linear import LinearRegions
from visualizer.model.training.problem import LabeledPoints
from visualizer.rendering.axis import Axis
from visualizer.rendering.chart import Chart, ViewTransform
from visualizer.rendering.drawing import draw_polylines, draw_text, preserve_painter_state
from visualizer.rendering.panels.decision_regions import BOUNDARY_WIDTH, TOP_MARGIN
from visualizer.rendering.panels.feature_space.projected_sample import ProjectedSample
from visualizer.rendering.panels.feature_space.sample import PointSample
from visualizer.rendering.panels.feature_space.view_stabilizer import (
    ViewRangeStabilizer,
    merge_view_ranges,
)
from visualizer.rendering.plot_layers.annotations import paint_out_of_view_labels
from visualizer.rendering.plot_layers.overlays import paint_crosshair
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.plot_layers.regions import paint_regions
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import SMALL_TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import PANELS
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange

LINE_HEIGHT = 17
CAPTION_MARGIN = 10
MAX_PIXEL_COORDINATE = 1e5
MIN_LEFT_AXIS_WIDTH = 65


class MinimumWidthAxis(Axis):
    """An axis that is wide enough for "−100", so the plot does not move as the logits grow."""

    @property
    @override
    def thickness(self) -> float:
        return max(super().thickness, MIN_LEFT_AXIS_WIDTH)


class FeatureSpaceChart(Chart):
    """A chart of the projected points and grid over the decision regions of the softmax layer."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.left_axis = MinimumWidthAxis(False, theme)
        self.projected_sample: ProjectedSample | None = None  # None if the plot is unavailable
        self.message = ""  # the reason why the plot is unavailable
        self.caption = ""
        self._caption_lines: list[str] = []
        self._sample = LastResultCache(PointSample)
        self._projected = LastResultCache(ProjectedSample)
        self._final_projected = LastResultCache(ProjectedSample)
        self._points = LastResultCache(self._create_point_layer)
        self._stabilizers: dict[tuple[str, str], ViewRangeStabilizer] = {}

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.scene
        self.message = _get_unavailable_reason(scene)
        if self.message:
            self.projected_sample = None
            self._stabilizers = {}
            self.lay_out_without_axes()
            return
        self.projected_sample = projected = self._projected(
            self._sample(scene.dataset), scene.run.model, scene.display.query_point
        )
        self.caption = _format_caption(projected, state, self.is_live)
        width = max(self.size.width() - 2 * CAPTION_MARGIN, 60)
        self._caption_lines = list(wrap_text(self.caption, width, SMALL_TEXT_SIZE))
        top = TOP_MARGIN + LINE_HEIGHT * len(self._caption_lines) + 4
        self.lay_out_axes(self._update_view_range(projected, scene), projected.axis_titles, top)

    @property
    def point_layer(self) -> PointLayer:
        assert self.render_state and self.projected_sample
        return self._points(
            self.projected_sample, self.render_state.scene.run.points, self.transform
        )

    def get_query_point_pixel(self, state: RenderState) -> QPointF | None:
        """Return the pixel of the projected query point of `state`, or None if there is none."""
        if not (self.projected_sample and state.query_point):
            return None
        u, v = self.projected_sample.projection.project_points(np.array([state.query_point]).T)[
            :, 0
        ].tolist()
        return self.transform.map_to_pixel((u, v))

    def compute_regions(self, projected: ProjectedSample) -> LinearRegions:
        (weights,) = self.transform.scaling.scale_layers([projected.projection.weights])
        return LinearRegions(
            weights, projected.projection.classes, self.transform.width, self.transform.height
        )

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        if not self.projected_sample:
            self.paint_message(painter, self.message)
            return
        theme = self.theme
        rect = self.transform.rect
        with preserve_painter_state(painter):
            painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            self._paint_layers(painter, self.projected_sample, state.scene)
            if (pixel := self.get_query_point_pixel(state)) is not None:
                paint_crosshair(painter, pixel, theme)
        painter.setPen(get_pen(theme.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(rect.adjusted(0.5, 0.5, -0.5, -0.5))
        painter.translate(QPointF(CAPTION_MARGIN, TOP_MARGIN) - self.plot_rect.topLeft())
        for row, line in enumerate(self._caption_lines):
            draw_text(painter, 0, LINE_HEIGHT * row + 6, line.strip(), theme.muted)

    def _paint_layers(self, painter: QPainter, projected: ProjectedSample, scene: Scene) -> None:
        theme = self.theme
        regions = self.compute_regions(projected)
        # a position then does not determine probabilities
        if not projected.projection.has_all_classes:
            scene = scene.with_display_options(shading="flat", heatmap_class=None)
        paint_regions(painter, regions, scene, theme)
        nodes = self.transform.to_pixels(projected.grid.reshape(2, -1)).T
        lines = nodes.clip(-MAX_PIXEL_COORDINATE, MAX_PIXEL_COORDINATE).reshape(
            *projected.grid.shape[1:], 2
        )
        # Use an opaque pen: overlapping translucent lines would resemble a boundary.
        draw_polylines(painter, list(lines), get_pen(theme.disabled, 0.8), self.is_live)
        boundaries = [boundary.line for boundary in regions.boundaries]
        draw_polylines(painter, boundaries, get_pen(theme.foreground, BOUNDARY_WIDTH), self.is_live)
        self.point_layer.paint(painter, projected.misclassified)
        paint_out_of_view_labels(painter, self.point_layer, [])

    def _create_point_layer(
        self, projected: ProjectedSample, points: LabeledPoints, transform: ViewTransform
    ) -> PointLayer:
        return PointLayer(
            projected.projected_dataset, points.test_mask[projected.indices], transform, self.theme
        )

    def _update_view_range(self, projected: ProjectedSample, scene: Scene) -> ViewRange:
        required_range = projected.bounds
        run = scene.run
        # Include the final step's bounds, so that the axes are constant along the timeline and in a
        # GIF.
        final_model = run.history.checkpoints[-1].model
        if run.is_rewound and np.array_equal(final_model.active_mask, run.model.active_mask):
            final_range = self._final_projected(
                projected.sample, final_model, scene.display.query_point
            ).bounds
            required_range = merge_view_ranges(required_range, final_range)
        if projected.axis_titles not in self._stabilizers:  # reset when the axes change
            self._stabilizers = {projected.axis_titles: ViewRangeStabilizer(required_range)}
        return self._stabilizers[projected.axis_titles].update_range(
            required_range, scene.is_training
        )


def _get_unavailable_reason(scene: Scene) -> str:
    if not PANELS["inside"].supports_model(scene.run.model):
        return tr(
            "The linear model's features are the inputs. Raise the polynomial degree, or "
            "add hidden layers."
        )
    if len(scene.dataset) == 0 or len(scene.run.model.active_classes) < 2:
        return tr("Add points of two classes to see the feature space.")
    if scene.run.needs_initialization:
        return tr("There are no weights yet. Train the model to see the feature space.")
    return ""


def _format_caption(projected: ProjectedSample, state: RenderState, is_live: bool) -> str:
    """Return what the plot shows and omits. In a lesson, return only what it omits."""
    scene = state.scene
    is_in_lesson = bool(state.interaction.panels.lesson_ids)
    projection = projected.projection
    feature_count = scene.run.model.output_layer.shape[1] - 1
    parts: list[str]
    if is_in_lesson:
        parts = []
    elif projection.is_unit_space:
        parts = [tr("The points and the grid, exactly as softmax receives them.")]
    elif scene.settings.hidden:
        parts = [
            tr(
                "Softmax receives {count} hidden units, shown as logit differences.",
                count=feature_count,
            )
        ]
    else:
        parts = [
            tr(
                "Softmax receives {count} features, shown as logit differences.",
                count=feature_count,
            )
        ]
    if len(projection.axes) == 1:
        parts.append(tr("Height only spreads the points out."))
    if not projection.has_all_classes:
        parts.append(
            tr(
                "Only 3 of the {count} classes: the color shows the highest of their three logits.",
                count=len(projection.model.active_classes),
            )
        )
        if is_live and not is_in_lesson:
            parts.append(tr("Pin the query point near other classes to compare them."))
    if len(projected.sample.dataset) < len(scene.dataset):
        parts.append(tr("A sample of {count:,} points.", count=len(projected.projected_dataset)))
    return " ".join(parts).replace("。 ", "。")  # "。" includes its own spacing
