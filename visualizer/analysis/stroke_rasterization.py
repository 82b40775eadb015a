"""Converts pen strokes to an image that is centered and scaled like the images of a dataset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from visualizer.model.array_types import FloatArray
from visualizer.scene.image_query import Stroke

MAX_MEASURED_IMAGES = 500
FOREGROUND_THRESHOLD = 0.25  # the coverage above which a pixel is in the bounding box
GRID_SIZE = 48  # the minimum side of the supersampled image
MAX_CURVE_POINTS = 300
MAX_STRETCH = 1.6  # of one axis relative to the other, so that a "1" stays narrow
MAX_RADIUS_FRACTION = 0.3  # of the smaller side of the bounding box
RADIUS_ITERATIONS = 3


@dataclass(frozen=True, eq=False)
class ImageStatistics:
    """The typical values and geometry of a dataset's images. Lengths are in pixels."""

    shape: tuple[int, ...]  # (H, W) or (H, W, 3)
    background: float  # the median value of the border pixels
    foreground: float  # the extreme value that is farthest from `background`
    box_size: FloatArray  # the mean width and height of the foreground's bounding box
    centroid: FloatArray  # the mean x and y of the foreground's center of mass
    foreground_area: float

    @classmethod
    def from_images(cls, images: FloatArray) -> Self:
        """Measure `images`, of shape (m, H, W) or (m, H, W, 3)."""
        subset = images[:: math.ceil(len(images) / MAX_MEASURED_IMAGES)]
        gray = subset.reshape(*subset.shape[:3], -1).mean(axis=3)
        background = float(np.median(np.hstack([gray[:, 0], gray[:, :, 0], gray[:, :, -1]])))
        foreground = float(max(gray.min(), gray.max(), key=lambda value: abs(value - background)))
        if foreground == background:
            size = np.array(gray.shape[:0:-1], float)
            return cls(images.shape[1:], background, foreground, size, size / 2, 1)
        coverage = ((gray - background) / (foreground - background)).clip(0)
        axes = (1, 2)  # reducing over the rows leaves x, and over the columns leaves y
        is_foreground = coverage > FOREGROUND_THRESHOLD
        box_size = [is_foreground.any(axis=axis).sum(axis=1).mean() for axis in axes]
        profiles = [coverage.sum(axis=(0, axis)) for axis in axes]
        centroid = [np.average(np.arange(len(mass)) + 0.5, weights=mass) for mass in profiles]
        return cls(
            images.shape[1:],
            background,
            foreground,
            np.maximum(box_size, 1),
            np.array(centroid),
            float(coverage.sum(axis=axes).mean()),
        )


def rasterize_strokes(strokes: Sequence[Stroke], statistics: ImageStatistics) -> FloatArray:
    """Return an image of `strokes`, of shape `statistics.shape`.

    The strokes are scaled to the typical bounding box and centered on the typical centroid, and
    the pen is as wide as it must be to cover the typical foreground area.
    """
    height, width = statistics.shape[:2]
    coverage = _compute_coverage(strokes, statistics) if strokes else np.zeros((height, width))
    image = statistics.background + coverage * (statistics.foreground - statistics.background)
    channel_count = math.prod(statistics.shape[2:])
    return image.repeat(channel_count).reshape(statistics.shape)


def shift_image(image: FloatArray, shift: tuple[int, int], background: float) -> FloatArray:
    """Return `image` moved by `shift` (right, down). Vacated pixels get `background`."""
    right, down = shift
    height, width = image.shape[:2]
    shifted = np.roll(image, (down, right), axis=(0, 1))
    shifted[~np.isin(np.arange(height) - down, np.arange(height))] = background
    shifted[:, ~np.isin(np.arange(width) - right, np.arange(width))] = background
    return shifted


def _compute_coverage(strokes: Sequence[Stroke], statistics: ImageStatistics) -> FloatArray:
    """Return the fraction of each pixel that the pen covers, with shape (H, W)."""
    height, width = statistics.shape[:2]
    factor = math.ceil(GRID_SIZE / max(height, width))
    xs, ys = ((np.arange(side * factor) + 0.5) / factor for side in (width, height))
    curve = _interpolate_strokes(strokes)
    area_fraction = statistics.foreground_area / (height * width)
    max_radius = MAX_RADIUS_FRACTION * float(statistics.box_size.min())
    radius = max_radius / 2
    # The radius determines the space that is left for the curve, which determines the radius.
    for _ in range(RADIUS_ITERATIONS):
        x, y = _fit_curve(curve, radius, statistics).T
        dx = np.subtract.outer(x, xs, dtype=np.float32)[:, None, :]
        dy = np.subtract.outer(y, ys, dtype=np.float32)[:, :, None]
        distances = np.sqrt((dx**2 + dy**2).min(axis=0))
        radius = min(float(np.quantile(distances, area_fraction)), max_radius)
    subpixels = ((radius - distances.astype(float)) * factor + 0.5).clip(0, 1)
    coverage: FloatArray = subpixels.reshape(height, factor, width, factor).mean(axis=(1, 3))
    return coverage


def _interpolate_strokes(strokes: Sequence[Stroke]) -> FloatArray:
    """Return evenly spaced points along `strokes`, with shape (n, 2)."""
    arc_lengths = [
        np.cumsum([0, *(math.dist(start, end) for start, end in pairwise(stroke))])
        for stroke in strokes
    ]
    spacing = sum(lengths[-1] for lengths in arc_lengths) / MAX_CURVE_POINTS or 1
    parts = []
    for stroke, lengths in zip(strokes, arc_lengths, strict=True):
        positions = np.linspace(0, lengths[-1], math.ceil(lengths[-1] / spacing) + 1)
        parts.append([np.interp(positions, lengths, values) for values in np.transpose(stroke)])
    return np.hstack(parts).T


def _fit_curve(curve: FloatArray, radius: float, statistics: ImageStatistics) -> FloatArray:
    """Return `curve` (n × 2) in pixels, such that a pen of `radius` fills the typical box."""
    scales = (statistics.box_size - 2 * radius) / np.maximum(np.ptp(curve, axis=0), 1e-6)
    curve = curve * np.minimum(scales, MAX_STRETCH * scales.min())
    min_offset = radius - curve.min(axis=0)
    max_offset = np.array(statistics.shape[1::-1]) - radius - curve.max(axis=0)
    offset = np.clip(statistics.centroid - curve.mean(axis=0), min_offset, max_offset)
    fitted: FloatArray = curve + offset
    return fitted
