"""Paints the probability simplex: a triangle for three classes, and a line for two."""

from typing import override

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.analysis.image_breakdown import compute_query_image
from visualizer.analysis.point_sampling import compute_finite_logits, get_frame_point_limit
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.common.number_formatting import format_percent
from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.training.problem import LabeledPoints
from visualizer.rendering.chart import Chart, ViewTransform
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_LEFT,
    ALIGN_RIGHT,
    create_polygon,
    draw_marker,
    draw_segments,
    draw_text,
    elide_text,
    measure_text_width,
)
from visualizer.rendering.panels.feature_space.sample import MAX_SAMPLE_SIZE
from visualizer.rendering.panels.probability.caption import (
    LINE_HEIGHT,
    MARGIN,
    describe_temperature,
    paint_caption,
    wrap_caption,
)
from visualizer.rendering.panels.probability.simplex_sample import (
    BAND_HALF_HEIGHT,
    CORNERS,
    TRIANGLE_HEIGHT,
    SimplexPoints,
    SimplexSample,
)
from visualizer.rendering.plot_layers.overlays import paint_crosshair
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.theme import TEXT_SIZE, Theme, apply_opacity, get_pen
from visualizer.scene.dataset import PointClass
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import ViewRange

SIDE_MARGIN = 24  # pixels, for the markers and the query point at a corner
LABEL_HEIGHT = 36  # pixels, above and below the simplex
LABEL_OFFSET = 25  # pixels from a corner to its label
MIN_CAPTION_LINES = 2  # so that the simplex does not move when the caption grows
MAX_APEX_LABEL_OVERHANG = 60  # pixels to each side, for a typical class name
REGION_OPACITY = 0.13
GRID_LEVELS = (0.2, 0.4, 0.6, 0.8)
BAND_EDGE = 1.3 * BAND_HALF_HEIGHT


