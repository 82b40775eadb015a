"""Maps pixel values and weights to colors, and paints them as sharp squares."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.drawing import create_image, is_raster, preserve_painter_state
from visualizer.rendering.theme import Theme, get_pen

# From the most negative value, through zero, to the most positive.
LIGHT_DIVERGING_COLORS = ("#17478f", "#6fa6d9", "#f7f7f7", "#ec8a6a", "#a3141f")
DARK_DIVERGING_COLORS = ("#9bd0ff", "#2f6cb8", "#1c2027", "#bf4a30", "#ffbf94")
GRAY_COLORS = ("#000000", "#ffffff")
COLOR_COUNT = 255  # odd, so that zero has the middle color
# A vector file's viewer may interpolate an image, so each pixel is stored as a block.
VECTOR_PIXELS_PER_UNIT = 4


class TileGrid(NamedTuple):
    """The dimensions of a grid of equal tiles."""

    column_count: int
    row_count: int
    tile_height: float


def compute_tile_grid(
    count: int, width: float, height: float, aspect_ratio: float, gap: float, label_height: float
) -> TileGrid:
    """Return the grid with the largest `count` tiles that fits `width` × `height`.

    `aspect_ratio` is a tile's width over its height. A grid without empty cells is preferred.
    """

    def create_grid(column_count: int) -> TileGrid:
        row_count = math.ceil(count / column_count)
        tile_height = min(
            ((width + gap) / column_count - gap) / aspect_ratio,
            (height + gap) / row_count - gap - label_height,
        )
        return TileGrid(column_count, row_count, max(tile_height, 1))

    return max(
        map(create_grid, range(1, count + 1)),
        key=lambda grid: grid.tile_height * (count / (grid.column_count * grid.row_count)) ** 0.5,
    )


def fit_image_rect(area: QRectF, shape: tuple[int, ...]) -> QRectF:
    """Return the largest rectangle in the center of `area` with the aspect ratio of `shape`."""
    scale = min(area.height() / shape[0], area.width() / shape[1])
    rect = QRectF(0, 0, scale * shape[1], scale * shape[0])
    rect.moveCenter(area.center())
    return rect


def compute_image_colors(
    images: FloatArray,
    value_range: tuple[float, float],
    is_rgb: bool,
    theme: Theme,
    color: str | None = None,
) -> IntArray:
    """Return the ARGB pixels of `images`, whose last axis holds the channels if `is_rgb`.

    Gray values run from the theme's background to `color`, by default its foreground.
    """
    low, high = value_range
    fractions = (images - low) / (high - low or 1)
    if is_rgb:
        return _pack_channels(fractions, theme)
    return _map_fractions(fractions, (theme.background, color or theme.foreground))


def compute_diverging_colors(
    values: FloatArray, limit: float, is_rgb: bool, theme: Theme
) -> IntArray:
    """Return the ARGB pixels of `values` on a diverging scale from −`limit` to `limit`.

    If `is_rgb`, the last axis holds the channels, and zero is middle gray.
    """
    fractions = 0.5 + 0.5 * values.clip(-limit, limit) / (limit or 1)
    if is_rgb:
        return _pack_channels(fractions, theme)
    if theme.monochrome:
        return _map_fractions(fractions, GRAY_COLORS)
    is_dark = QColor(theme.background).lightnessF() < 0.5
    return _map_fractions(fractions, DARK_DIVERGING_COLORS if is_dark else LIGHT_DIVERGING_COLORS)


def paint_pixels(painter: QPainter, rect: QRectF, pixels: IntArray, frame_pen: QPen | str) -> None:
    """Paint the ARGB `pixels` (rows, columns) into `rect`, framed by a pen or a color."""
    if not is_raster(painter):
        factor = math.ceil(VECTOR_PIXELS_PER_UNIT * rect.height() / len(pixels))
        pixels = pixels.repeat(factor, axis=0).repeat(factor, axis=1)
    pixels = np.ascontiguousarray(pixels)  # the image shares this memory
    with preserve_painter_state(painter):
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(rect, create_image(pixels, opaque=True))
        paint_frame(painter, rect, get_pen(frame_pen) if isinstance(frame_pen, str) else frame_pen)


def paint_frame(painter: QPainter, rect: QRectF, pen: QPen) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(rect)


def _map_fractions(fractions: FloatArray, colors: tuple[str, ...]) -> IntArray:
    indices = np.rint(np.nan_to_num(fractions).clip(0, 1) * (COLOR_COUNT - 1)).astype(np.uint8)
    return _create_color_table(colors).take(indices)


@cache
def _create_color_table(colors: tuple[str, ...]) -> IntArray:
    """Return `COLOR_COUNT` ARGB pixels that interpolate between the evenly spaced `colors`."""
    stops = np.array(
        [(color.redF(), color.greenF(), color.blueF()) for color in map(QColor, colors)]
    )
    positions = np.linspace(0, len(colors) - 1, COLOR_COUNT)
    channels = [np.interp(positions, np.arange(len(colors)), values) for values in stops.T]
    return _pack_channels(np.stack(channels, axis=-1))


def _pack_channels(fractions: FloatArray, theme: Theme | None = None) -> IntArray:
    """Return ARGB pixels from red, green and blue `fractions`, which are the last axis."""
    if theme and theme.monochrome:
        fractions = fractions.mean(axis=-1, keepdims=True).repeat(3, axis=-1)
    levels = np.rint(255 * np.nan_to_num(fractions).clip(0, 1)).astype(np.uint32)
    pixels: IntArray = 0xFF000000 | levels[..., 0] << 16 | levels[..., 1] << 8 | levels[..., 2]
    return pixels
