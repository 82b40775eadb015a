"""Converts scenes and images to grayscale, for printing."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from PySide6.QtGui import QImage

from visualizer.rendering.theme import Theme
from visualizer.scene.scene import Scene


def convert_scene_to_grayscale(scene: Scene, theme: Theme) -> Scene:
    """Return `scene` with gray class colors from `theme`.

    Markers distinguish the classes. Pies and dots have no marker, so a few grays alternate.
    """
    grays = cycle((theme.foreground, theme.disabled, theme.muted))
    classes = tuple(
        replace(point_class, color=next(grays)) for point_class in scene.dataset.classes
    )
    return replace(scene, dataset=replace(scene.dataset, classes=classes))


def convert_image_to_grayscale(image: QImage) -> QImage:
    """Return a gray copy of `image`. Unlike Qt's grayscale formats, it keeps the alpha channel."""
    gray_image = image.copy()
    pixels = np.frombuffer(gray_image.bits(), np.uint32).reshape(gray_image.height(), -1)
    for row in pixels:  # row by row, since an image can take a gigabyte
        level = (11 * (row >> 16 & 255) + 16 * (row >> 8 & 255) + 5 * (row & 255)) // 32
        row[:] = row & 0xFF000000 | level * 0x010101
    return gray_image