class SimplexChart(Chart):
    """Each point at the mean of the classes' corners, weighted by its probabilities."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.labels: tuple[int, ...] = ()
        self.points: SimplexPoints | None = None  # None without weights or two classes
        self.query_probabilities: FloatArray | None = None
        self.caption_lines: list[str] = []
        self._sample = LastResultCache(SimplexSample)
        self._points = LastResultCache(SimplexPoints)
        self._point_layer = LastResultCache(self._create_point_layer)

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.scene
        model = scene.run.model
        self.labels = scene.compared_labels
        self.points = None
        self.query_probabilities = None
        if len(self.labels) < 2:
            self.lay_out_without_axes()
            return
        if not scene.run.needs_initialization:
            limit = get_frame_point_limit(model, MAX_SAMPLE_SIZE)
            sample = self._sample(scene.dataset, self.labels, limit)
            self.points = self._points(sample, model, scene.display.temperature)
            if (query_input := _get_query_input(state)) is not None:
                logits = compute_finite_logits(model, query_input[:, None])
                self.query_probabilities = self.points.compute_probabilities(logits)[:, 0]
        self.caption_lines = wrap_caption(self._describe_plot(state), self.size.width())
        self.lay_out_without_axes(self._compute_view_range())

    @property
    def point_layer(self) -> PointLayer:
        assert self.render_state and self.points
        return self._point_layer(self.points, self.render_state.scene.run.points, self.transform)

    def map_probabilities(self, probabilities: FloatArray) -> FloatArray:
        """Return the pixels (n × 2) of `probabilities`, which has a row for each compared class."""
        return self.transform.to_pixels(CORNERS[len(self.labels)] @ probabilities).T

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        if len(self.labels) < 2:
            self.paint_message(painter, tr("Add points of two classes to see their probabilities."))
            return
        classes = [state.scene.dataset.classes[label] for label in self.labels]
        if len(classes) == 3:
            self._paint_triangle(painter, classes)
        else:
            self._paint_line(painter, classes)
        if self.points:
            self.point_layer.paint(painter, self.points.misclassified)
        if self.query_probabilities is not None:
            self._paint_query_point(painter, classes, self.query_probabilities)
        paint_caption(painter, QPointF(MARGIN, MARGIN), self.caption_lines, self.theme.muted)

    def _describe_plot(self, state: RenderState) -> list[str]:
        scene = state.scene
        if not self.points:
            return [tr("Train the model to place each point at its predicted probabilities.")]
        class_count = len(scene.run.model.active_classes)
        if class_count <= 3 and state.interaction.panels.lesson_ids:
            summary = ""  # the step's text explains the plot
        elif class_count == 2:
            summary = tr("Each point is at its predicted probability. Height only separates them.")
        elif class_count == 3:
            summary = tr("Each point is at its predicted probabilities. The center is ⅓ each.")
        else:
            summary = tr(
                "Only 3 of the {count} classes, with their probabilities rescaled to sum to 1.",
                count=class_count,
            )
        sample = self.points.sample
        sample_note = tr("A sample of {count:,} points.", count=len(sample.indices))
        return [
            summary,
            "" if sample.is_complete else sample_note,
            describe_temperature(scene.display.temperature),
        ]

    @property
    def _caption_bottom(self) -> float:
        return MARGIN + LINE_HEIGHT * max(len(self.caption_lines), MIN_CAPTION_LINES)

    def _compute_view_range(self) -> ViewRange:
        """Return the range of the whole chart that centers the simplex below the caption."""
        width = max(self.size.width(), 1)
        height = max(self.size.height(), 1)
        caption_width = max(map(measure_text_width, self.caption_lines))
        # A short caption, as in a lesson, fits beside the apex.
        top = 0 if caption_width < width / 2 - MAX_APEX_LABEL_OVERHANG else self._caption_bottom
        low, high = (0, TRIANGLE_HEIGHT) if len(self.labels) == 3 else (-BAND_EDGE, BAND_EDGE)
        side = max(
            min(width - 2 * SIDE_MARGIN, (height - top - 2 * LABEL_HEIGHT) / (high - low)), 8
        )
        y_max = (low + high) / 2 + (top + height) / 2 / side
        half_width = width / 2 / side
        return ViewRange(0.5 - half_width, 0.5 + half_width, y_max - height / side, y_max)

    def _create_point_layer(
        self, points: SimplexPoints, labeled_points: LabeledPoints, transform: ViewTransform
    ) -> PointLayer:
        test_mask: BoolArray = labeled_points.test_mask[points.sample.indices]
        return PointLayer(points.dataset, test_mask, transform, self.theme)

    def _paint_triangle(self, painter: QPainter, classes: list[PointClass]) -> None:
        corners = self.map_probabilities(np.eye(3))
        center = corners.mean(axis=0)
        next_corners = np.roll(corners, -1, axis=0)
        previous_corners = np.roll(corners, 1, axis=0)
        midpoints = (corners + next_corners) / 2
        for index, point_class in enumerate(classes):
            outline = np.array([corners[index], midpoints[index], center, midpoints[index - 1]])
            self._fill_region(painter, outline, point_class)
        # A class's probability is constant on a line parallel to the opposite edge.
        grid_lines = [
            np.hstack(
                [level * corners + (1 - level) * ends for ends in (next_corners, previous_corners)]
            )
            for level in GRID_LEVELS
        ]
        self._paint_lines(
            painter,
            np.array(grid_lines),
            np.hstack([corners, next_corners]),
            np.hstack([midpoints, np.tile(center, (3, 1))]),
        )
        offsets = ((-12, LABEL_OFFSET), (12, LABEL_OFFSET), (0, -LABEL_OFFSET))
        alignments = (ALIGN_LEFT, ALIGN_RIGHT, ALIGN_CENTER)
        for point_class, position, align in zip(
            classes, corners + offsets, alignments, strict=True
        ):
            self._paint_corner_label(painter, point_class, QPointF(*position), align)

    def _paint_line(self, painter: QPainter, classes: list[PointClass]) -> None:
        top_left = self.transform.map_to_pixel((0, BAND_EDGE))
        band = QRectF(top_left, self.transform.map_to_pixel((1, -BAND_EDGE)))

        def get_vertical_line(level: float) -> list[float]:
            x = band.left() + level * band.width()
            return [x, band.top(), x, band.bottom()]

        for point_class, level in zip(classes, (0.0, 1.0), strict=True):
            outline = np.reshape([get_vertical_line(level), get_vertical_line(0.5)], (4, 2))
            self._fill_region(painter, outline[[0, 1, 3, 2]], point_class)
        self._paint_lines(
            painter,
            np.array([get_vertical_line(level) for level in GRID_LEVELS]),
            self.map_probabilities(np.eye(2)),
            np.array(get_vertical_line(0.5)),
        )
        for level in (0, *GRID_LEVELS, 1):
            x = get_vertical_line(level)[0]
            draw_text(
                painter, x, band.bottom() + 12, f"{level:.0%}", self.theme.muted, ALIGN_CENTER
            )
        title = elide_text(
            tr("Probability of {name}", name=classes[1].name), band.width(), TEXT_SIZE
        )
        y = band.bottom() + 30
        draw_text(
            painter, band.center().x(), y, title, self.theme.foreground, ALIGN_CENTER, TEXT_SIZE
        )
        offset = QPointF(0, -14)
        self._paint_corner_label(painter, classes[0], band.topLeft() + offset, ALIGN_LEFT)
        self._paint_corner_label(painter, classes[1], band.topRight() + offset, ALIGN_RIGHT)

    def _fill_region(self, painter: QPainter, outline: FloatArray, point_class: PointClass) -> None:
        if not self.theme.monochrome:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(apply_opacity(point_class.color, REGION_OPACITY))
            painter.drawPolygon(create_polygon(outline))

    def _paint_lines(
        self, painter: QPainter, grid: FloatArray, edges: FloatArray, boundaries: FloatArray
    ) -> None:
        """Paint three sets of segments, each with x1, y1, x2, y2 for every segment."""
        for segments, pen in (
            (grid, get_pen(self.theme.grid)),
            (edges, get_pen(self.theme.muted, 1.2)),
            (boundaries, get_pen(self.theme.foreground, 1.5)),
        ):
            painter.setPen(pen)
            draw_segments(painter, segments)

    def _paint_corner_label(
        self, painter: QPainter, point_class: PointClass, position: QPointF, align: float
    ) -> None:
        marker_width = 17
        max_width = abs(0.5 / self.transform.pixel_size[0]) - marker_width
        text = f"P({elide_text(point_class.name, max(max_width - 48, 12), TEXT_SIZE)}) = 1"
        left = position.x() - align * (marker_width + measure_text_width(text, TEXT_SIZE))
        draw_marker(painter, QPointF(left + 6, position.y()), 5.5, point_class, self.theme)
        draw_text(
            painter, left + marker_width, position.y(), text, self.theme.foreground, size=TEXT_SIZE
        )

    def _paint_query_point(
        self, painter: QPainter, classes: list[PointClass], probabilities: FloatArray
    ) -> None:
        pixel = QPointF(*self.map_probabilities(probabilities[:, None])[0])
        paint_crosshair(painter, pixel, self.theme)
        # List the probabilities beside the triangle's apex, where they cover no point.
        top = self._caption_bottom + LINE_HEIGHT / 2
        draw_text(painter, MARGIN, top, tr("Query point"), self.theme.muted)
        for row, (point_class, value) in enumerate(zip(classes, probabilities, strict=True), 1):
            y = top + row * LINE_HEIGHT
            draw_marker(painter, QPointF(MARGIN + 5, y), 4.5, point_class, self.theme)
            text = format_percent(value)
            draw_text(painter, MARGIN + 56, y, text, self.theme.foreground, ALIGN_RIGHT)


def _get_query_input(state: RenderState) -> FloatArray | None:
    """Return the model input of the query point or image, or None if there is none."""
    if state.scene.dataset.image_shape:
        return compute_query_image(state.scene).ravel()
    return np.array(state.query_point, float) if state.query_point else None
