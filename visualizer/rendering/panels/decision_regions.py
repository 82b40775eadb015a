"""Paints the decision regions plot, for the window and for every export format."""

from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.array_types import BoolArray, IntArray
from visualizer.model.regions.linear import LinearRegions
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    compute_badge_rect,
    draw_badge,
    draw_polylines,
    preserve_painter_state,
)
from visualizer.rendering.plot_layers import annotations, class_tags, hatching, overlays
from visualizer.rendering.plot_layers.activations import ActivationLayer, get_hovered_unit
from visualizer.rendering.plot_layers.baseline import BaselineLayer
from visualizer.rendering.plot_layers.points import PointLayer, SymbolStyle
from visualizer.rendering.plot_layers.regions import Partition, compute_partition, paint_regions
from visualizer.rendering.plot_layers.style import DEFAULT_PLOT_STYLE, PlotStyle
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import QUERY_PANEL_ID
from visualizer.scene.scene import Scene

BOUNDARY_WIDTH = 1.6
MAX_LESSON_CHART_ASPECT = 1.6  # a wider chart centers a plot area of `LESSON_PLOT_ASPECT`
LESSON_PLOT_ASPECT = (4, 3)
TOP_MARGIN = 8
NO_INDICES = np.empty(0, int)


class DecisionRegionsChart(Chart):
    """A chart of the decision regions, their boundaries and the points."""

    def __init__(
        self,
        theme: Theme,
        is_live: bool,
        exact_view: bool = False,
        plot_only: bool = False,
        style: PlotStyle = DEFAULT_PLOT_STYLE,
    ) -> None:
        """Create the chart. `exact_view` prevents the view range from being widened.

        `plot_only` omits the axes, the grid and the annotations.
        """
        super().__init__(theme, is_live)
        self.exact_view = exact_view
        self.plot_only = plot_only
        self.style = style
        self._cached_marks: tuple[IntArray, BoolArray, IntArray] = (
            NO_INDICES,
            np.empty(0, bool),
            NO_INDICES,
        )
        self._partition = LastResultCache(compute_partition)
        self._point_numbers = LastResultCache(annotations.lay_out_point_numbers)
        self._class_tags = LastResultCache(class_tags.lay_out_class_tags)
        self._baseline_layer = LastResultCache(BaselineLayer)
        self._activation_layer = LastResultCache(ActivationLayer)
        self._point_layer: PointLayer | None = None

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        dataset = state.scene.dataset
        view = state.scene.display.view
        equal_axes = dataset.equal_axes and not self.exact_view
        exact_view = state.scene.display.exact_view
        is_wide = self.size.width() > MAX_LESSON_CHART_ASPECT * self.size.height()
        if state.interaction.panels.lesson_ids and equal_axes and is_wide and not exact_view:
            # Widening the range to the chart's width would leave most of the plot empty.
            view = view.expand_to_aspect_ratio(*LESSON_PLOT_ASPECT)
            exact_view = True
        if self.plot_only:
            self.lay_out_without_axes(view, equal_axes and not exact_view)
        else:
            self.lay_out_axes(view, dataset.axis_titles, TOP_MARGIN, equal_axes, exact_view)

    def get_partition(self, scene: Scene) -> Partition | None:
        return self._partition(scene.run.model, self.transform, self.is_live and scene.is_training)

    def get_point_layer(self, scene: Scene) -> PointLayer:
        points = self._point_layer
        test_mask = scene.run.points.test_mask
        if not (points and points.is_valid_for(scene.dataset, test_mask, self.transform)):
            self._point_layer = points = PointLayer(
                scene.dataset,
                test_mask,
                self.transform,
                self.theme,
                self._has_explicit_range(scene),
            )
        return points

    def get_symbol_style(self) -> SymbolStyle:
        assert self.render_state
        return self.get_point_layer(self.render_state.scene).get_symbol_style(
            self._get_point_marks(self.render_state)[0]
        )

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        scene = state.scene
        theme = self.theme
        rect = self.transform.rect
        partition = self.get_partition(scene)
        points = self.get_point_layer(scene)
        misclassified, highlighted = self._get_point_marks(state)
        with preserve_painter_state(painter):
            painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            if unit := get_hovered_unit(state):
                self._activation_layer(scene.run.model, unit, self.transform).paint(painter, theme)
            elif partition and self._is_hatched(scene):
                hatching.paint_hatching(painter, partition, rect, theme)
            elif partition and self.style.is_visible("regions"):
                paint_regions(painter, partition, scene, theme)
            if not self.plot_only and self.style.is_visible("grid"):
                self.paint_grid(painter)
            if not self.plot_only and self.style.origin_axes:
                overlays.paint_origin_axes(painter, self)
            if scene.display.snap_to_grid and self.is_live:
                overlays.paint_snap_grid(painter, self.transform, theme)
            if baseline := state.baseline:
                self._baseline_layer(baseline, self.transform).paint(painter, theme)
            if partition and not points.is_crowded:
                self._paint_boundaries(painter, partition, state)
        if not self.plot_only:
            painter.setPen(get_pen(theme.border))
            painter.drawLines(_get_rect_edges(rect.adjusted(0.5, 0.5, -0.5, -0.5)))
        if self.style.is_visible("points"):
            with preserve_painter_state(painter):
                if not points.draw_unclipped:
                    painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
                points.paint(painter, misclassified)
        with preserve_painter_state(painter):
            painter.setClipRect(rect, Qt.ClipOperation.IntersectClip)
            if partition and points.is_crowded:
                self._paint_boundaries(painter, partition, state)
            for indices in (_get_batch_indices(scene), highlighted):
                if len(indices):
                    points.paint_highlights(painter, indices)
            if not self.plot_only:
                self._paint_annotations(painter, partition, state)

    def paint_unpinned_query_point(self, painter: QPainter, state: RenderState) -> None:
        """Mark the input of a visible Prediction panel, unless `state` has a pinned query point."""
        scene = state.scene
        if (
            scene.display.query_point is None
            and QUERY_PANEL_ID in state.visible_panel_ids
            and scene.run.model.active_mask.any()
        ):
            position = self.transform.map_to_pixel(state.prediction_point)
            overlays.paint_crosshair(painter, position, self.theme, is_pinned=False)

    def _has_explicit_range(self, scene: Scene) -> bool:
        """Return whether this export has user-specified ranges, which may end on a point."""
        return (self.exact_view or scene.display.exact_view) and not (
            self.plot_only or self.is_live
        )

    def _is_hatched(self, scene: Scene) -> bool:
        shows_regions = self.style.is_visible("regions") and scene.display.heatmap_class is None
        return self.theme.monochrome and shows_regions

    def _get_point_marks(self, state: RenderState) -> tuple[BoolArray, IntArray]:
        """Return the misclassified mask and the highlighted indices.

        While `state.metrics` is not yet computed, the most recent values are reused.
        """
        point_ids = state.scene.dataset.point_ids
        if not self.style.is_visible("rings"):
            return np.zeros(len(point_ids), bool), NO_INDICES
        if state.metrics:
            self._cached_marks = point_ids, state.metrics.misclassified, state.highlighted_indices
        elif self._cached_marks[0] is not point_ids:
            cached_point_ids, misclassified, _ = self._cached_marks
            self._cached_marks = (
                point_ids,
                np.isin(point_ids, cached_point_ids[misclassified]),
                NO_INDICES,
            )
        return self._cached_marks[1:]

    def _paint_boundaries(
        self, painter: QPainter, partition: Partition, state: RenderState
    ) -> None:
        if not self.style.is_visible("boundaries"):
            return
        scene = state.scene
        contours = (
            overlays.compute_contours(partition, scene, self.transform)
            if scene.display.show_contours
            else []
        )
        for label, _, line in contours:
            draw_polylines(
                painter, [line], get_pen(scene.dataset.classes[label].color, 1.1), self.is_live
            )
        if scene.display.show_extended_lines and isinstance(partition, LinearRegions):
            overlays.paint_extended_lines(painter, partition, self.transform, self.theme)
        lines = [boundary.line for boundary in partition.boundaries]
        if self.get_point_layer(scene).is_crowded:
            draw_polylines(
                painter,
                lines,
                get_pen(self.theme.background, 3 * BOUNDARY_WIDTH, opacity=0.8),
                self.is_live,
            )
        draw_polylines(painter, lines, get_pen(self.theme.foreground, BOUNDARY_WIDTH), self.is_live)
        if contours:
            caption_rects = [
                compute_badge_rect(_get_caption_position(row), caption, self.transform.rect)
                for row, caption in enumerate(self._get_captions(partition, state))
            ]
            points = self.get_point_layer(scene)
            overlays.paint_contour_labels(
                painter, contours, points, _get_positive_label(scene), caption_rects
            )

    def _get_captions(self, partition: Partition | None, state: RenderState) -> list[str]:
        """Return the lines of text for the top left corner of the plot."""
        scene = state.scene
        display = state.scene.display
        captions = []
        if (degree := scene.settings.degree) > 1:
            captions.append(tr("Polynomial degree {degree}", degree=degree))
        if baseline := state.baseline:
            accuracy = state.metrics.train.accuracy if state.metrics else None
            captions += self._baseline_layer(baseline, self.transform).get_captions(
                scene.run, accuracy
            )
        if hidden := scene.settings.hidden:
            captions.append(tr("Hidden layers: {sizes}", sizes=", ".join(map(str, hidden))))
        if unit := get_hovered_unit(state):
            captions.append(self._activation_layer(scene.run.model, unit, self.transform).caption)
        elif display.heatmap_class is not None:
            name = scene.dataset.class_names[display.heatmap_class]
            captions.append(tr("Shading: the probability of {name}", name=name))
        if display.show_contours and partition and self.style.is_visible("boundaries"):
            label = _get_positive_label(scene)
            captions.append(
                tr("Contours: the probability of the predicted class")
                if label is None
                else tr(
                    "Contours: the probability of {name}", name=scene.dataset.class_names[label]
                )
            )
        if display.temperature != 1:
            captions.append(
                tr(
                    "Temperature {value} (view only)",
                    value=number_formatting.format_compact(display.temperature, 2),
                )
            )
        points = self.get_point_layer(scene)
        if display.point_numbers and len(points.labels) > annotations.MAX_NUMBERED_POINTS:
            captions.append(tr("Zoom in to see the points' numbers"))
        if display.show_weight_vectors and isinstance(partition, LinearRegions):
            if (scale := overlays.compute_weight_vector_scale(scene, self.transform)) != 1:
                captions.append(
                    tr(
                        "Arrows drawn at {scale}× length",
                        scale=number_formatting.format_significant(scale, 2),
                    )
                )
            if not scene.dataset.equal_axes:
                captions.append(tr("Unequal axes skew right angles"))
        return captions

    def _paint_annotations(
        self, painter: QPainter, partition: Partition | None, state: RenderState
    ) -> None:
        scene = state.scene
        display = scene.display
        points = self.get_point_layer(scene)
        occupied_rects = [
            draw_badge(
                painter, _get_caption_position(row), caption, self.theme, self.transform.rect
            )
            for row, caption in enumerate(self._get_captions(partition, state))
        ]
        if self.style.is_visible("points"):
            annotations.paint_out_of_view_labels(painter, points, occupied_rects)
            if not self._is_hatched(scene):  # with hatching, names label the regions instead
                for tag in self._class_tags(points, tuple(occupied_rects)):
                    occupied_rects.append(tag.rect)
                    class_tags.paint_class_tag(painter, tag, points)
        if display.point_numbers:
            for number in self._point_numbers(points):
                occupied_rects.append(number.rect)
                annotations.paint_point_number(painter, number, self.theme)
        if partition and self._is_hatched(scene):
            hatching.paint_region_names(painter, partition, points, occupied_rects)
        if display.show_weight_vectors and isinstance(partition, LinearRegions):
            overlays.paint_weight_vectors(painter, scene, points, occupied_rects)
        if display.query_point:
            overlays.paint_crosshair(
                painter, self.transform.map_to_pixel(display.query_point), self.theme
            )


def _get_caption_position(row: int) -> QPointF:
    return QPointF(8, 18 + 24 * row)


def _get_positive_label(scene: Scene) -> int | None:
    """Return the second active class of a binary problem, or None for another class count."""
    labels = scene.run.model.active_classes
    return int(labels[1]) if len(labels) == 2 else None


def _get_batch_indices(scene: Scene) -> IntArray:
    """Return the dataset indices of the next step's batch, or no indices if it is not displayed."""
    batch = scene.run.batch_indices if scene.display.show_batch else None
    return NO_INDICES if batch is None else scene.run.points.training_indices[batch]


def _get_rect_edges(rect: QRectF) -> list[QLineF]:
    corners = [rect.topLeft(), rect.topRight(), rect.bottomRight(), rect.bottomLeft()]
    return [QLineF(corners[index - 1], corner) for index, corner in enumerate(corners)]
