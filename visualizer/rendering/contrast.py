"""Derives marker outline colors that contrast with every shaded region."""

from functools import lru_cache

import numpy as np
from PySide6.QtGui import QColor

from visualizer.model.array_types import FloatArray

# Relative luminances that give more than 3:1 against the most saturated region of each theme. The
# excess allows for antialiasing.
MAX_LUMINANCE_ON_LIGHT = 0.09
MIN_LUMINANCE_ON_DARK = 0.42
MIN_EDGE_BLEND = 0.3  # so that overlapping markers of one class stay distinct


@lru_cache(maxsize=256)
def compute_outline_color(color: str, background: str, min_blend: float = MIN_EDGE_BLEND) -> str:
    """Blend `color` with black or white until it contrasts with the regions on `background`.

    `min_blend`, from 0 to 1, is the smallest fraction of black or white.
    """
    is_light = _compute_luminance(_get_rgb(background)) > 0.5
    fractions = np.linspace(min_blend, 1, 50)[:, None]
    blends = _get_rgb(color) * (1 - fractions) + (0 if is_light else fractions)
    luminances = _compute_luminance(blends)
    has_contrast = (
        luminances <= MAX_LUMINANCE_ON_LIGHT if is_light else luminances >= MIN_LUMINANCE_ON_DARK
    )
    return QColor.fromRgbF(*blends[has_contrast.argmax()].tolist()).name()


def _get_rgb(color: str) -> FloatArray:
    qt_color = QColor(color)
    return np.array([qt_color.redF(), qt_color.greenF(), qt_color.blueF()])


def _compute_luminance(rgb: FloatArray) -> FloatArray:
    """Return the WCAG relative luminance of the sRGB values `rgb`, of shape (..., 3)."""
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return np.asarray(linear @ (0.2126, 0.7152, 0.0722))
