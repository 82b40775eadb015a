"""Draws many small symbols efficiently, from a sprite atlas or as rasterized dots."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPixmap

from visualizer.common.limits import MAX_POINTS
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.drawing import (
    as_qt_array,
    create_image,
    draw_marker,
    draw_ring,
    preserve_painter_state,
)
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.dataset import PointClass

INDEX_MASK = np.uint32(2 ** MAX_POINTS.bit_length() - 1)
HASH_MULTIPLIER = np.uint32(2_654_435_761)  # 2³² over the golden ratio

DrawFunction = Callable[[QPainter, QPointF], None]


class SpriteAtlas:
    """Symbols rendered once into a single pixmap, and then copied to each position."""

    def __init__(
        self, draw_functions: Sequence[DrawFunction], radius: float, resolution: float
    ) -> None:
        self.resolution = resolution
        self.sprite_size = 2 * math.ceil(radius * resolution + 1)
        self.pixmap = QPixmap(self.sprite_size * len(draw_functions), self.sprite_size)
        self.pixmap.fill(QColor(0, 0, 0, 0))
        with QPainter(self.pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(resolution, resolution)
            for index, draw in enumerate(draw_functions):
                draw(painter, QPointF(index + 0.5, 0.5) * self.sprite_size / resolution)

    def paint(
        self, painter: QPainter, pixels: FloatArray, style_indices: IntArray | int = 0
    ) -> None:
        """Draw the sprites with the indices `style_indices` at `pixels` (2 × n)."""
        if pixels.size == 0:
            return
        # A row is: x, y; the source's left, top, width, height; two scales, rotation, opacity.
        rows = np.empty((pixels.shape[1], 10))
        rows[:] = 0, 0, 0, 0, self.sprite_size, self.sprite_size, 1, 1, 0, 1
        rows[:, :2] = np.rint(pixels.T * self.resolution)
        rows[:, 2] = style_indices * float(self.sprite_size)
        with preserve_painter_state(painter):
            _use_device_pixels(painter, self.resolution)
            fragments = as_qt_array(rows, QPainter.PixmapFragment)
            painter.drawPixmapFragments(fragments, len(rows), self.pixmap)


@lru_cache(maxsize=16)
def get_marker_sprites(
    classes: tuple[PointClass, ...], radius: float, theme: Theme, resolution: float, outlined: bool
) -> SpriteAtlas:
    """Return a cached atlas with a solid and then a hollow marker for each of `classes`."""
    draw_functions = [
        partial(
            draw_marker,
            radius=radius,
            point_class=point_class,
            theme=theme,
            hollow=hollow,
            outlined=outlined,
        )
        for point_class in classes
        for hollow in (False, True)
    ]
    return SpriteAtlas(draw_functions, 1.9 * radius + outlined, resolution)


@lru_cache(maxsize=16)
def get_ring_sprite(color: str, radius: float, width: float, resolution: float) -> SpriteAtlas:
    draw_function = partial(draw_ring, radius=radius, ring_pen=get_pen(color, width))
    return SpriteAtlas([draw_function], radius + width, resolution)


class DotRaster:
    """A map from pixels to the visible point's index, so that coloring is one lookup per pixel."""

    def __init__(
        self,
        pixels: FloatArray,
        point_ids: IntArray,
        radius: float,
        rect: QRectF,
        resolution: float,
    ) -> None:
        """Rasterize dots at `pixels` (2 × n), which must be at most `radius` outside `rect`."""
        self.resolution = resolution
        dot_radius = radius * resolution
        self._border = border = math.ceil(2 * dot_radius) + 1
        width, height = (
            math.ceil(side * resolution) + 2 * border for side in (rect.width(), rect.height())
        )
        self._shape = height, width
        column, row = (
            (coordinates * resolution + border).astype(np.int32) for coordinates in pixels
        )
        # Overlapping points are ordered pseudorandomly; otherwise the last class would hide the
        # others.
        # The priority is a hash of the point ID, with the point's index + 1 in the low bits.
        priorities = point_ids.astype(np.uint32) * HASH_MULTIPLIER & ~INDEX_MASK
        priorities |= np.arange(1, len(priorities) + 1, dtype=np.uint32)
        top_priorities = np.zeros(height * width, np.uint32)
        np.maximum.at(top_priorities, row * width + column, priorities)

        centers = np.flatnonzero(top_priorities != 0)
        row_offsets, column_offsets = np.mgrid[
            -int(dot_radius) : int(dot_radius) + 1, -int(dot_radius) : int(dot_radius) + 1
        ]
        offsets = (row_offsets * width + column_offsets)[
            row_offsets**2 + column_offsets**2 <= dot_radius**2
        ]
        priorities = top_priorities[centers]
        centers = centers + offsets[0]
        for offset in offsets - offsets[0]:
            top_priorities[offset:][centers] = priorities
        is_covered = top_priorities != 0
        self._covered_pixels = np.flatnonzero(is_covered)
        # Overlapping dots share one outline, so that a dense cluster keeps its class's color.
        outline_width = max(round(resolution * 0.7), 1)
        is_interior = is_covered.copy()
        for shift in (outline_width, outline_width * width):
            is_interior[shift:] &= is_covered[:-shift]
            is_interior[:-shift] &= is_covered[shift:]
        self._outline_indices = np.flatnonzero(~is_interior[self._covered_pixels])
        self._point_indices = (top_priorities[self._covered_pixels] & INDEX_MASK).astype(
            np.intp
        ) - 1

    def paint(self, painter: QPainter, color_indices: IntArray, palette: IntArray) -> None:
        """Paint the dots. `color_indices` has one column index of `palette` per point.

        `palette` holds premultiplied pixels: a row of fill colors and a row of outline colors.
        """
        pixel_indices = color_indices.take(self._point_indices)
        colors = palette[0].take(pixel_indices)
        colors[self._outline_indices] = palette[1].take(pixel_indices[self._outline_indices])
        pixel_buffer = np.zeros(self._shape, np.uint32)
        pixel_buffer.reshape(-1)[self._covered_pixels] = colors
        with preserve_painter_state(painter):
            _use_device_pixels(painter, self.resolution)
            target_rect = QRectF(-self._border, -self._border, *self._shape[::-1])
            painter.drawImage(target_rect, create_image(pixel_buffer))


def _use_device_pixels(painter: QPainter, resolution: float) -> None:
    painter.scale(1 / resolution, 1 / resolution)
    if abs(painter.deviceTransform().m11() - 1) < 1e-6:  # 1:1 scale: copy without filtering
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
