"""Class colors and markers are distinguishable, including with color vision deficiency."""

import re
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter

from visualizer.common.limits import MAX_CLASSES
from visualizer.rendering.markers import get_marker_path
from visualizer.scene.class_styles import CLASS_COLORS, MARKER_SHAPES, MARKERS

# Machado, Oliveira and Fernandes (2009), at full severity. They act on linear RGB.
VISION_MATRICES = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
# Ottosson's Oklab, where distance follows perceived difference and black to white is 1.
RGB_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
CONES_TO_LAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]

OKABE_ITO = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442"]


def to_linear_rgb(color):
    rgb = np.array(list(bytes.fromhex(color[1:]))) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def compute_min_distance(colors, vision):
    simulated = [np.clip(VISION_MATRICES[vision] @ to_linear_rgb(color), 0, 1) for color in colors]
    labs = [CONES_TO_LAB @ np.cbrt(RGB_TO_CONES @ rgb) for rgb in simulated]
    return min(np.linalg.norm(a - b) for a, b in combinations(labs, 2))


def compute_contrast_ratio(*pair):
    darker, lighter = sorted(to_linear_rgb(color) @ [0.2126, 0.7152, 0.0722] for color in pair)
    return (lighter + 0.05) / (darker + 0.05)


def rasterize_marker(name, radius):
    """Return the per-pixel coverage of marker `name`, with shape (4 × radius, 4 × radius)."""
    side = 4 * radius
    image = QImage(side, side, QImage.Format.Format_Alpha8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(radius, radius)
        painter.fillPath(get_marker_path(name), Qt.GlobalColor.black)
    return np.frombuffer(image.constBits(), np.uint8).reshape(side, side) / 255


def test_every_class_has_unique_color_and_marker():
    assert len(CLASS_COLORS) == len(MARKERS) == len(set(MARKERS)) == MAX_CLASSES
    assert all(re.fullmatch("#[0-9a-f]{6}", color) for color in CLASS_COLORS)
    assert compute_min_distance(CLASS_COLORS, "normal") > 0.08


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_first_ten_colors_are_as_distinct_as_okabe_ito_palette(vision):
    reference_distance = min(
        compute_min_distance(OKABE_ITO, vision_type) for vision_type in VISION_MATRICES
    )
    assert compute_min_distance(CLASS_COLORS[:10], vision) > reference_distance > 0.07


@pytest.mark.parametrize(
    ("vision", "pair"),
    [
        ("protanopia", ["#ff7f0e", "#2ca02c"]),
        ("deuteranopia", ["#d62728", "#2ca02c"]),
        ("tritanopia", ["#2090f0", "#00a878"]),
    ],
)
def test_vision_simulation_merges_known_confusable_pairs(vision, pair):
    assert compute_min_distance(pair, "normal") > 0.2
    assert compute_min_distance(pair, vision) < 0.05


def test_colors_contrast_with_light_and_dark_backgrounds():
    assert min(compute_contrast_ratio(color, "#ffffff") for color in CLASS_COLORS) > 2
    assert min(compute_contrast_ratio(color, "#14171c") for color in CLASS_COLORS) > 3


def test_markers_rasterize_differently_at_small_size():
    coverages = {name: rasterize_marker(name, radius=6) for name in MARKERS}
    for a, b in combinations(MARKERS, 2):
        assert np.sum(np.abs(coverages[a] - coverages[b]) > 0.5) >= 4, (a, b)


@pytest.mark.parametrize("name", MARKERS)
def test_markers_are_centered_with_area_near_unit_circle(name):
    radius = 100
    coverage = rasterize_marker(name, radius)
    y, x = (np.indices(coverage.shape) + 0.5) / radius - 2
    assert 0.78 < coverage.sum() / (np.pi * radius**2) < 1.01
    assert np.hypot(x, y)[coverage > 0.5].max() <= 1.45
    assert np.hypot(np.average(x, weights=coverage), np.average(y, weights=coverage)) < 0.01
    assert get_marker_path(name).contains(QPointF(0, 0)) == (name in MARKER_SHAPES)


def test_triangle_points_up_in_screen_coordinates():
    assert get_marker_path("triangle").contains(QPointF(0, -1.2))
    assert not get_marker_path("triangle").contains(QPointF(0, 1.2))
