"""Paints a dataset's images at a small size."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from visualizer.model.array_types import IntArray
from visualizer.rendering.panels.images.pixels import (
    compute_image_colors,
    compute_tile_grid,
    fit_image_rect,
    paint_pixels,
)
from visualizer.rendering.theme import Theme
from visualizer.scene.dataset import Dataset

THUMBNAIL_CLASS_COUNT = 6


def compute_sample_colors(dataset: Dataset, index: int, theme: Theme) -> IntArray:
    """Return the ARGB pixels of the image `index`, in the color of its class if it is gray."""
    image = dataset.images[index]
    color = dataset.classes[dataset.labels[index]].color
    return compute_image_colors(image, dataset.value_range, image.ndim == 3, theme, color)


def paint_dataset_thumbnail(
    painter: QPainter, rect: QRectF, dataset: Dataset, theme: Theme
) -> None:
    """Paint the first image of each of the first classes of `dataset` into `rect`."""
    indices = np.unique(dataset.labels, return_index=True)[1][:THUMBNAIL_CLASS_COUNT].tolist()
    grid = compute_tile_grid(len(indices), rect.width(), rect.height(), 1, 0, 0)
    side = grid.tile_height
    left = rect.center().x() - side * grid.column_count / 2
    top = rect.center().y() - side * grid.row_count / 2
    for position, index in enumerate(indices):
        row, column = divmod(position, grid.column_count)
        cell = QRectF(left + column * side, top + row * side, side, side).adjusted(1, 1, -1, -1)
        pixels = compute_sample_colors(dataset, index, theme)
        paint_pixels(painter, fit_image_rect(cell, pixels.shape), pixels, theme.background)
