"""Projects floor positions and heights to pixels orthographically."""

import math

import numpy as np
from PySide6.QtCore import QRectF

from visualizer.model.array_types import FloatArray
from visualizer.rendering.chart import ViewTransform

ELEVATION_RANGE = (0, 90)  # never from below, where the floor would hide everything
# Limits of the total height, as multiples of the floor's diagonal.
MIN_HEIGHT_RATIO = 0.5
MAX_HEIGHT_RATIO = 1.0
SURFACE_HEIGHT_FRACTION = 0.65  # of the total height; the gap below keeps the floor visible
MAX_SURFACE_HEIGHT_RATIO = 0.48  # of the diagonal; more would show the nearest surface edge-on


class Camera:
    """An orthographic camera. Changing the azimuth does not change the floor's scale."""

    def __init__(self, angles: tuple[float, float], floor: ViewTransform, viewport: QRectF) -> None:
        azimuth = math.radians(angles[0])
        elevation = math.radians(np.clip(angles[1], *ELEVATION_RANGE))
        sin = math.sin(elevation)
        cos = math.cos(elevation)
        width = max(viewport.width(), 1)
        height = max(viewport.height(), 1)
        diagonal = min(width, height / (sin + MIN_HEIGHT_RATIO * cos))
        total_height = (height - diagonal * sin) / max(cos, 1e-6)
        total_height = min(
            max(total_height, MIN_HEIGHT_RATIO * diagonal), MAX_HEIGHT_RATIO * diagonal
        )
        self.right_vector = np.array([math.cos(azimuth), math.sin(azimuth)])
        self.near_vector = np.array([-math.sin(azimuth), math.cos(azimuth)])
        zoom = diagonal / math.hypot(floor.width, floor.height)
        self._floor_projection = zoom * np.column_stack([self.right_vector, sin * self.near_vector])
        surface_height = min(
            SURFACE_HEIGHT_FRACTION * total_height, MAX_SURFACE_HEIGHT_RATIO * diagonal
        )
        self.floor_height = 1 - total_height / surface_height  # the surfaces span heights 0 to 1
        self.height_in_pixels = surface_height * cos  # pixels from height 0 to height 1
        self.height_in_floor_units = surface_height / zoom  # the same length on the floor
        floor_center = np.array([floor.width, floor.height]) / 2
        center = (
            viewport.center().x(),
            viewport.center().y() + self.height_in_pixels * (1 + self.floor_height) / 2,
        )
        self._origin = center - floor_center @ self._floor_projection

    def project(
        self, positions: FloatArray, heights: FloatArray | float | None = None
    ) -> FloatArray:
        """Return the pixels (n × 2) of `positions` (n × 2, in floor pixels) at `heights`.

        If `heights` is None, the positions lie on the floor.
        """
        pixels: FloatArray = positions @ self._floor_projection + self._origin
        pixels[..., 1] -= self.height_in_pixels * (
            self.floor_height if heights is None else heights
        )
        return pixels

    def compute_lighting(self, slopes: FloatArray) -> FloatArray:
        """Return the brightness, from 0 to 1, of surfaces with x and y `slopes` (n × 2).

        The light source is at the upper left.
        """
        slopes = slopes * self.height_in_floor_units
        light_direction = 0.3 * self.near_vector - 0.6 * self.right_vector
        brightness: FloatArray = (0.74 - slopes @ light_direction) / np.sqrt(
            1 + (slopes**2).sum(axis=-1)
        )
        return brightness.clip(0, 1)
