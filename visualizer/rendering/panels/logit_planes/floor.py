"""Paints the floor of the 3D chart: its points, its axes and the height axis."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter

from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.rendering.axis import Axis
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_marker,
    draw_text,
    elide_text,
    is_raster,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.panels.logit_planes.camera import Camera
from visualizer.rendering.panels.logit_planes.height_scale import HeightScale
from visualizer.rendering.plot_layers.sprites import get_marker_sprites
from visualizer.rendering.theme import TEXT_SIZE, Theme, get_pen
from visualizer.scene.dataset import Dataset
from visualizer.scene.view_range import ViewRange

FLOOR_SIZE = 100
MAX_FLOOR_POINTS = 800
CROWDED_POINT_COUNT = 250
LABEL_HEIGHT = 15


class Floor:
    """The view range as a rectangle in floor pixels, with a sample of the points in it."""

    def __init__(self, view: ViewRange, dataset: Dataset) -> None:
        aspect = (view.span / view.span.max()).clip(0.25, 1) if dataset.equal_axes else np.ones(2)
        width, height = (FLOOR_SIZE * aspect).tolist()
        self.transform = ViewTransform(view, width, height)
        self.dataset = dataset
        self.corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
        sample = np.random.default_rng(0).choice(
            len(dataset), min(len(dataset), MAX_FLOOR_POINTS), False
        )
        xy = dataset.xy[:, sample].T
        self.sample_indices = sample[((xy >= view.low) & (xy <= view.high)).all(axis=1)]
        self.sample_pixels = self.transform.to_pixels(dataset.xy[:, self.sample_indices]).T

    def map_to_data(self, floor_positions: FloatArray) -> FloatArray:
        """Convert `floor_positions` (n × 2) to data coordinates (2 × n)."""
        positions: FloatArray = (
            self.transform.origin + self.transform.pixel_size * floor_positions
        ).T
        return positions

    def paint_points(
        self, painter: QPainter, camera: Camera, test_mask: BoolArray, theme: Theme
    ) -> None:
        pixels = camera.project(self.sample_pixels)
        classes = self.dataset.classes
        width = np.ptp(camera.project(self.corners)[:, 0])
        radius = (4 if width > 480 else 3) - (len(pixels) > CROWDED_POINT_COUNT) / 2
        labels = self.dataset.labels[self.sample_indices]
        hollow = test_mask[self.sample_indices]
        if is_raster(painter):
            sprites = get_marker_sprites(
                classes, radius, theme, painter.deviceTransform().m11(), False
            )
            sprites.paint(painter, pixels.T, 2 * labels + hollow)
        else:
            for pixel, label, is_hollow in zip(pixels, labels, hollow, strict=True):
                draw_marker(painter, QPointF(*pixel), radius, classes[label], theme, is_hollow)

    def paint_axes(self, painter: QPainter, camera: Camera, theme: Theme) -> None:
        """Paint the x₁ and x₂ axes along the two edges nearest to `camera`."""
        corners = camera.project(self.corners)
        view = self.transform.view
        # Each edge is a pair of corner indices, from the axis's low end to its high end.
        for index, edges in enumerate(([[3, 2], [0, 1]], [[3, 0], [2, 1]])):
            # If both edges are equally near, choose the one on the right.
            start, end = max(corners[edges], key=lambda edge: edge.sum(axis=0) @ (1e-6, 1))
            length = math.dist(start, end)
            if length < 60:
                continue  # too foreshortened to be legible
            axis = Axis(True, theme)
            axis.min_tick_spacing = max(length / 5, 44)
            axis.compute_ticks(view.low[index], view.high[index], length)
            # Text runs left to right, or upward on a vertical edge.
            sign = 1 if (end - start) @ (1, -1e-6) > 0 else -1
            with preserve_painter_state(painter):
                painter.translate(*(start + end) / 2)
                painter.rotate(math.degrees(math.atan2(*sign * (end - start)[::-1])))
                for fraction, label in axis.ticks:
                    x = sign * (fraction - 0.5) * length
                    if abs(x) + measure_text_width(label) / 2 < length / 2:
                        painter.setPen(get_pen(theme.disabled))
                        painter.drawLine(QLineF(x, 0, x, 3))
                        draw_text(painter, x, 12, label, theme.muted, ALIGN_CENTER)
                title = elide_text(self.dataset.axis_titles[index], length - 40, TEXT_SIZE)
                draw_text(painter, 0, 29, title, theme.foreground, ALIGN_CENTER, TEXT_SIZE)

    def paint_height_axis(
        self, painter: QPainter, camera: Camera, height_scale: HeightScale, theme: Theme
    ) -> None:
        """Paint the vertical axis at the leftmost corner, where no surface can cover it."""
        corner = self.corners[np.argmin(self.corners @ camera.right_vector)]
        ticks = height_scale.compute_ticks()
        top = ticks[-1][0] if height_scale.is_probability_scale else 1
        (x, bottom_y) = camera.project(corner)
        (_, top_y) = camera.project(corner, top)
        if bottom_y - top_y < 2 * LABEL_HEIGHT:
            return
        painter.setPen(get_pen(theme.muted, opacity=0.55))
        painter.drawLine(QLineF(x, bottom_y, x, top_y))
        name = "a" if height_scale.is_probability_scale else "z"
        draw_text(painter, x, top_y - 17, name, theme.foreground, ALIGN_CENTER, TEXT_SIZE)
        previous_y = math.inf
        for height, label in ticks:
            if previous_y - (y := camera.project(corner, height)[1]) >= LABEL_HEIGHT:
                painter.setPen(get_pen(theme.muted, opacity=0.55))
                painter.drawLine(QLineF(x - 4, y, x, y))
                draw_text(painter, x - 7, y, label, theme.muted, ALIGN_RIGHT)
                previous_y = y
