"""Paints and hit-tests the visible points: as markers, or as dots if there are too many."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.contrast import compute_outline_color
from visualizer.rendering.drawing import (
    compute_premultiplied_pixels,
    draw_marker,
    draw_ring,
    is_raster,
)
from visualizer.rendering.plot_layers.point_stacks import (
    MIN_LABELED_RADIUS,
    PointStack,
    create_point_stacks,
    find_dense_grid_spacing,
    group_coincident_points,
)
from visualizer.rendering.plot_layers.sprites import DotRaster, get_marker_sprites, get_ring_sprite
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.dataset import Dataset, PointClass

MARKER_RADIUS = 6
MIN_MARKER_RADIUS = 3
MAX_MARKERS = 3_000  # distinct visible positions; above this, points are drawn as dots
MAX_RING_COVERAGE = 0.03  # fraction of the plot's area above which rings would merge
CROWDED_MARKER_COUNT = 500  # more markers would cover the boundaries
MAX_UNCACHED_STACKS = 60
DOT_OPACITIES = (0.9, 0.4)  # (training, test); dots are too small to be drawn hollow
MISCLASSIFIED_DARKENING = 0.55
MAX_RASTER_RESOLUTION = 3
MAX_SPRITE_RESOLUTION = 12  # above this, and in vector output, markers are drawn as paths
EDGE_TOLERANCE = 1e-6  # pixels; a point on the edge is in view
MARKER_OVERHANG = 12  # pixels; a marker this far outside the plot can still overlap it


class SymbolStyle(NamedTuple):
    """How a plot draws its points, so that the legend can match it."""

    uses_dots: bool
    uses_rings: bool  # for misclassified points; otherwise markers are outlined, dots darkened
    has_stacks: bool
    shows_counts: bool = True  # on stacks; otherwise only their size differs
    has_misclassified: bool = True  # in the view


class PointLayer:
    """The points in pixel coordinates. They change less often than weights, so frames reuse it."""

    def __init__(
        self,
        dataset: Dataset,
        test_mask: BoolArray,
        transform: ViewTransform,
        theme: Theme,
        draw_unclipped: bool = False,
    ) -> None:
        """Map `dataset` to pixels with `transform`, and group the coincident points.

        With `draw_unclipped`, a marker is drawn whole or omitted, never clipped at the plot's edge.
        """
        self.draw_unclipped = draw_unclipped
        self.dataset = dataset
        self.transform = transform
        self.theme = theme
        self._test_mask = test_mask
        pixels = transform.to_pixels(dataset.xy)
        inside_mask = self._compute_inside_mask(pixels, EDGE_TOLERANCE)
        self.outside_indices = np.flatnonzero(~inside_mask)
        # Markers just outside the plot are partly visible. Dots are too small for that.
        if not draw_unclipped and len(dataset) - len(self.outside_indices) <= MAX_MARKERS:
            overhang_mask = self._compute_inside_mask(pixels, MARKER_OVERHANG)
            inside_mask = (
                overhang_mask if np.count_nonzero(overhang_mask) <= MAX_MARKERS else inside_mask
            )
        self._visible_indices = None if inside_mask.all() else np.flatnonzero(inside_mask)
        self.pixels = self._select_visible(pixels)
        self.labels = self._select_visible(dataset.labels)
        # Even style indices are solid (training points), and odd ones are hollow (test points).
        self._style_indices = 2 * self.labels + self._select_visible(test_mask)
        groups = group_coincident_points(self._select_visible(dataset.xy), MAX_MARKERS)
        count = len(groups[1] if groups else self.labels)
        self.uses_dots = groups is None
        self.is_crowded = count > CROWDED_MARKER_COUNT
        # The radius decreases with density. It is quantized, so that adding one point rarely
        # resizes the markers.
        density = max(count * 1_200 / (transform.width * transform.height), 1)
        radius = max(round(2 * MARKER_RADIUS / density**0.3) / 2, MIN_MARKER_RADIUS)
        grid_spacing = find_dense_grid_spacing(self.pixels, *groups) if groups else None
        if grid_spacing is not None:  # neighbors touch at most
            radius = min(radius, max(math.floor(grid_spacing) / 2, MIN_MARKER_RADIUS))
        dot_radius = 2.0 if count < 30_000 else 1.3
        self.radius = dot_radius if self.uses_dots else radius
        plot_side = min(transform[1:])
        self.stacks: list[PointStack] = []
        if groups:
            create_stacks = partial(
                create_point_stacks,
                self.pixels,
                self._style_indices,
                *groups,
                radius,
                plot_side,
                theme.monochrome,
            )
            self.stacks = create_stacks(shows_counts=True) if grid_spacing is None else []
            if not self.stacks or self.stacks[-1].radius < MIN_LABELED_RADIUS:
                self.stacks = create_stacks(shows_counts=False)
        self._is_single = groups[1][groups[0]] == 1 if groups else True
        self._dot_raster: DotRaster | None = None
        self._stack_image: QImage | None = None

    def is_valid_for(
        self, dataset: Dataset, test_mask: BoolArray, transform: ViewTransform
    ) -> bool:
        return (
            dataset is self.dataset and test_mask is self._test_mask and transform == self.transform
        )

    def find_nearest(self, pixel: QPointF, hit_radius: float = 0) -> int | None:
        """Return the index of the point nearest to `pixel` within `hit_radius`, or None.

        Ties go to the point that is drawn on top.
        """
        hit_radius = max(self.radius + 4, hit_radius)
        if self.stacks and self.stacks[-1].radius > hit_radius:
            for stack in reversed(self.stacks):
                if QLineF(stack.center, pixel).length() < stack.radius:
                    pixel = stack.center
                    break
        candidates = self._find_in_x_range(pixel, pixel, hit_radius)
        distances = np.hypot(*(self.pixels[:, candidates].T - (pixel.x(), pixel.y())).T)
        if len(candidates) == 0 or distances.min() > hit_radius:
            return None
        return int(self._to_dataset_indices(candidates[distances == distances.min()])[-1])

    def compute_brush_mask(self, start: QPointF, end: QPointF, radius: float) -> BoolArray:
        """Return a mask of the points within `radius` pixels of the segment `start` to `end`."""
        candidates = self._find_in_x_range(start, end, radius)
        direction = np.array([end.x() - start.x(), end.y() - start.y()])
        offsets = self.pixels[:, candidates].T - (start.x(), start.y())
        fractions = np.clip(offsets @ direction / max(direction @ direction, 1e-9), 0, 1)
        brush_mask = np.zeros(len(self.dataset), bool)
        brush_mask[
            self._to_dataset_indices(
                candidates[np.hypot(*(offsets - np.outer(fractions, direction)).T) <= radius]
            )
        ] = True
        return brush_mask

    def is_rect_empty(self, rect: QRectF) -> bool:
        """Return whether a label at `rect` would cover no point."""
        margin = self.radius + 2
        y = self.pixels[1, self._find_in_x_range(rect.topLeft(), rect.topRight(), margin)]
        return not ((y > rect.top() - margin) & (y < rect.bottom() + margin)).any()

    def get_symbol_style(self, misclassified: BoolArray) -> SymbolStyle:
        misclassified = self._select_visible(misclassified)
        count = np.count_nonzero(misclassified & self._is_single)
        return SymbolStyle(
            self.uses_dots,
            # An outline would be invisible on a black marker.
            self._can_draw_rings(count) or (self.theme.monochrome and not self.uses_dots),
            bool(self.stacks),
            not self.stacks or self.stacks[-1].shows_count,
            bool(misclassified.any()),
        )

    def paint(self, painter: QPainter, misclassified: BoolArray) -> None:
        """Paint the visible points, marking those set in the dataset-wide mask `misclassified`."""
        uses_rings = self.get_symbol_style(misclassified).uses_rings
        misclassified = self._select_visible(misclassified)
        misclassified_indices = np.flatnonzero(misclassified & self._is_single)
        width = 1.3 if self.radius > 3.5 else 1
        if self.uses_dots:
            color_indices = self._style_indices + np.uint8(2 * len(self.dataset.classes)) * (
                misclassified & (not uses_rings)
            )
            palette = _compute_dot_palette(self.dataset.classes, self.theme)
            self._get_dot_raster(painter).paint(painter, color_indices, palette)
        else:
            self._paint_markers(painter, np.flatnonzero(~misclassified & self._is_single))
            self._paint_stacks(painter)
            for stack in self.stacks:
                stack.paint_misclassified(
                    painter, misclassified, 2.5 if uses_rings else 0.5, self.theme
                )
        if uses_rings:
            self._paint_rings(painter, misclassified_indices, self.theme.foreground, 2, width)
        if not self.uses_dots:  # drawn last, so that no ring covers them
            self._paint_markers(painter, misclassified_indices, outlined=not uses_rings)

    def paint_highlights(self, painter: QPainter, indices: IntArray) -> None:
        mask = np.zeros(len(self.dataset), bool)
        mask[indices] = True
        mask = self._select_visible(mask)
        accent = self.theme.accent
        if self.uses_dots and not self._can_draw_rings(np.count_nonzero(mask)):
            colors = compute_premultiplied_pixels(accent, np.array([0.0, 1.0]))
            self._get_dot_raster(painter).paint(
                painter, mask.astype(np.uint8), np.stack([colors, colors])
            )
        else:
            self._paint_rings(painter, np.flatnonzero(mask), accent, 5, 2.5)

    def _can_draw_rings(self, count: int | np.integer) -> bool:
        area = math.pi * max(self.radius * 1.35 + 2, 8) ** 2
        return bool(
            count * area <= MAX_RING_COVERAGE * self.transform.width * self.transform.height
        )

    def _paint_stacks(self, painter: QPainter) -> None:
        resolution = _get_resolution(painter)
        if len(self.stacks) <= MAX_UNCACHED_STACKS or resolution > MAX_RASTER_RESOLUTION:
            for stack in self.stacks:
                stack.paint(painter, self.dataset.classes, self.theme)
            return
        if not self._stack_image or self._stack_image.devicePixelRatio() != resolution:
            size = (self.transform.rect.size() * resolution).toSize()
            self._stack_image = image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(resolution)
            image.fill(QColor(0, 0, 0, 0))
            with QPainter(image) as image_painter:
                image_painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for stack in self.stacks:
                    stack.paint(image_painter, self.dataset.classes, self.theme)
        painter.drawImage(QPointF(), self._stack_image)

    def _paint_markers(self, painter: QPainter, indices: IntArray, outlined: bool = False) -> None:
        pixels = self.pixels.take(indices, axis=1)
        style_indices = self._style_indices[indices]
        classes = self.dataset.classes
        if (resolution := _get_resolution(painter)) <= MAX_SPRITE_RESOLUTION:
            get_marker_sprites(classes, self.radius, self.theme, resolution, outlined).paint(
                painter, pixels, style_indices
            )
        else:
            for (x, y), style_index in zip(pixels.T.tolist(), style_indices.tolist(), strict=True):
                point_class = classes[style_index // 2]
                hollow = bool(style_index % 2)
                draw_marker(
                    painter, QPointF(x, y), self.radius, point_class, self.theme, hollow, outlined
                )

    def _paint_rings(
        self, painter: QPainter, indices: IntArray, color: str, gap: float, width: float
    ) -> None:
        pixels = self.pixels.take(indices, axis=1)
        radius = self.radius * 1.35 + gap
        if (resolution := _get_resolution(painter)) <= MAX_SPRITE_RESOLUTION:
            get_ring_sprite(color, radius, width, resolution).paint(painter, pixels)
        else:
            for x, y in pixels.T.tolist():
                draw_ring(painter, QPointF(x, y), radius, get_pen(color, width))

    def _get_dot_raster(self, painter: QPainter) -> DotRaster:
        resolution = min(_get_resolution(painter), MAX_RASTER_RESOLUTION)
        if self._dot_raster is None or self._dot_raster.resolution != resolution:
            point_ids = self._select_visible(self.dataset.point_ids)
            self._dot_raster = DotRaster(
                self.pixels, point_ids, self.radius, self.transform.rect, resolution
            )
        return self._dot_raster

    def _compute_inside_mask(self, pixels: FloatArray, margin: float) -> BoolArray:
        (x, y) = pixels
        (_, width, height) = self.transform
        inside_mask: BoolArray = (
            (x >= -margin) & (x <= width + margin) & (y >= -margin) & (y <= height + margin)
        )
        return inside_mask

    def _find_in_x_range(self, start: QPointF, end: QPointF, hit_radius: float) -> IntArray:
        """Prefilter the visible points by x: between `start` and `end`, plus `hit_radius`."""
        left, right = sorted((start.x(), end.x()))
        return np.flatnonzero(
            (self.pixels[0] >= left - hit_radius) & (self.pixels[0] <= right + hit_radius)
        )

    def _select_visible(self, values: np.ndarray) -> np.ndarray:
        return (
            values if self._visible_indices is None else values.take(self._visible_indices, axis=-1)
        )

    def _to_dataset_indices(self, visible_indices: IntArray) -> IntArray:
        return (
            visible_indices
            if self._visible_indices is None
            else self._visible_indices[visible_indices]
        )


@lru_cache(maxsize=4)
def _compute_dot_palette(classes: tuple[PointClass, ...], theme: Theme) -> IntArray:
    """Return the fill colors and the outline colors of `classes`, as two rows."""
    fill_colors = [point_class.color for point_class in classes]
    outline_colors = [compute_outline_color(color, theme.background, 0) for color in fill_colors]
    # A test point's fill is translucent, so its contrast comes from an opaque outline.
    return np.stack(
        [
            _compute_dot_colors(fill_colors, np.array(DOT_OPACITIES), theme),
            _compute_dot_colors(outline_colors, np.ones(len(DOT_OPACITIES)), theme),
        ]
    )


def _compute_dot_colors(colors: list[str], opacities: FloatArray, theme: Theme) -> IntArray:
    """Return a premultiplied pixel per style index, followed by the darkened versions."""
    return np.concatenate(
        [
            compute_premultiplied_pixels(color, opacities * (1 - darkening))
            + compute_premultiplied_pixels(theme.foreground, np.array([darkening]))
            for darkening in (0, MISCLASSIFIED_DARKENING)
            for color in colors
        ]
    )


def _get_resolution(painter: QPainter) -> float:
    """Return the device pixels per logical pixel, or infinity for vector output."""
    return painter.deviceTransform().m11() if is_raster(painter) else math.inf
