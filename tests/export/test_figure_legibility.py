"""Test marker contrast, and that labels and legends neither overlap nor leave the page."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    read_pixels,
    read_svg_texts,
    run_export,
    save_to_directory,
)
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from window_driver import to_rgb_array

from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import draw_badge
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.plot_layers.class_tags import lay_out_class_tags
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.plot_layers.sprites import get_marker_sprites
from visualizer.rendering.theme import LIGHT_THEME, THEMES, apply_opacity
from visualizer.scene.class_styles import CLASS_COLORS, MARKERS
from visualizer.scene.dataset import Dataset, PointClass
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.view_range import ViewRange

pytestmark = pytest.mark.usefixtures("qapp")

CELL_SIZE = 24


def compute_luminance(rgb):
    """Return the relative luminance of 8-bit `rgb` values, as WCAG 2 defines it."""
    srgb = rgb / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("hollow", [False, True])
@pytest.mark.parametrize("radius", [3, 6])
@pytest.mark.parametrize("theme_name", THEMES)
def test_every_marker_reaches_3_to_1_on_every_region(theme_name, radius, hollow):
    theme = THEMES[theme_name]
    classes = tuple(map(PointClass, MARKERS, CLASS_COLORS, MARKERS, strict=True))
    count = len(classes)
    image = QImage(count * CELL_SIZE, count * CELL_SIZE, QImage.Format_RGB32)
    image.fill(QColor(theme.background))
    rows, columns = np.indices((count, count)).reshape(2, -1)
    with QPainter(image) as painter:
        for row, color in enumerate(CLASS_COLORS):
            region = QRectF(0, row * CELL_SIZE, image.width(), CELL_SIZE)
            painter.fillRect(region, apply_opacity(color, theme.region_opacity_range[1]))
        get_marker_sprites(classes, radius, theme, 1, False).paint(
            painter, (np.array([columns, rows]) + 0.5) * CELL_SIZE, 2 * columns + hollow
        )
    luminance = compute_luminance(to_rgb_array(image)) + 0.05
    cells = luminance.reshape(count, CELL_SIZE, count, CELL_SIZE).swapaxes(1, 2)
    region_luminance = cells[:, :, :1, :1]
    ratios = np.maximum(cells / region_luminance, region_luminance / cells)
    # One such pixel would not show a shape, so require half of the circumference.
    assert (ratios >= 3).sum(axis=(2, 3)).min() >= np.pi * radius


@pytest.mark.parametrize("theme_name", THEMES)
@pytest.mark.parametrize("is_test", [False, True])
def test_dots_reach_3_to_1_on_their_region(theme_name, is_test):
    theme = THEMES[theme_name]
    xy = np.indices((60, 60)).reshape(2, -1) + 0.5
    transform = ViewTransform(ViewRange(0, 60, 0, 60), 600, 600)
    for color in CLASS_COLORS[:10]:
        dataset = Dataset.create_empty().with_points(xy, 0, 0)
        dataset = dataset.with_class(0, replace(dataset.classes[0], color=color))
        empty_mask = np.zeros(len(dataset), bool)
        layer = PointLayer(dataset, np.full(len(dataset), is_test), transform, theme)
        assert layer.uses_dots
        image = QImage(10, 10, QImage.Format_RGB32)  # the first dot's cell
        image.fill(QColor(theme.background))
        with QPainter(image) as painter:
            painter.fillRect(image.rect(), apply_opacity(color, theme.region_opacity_range[1]))
            layer.paint(painter, empty_mask)
        luminance = compute_luminance(to_rgb_array(image)) + 0.05
        ratios = np.maximum(luminance / luminance[0, 0], luminance[0, 0] / luminance)
        assert (ratios >= 3).sum() >= np.pi * layer.radius, color


def test_iris_shows_coincident_points_by_size_without_counts(tmp_path):
    texts = read_svg_texts(run_export(tmp_path / "a.svg", "iris", "--panels", "plane"))
    assert {"coincident points", "misclassified"} <= set(texts)
    assert not set("23578") & set(texts)  # the counts; the axis ticks have a decimal


def test_legend_omits_symbols_outside_the_view(tmp_path):
    options = "--panels", "plane", "--view", "0.5,2.5,0,0.8"
    assert "misclassified" not in read_svg_texts(run_export(tmp_path / "a.svg", "iris", *options))


def test_class_tags_do_not_cover_clusters_or_each_other():
    scene = create_cluster_scene("ABCDEF", 1_000, steps=0)
    chart = DecisionRegionsChart(LIGHT_THEME, is_live=False)
    chart.size = QRectF(0, 0, 600, 600).size()
    chart.update_view(RenderState(scene))
    points = chart.get_point_layer(scene)
    tags = lay_out_class_tags(points, [])
    assert [tag.text for tag in tags] == list("ABCDEF")
    positions = [QPointF(x, y) for x, y in points.pixels.T.tolist()]
    for label, tag in enumerate(tags):
        assert sum(map(tag.rect.contains, positions)) <= 5
        assert points.labels[points.find_nearest(tag.anchor)] == label
    assert not any(first.rect.intersects(second.rect) for first, second in combinations(tags, 2))


def test_binary_contours_show_probability_of_second_class(tmp_path):
    scene = create_cluster_scene("AB", steps=2).with_display_options(show_contours=True)
    model = scene.run.model.with_manual_weights(
        np.array([[1.0, 0, 0], [-1, 0, 0]]), np.ones(2, bool)
    )
    scene = replace(scene, run=scene.run.apply_edit(scene.run.problem, model))
    source = save_to_directory(scene, tmp_path)
    texts = read_svg_texts(run_export(tmp_path / "a.svg", source, "--panels", "plane"))
    assert "Contours: the probability of B" in texts
    assert [texts.count(level) for level in ("0.01", "0.1", "0.9", "0.99")] == [1, 1, 1, 1]
    options = "--panels", "plane", "--view", "0.2,2,3,6"  # only A's side
    texts = read_svg_texts(run_export(tmp_path / "b.svg", source, *options))
    assert "0.1" in texts
    assert "0.9" not in texts


def test_contour_labels_do_not_overlap_captions(qapp, monkeypatch, tmp_path):
    badge_rects = []

    def record_badge(*arguments):
        badge_rects.append(draw_badge(*arguments))
        return badge_rects[-1]

    monkeypatch.setattr("visualizer.rendering.plot_layers.overlays.draw_badge", record_badge)
    monkeypatch.setattr("visualizer.rendering.panels.decision_regions.draw_badge", record_badge)
    scene = create_cluster_scene("AB", steps=2)
    scene = scene.with_display_options(show_contours=True, temperature=2)
    scene = scene.with_initial_weights(np.array([[0, 0, 0], [3, -0.5, 9]]), np.ones(2, bool))
    source = save_to_directory(scene, tmp_path)
    run_export(tmp_path / "a.png", source, "--panels", "plane", "--view", "-6,6,-6,6")
    assert len(badge_rects) > 4
    assert not any(first.intersects(second) for first, second in combinations(badge_rects, 2))


@pytest.mark.parametrize("name_length", [2, 3, 5, 12])
def test_reference_curve_legend_stays_on_page(tmp_path, name_length):
    scene = create_cluster_scene("ABC", test_fraction=0.2)
    curves = tuple(
        replace(
            ReferenceCurve.from_run(scene.run), name="rate " * name_length + "x", color_index=index
        )
        for index in range(5)
    )
    source = save_to_directory(replace(scene, reference_curves=curves), tmp_path)
    pixels = read_pixels(run_export(tmp_path / "a.png", source, "--size", "880x495"))
    assert (pixels[:, -14:] == 255).all()  # the page's margin
