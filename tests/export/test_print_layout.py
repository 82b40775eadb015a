"""Test printed exam figures: page size, tables and unambiguous labels."""

import re

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    read_pixels,
    read_svg_texts,
    run_export,
    run_tool,
    save_to_directory,
)
from PySide6.QtCore import QLineF

import visualizer
from visualizer.export.page import pin_default_query_point
from visualizer.rendering.application import get_application
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.plot_layers.annotations import lay_out_point_numbers
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.rendering.theme import LIGHT_THEME, create_monochrome_theme
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange

QUESTION_OPTIONS = ("--hide", "regions,boundaries,rings,grid", "--monochrome")


def create_scene(points, labels, names="ABC"):
    return Scene.from_dataset(
        Dataset.from_arrays(np.array(points, float).T, np.array(labels), names)
    )


def create_point_layer(points, theme=LIGHT_THEME):
    get_application(headless=True)
    dataset = create_scene(points, np.arange(len(points)) % 3).dataset
    return PointLayer(
        dataset, np.zeros(len(dataset), bool), ViewTransform(ViewRange(), 400, 400), theme
    )


def read_word_heights(pdf, word):
    matches = re.findall(
        rf'yMin="([\d.]+)"[^>]*yMax="([\d.]+)">{word}<', run_tool("pdftotext", "-bbox", pdf, "-")
    )
    return [float(bottom) - float(top) for top, bottom in matches]


@pytest.mark.parametrize("angle", np.linspace(0, 6, 13))
def test_point_number_is_nearest_to_its_point(angle):
    layer = create_point_layer([(1, 2), (2, 2), (2 + 0.1 * np.cos(angle), 2 + 0.1 * np.sin(angle))])
    for index, number in enumerate(lay_out_point_numbers(layer)):
        center = number.rect.center().toTuple()
        assert np.hypot(*(layer.pixels.T - center).T).argmin() == index == int(number.text) - 1


def test_point_number_nearer_to_another_point_has_leader_line():
    layer = create_point_layer(np.random.default_rng(0).normal(size=(60, 2)))
    numbers = lay_out_point_numbers(layer)
    for index, number in enumerate(numbers):
        distances = np.hypot(*(layer.pixels.T - number.rect.center().toTuple()).T)
        assert isinstance(number.leader_line, QLineF) == (distances.argmin() != index)
    assert any(number.leader_line for number in numbers)


@pytest.mark.parametrize("paper, inches", [("A4", (8.27, 11.69)), ("letter", (8.5, 11))])
def test_paper_format_sets_page_size_and_margins(paper, inches, tmp_path):
    pdf = run_export(tmp_path / "a.pdf", "blobs3", "--size", paper, "--title", "Question 1")
    size = re.search(r"Page size: +(\d+) x (\d+)", run_tool("pdfinfo", pdf)).groups()
    assert np.array(size, float) / 72 == pytest.approx(inches, abs=0.01)
    millimeters = np.round(np.array(inches) * 25.4).astype(int)
    foreground_pixels = np.argwhere(read_pixels(pdf, millimeters, "L").T < 250)
    assert (
        foreground_pixels.min() >= 15 and (millimeters - foreground_pixels.max(axis=0)).min() >= 15
    )


def test_api_accepts_paper_format_and_editable_image_keeps_margins(tmp_path):
    result = visualizer.fit([[0, 0], [1, 1], [2, 0]], ["a", "b", "b"])
    result.export(tmp_path / "a.svg", size="a4", editable=True)
    reexported = read_pixels(run_export(tmp_path / "b.png", tmp_path / "a.svg"), mode="L")
    assert reexported.shape == (3508, 2480) and (reexported[:200] == 255).all()


@pytest.mark.parametrize(
    "size, panels, word, min_ratio",
    [
        ("1050x1400", "plane,weights,results,probe", "hardmax", 0.65),
        ("1920x1080", "plane,weights,step", "before", 0.5),
    ],
)
def test_tables_beside_plot_keep_readable_font_size(size, panels, word, min_ratio, tmp_path):
    source = save_to_directory(create_cluster_scene("ABC", titles=("width", "v")), tmp_path)
    pdf = run_export(tmp_path / "a.pdf", source, "--size", size, "--panels", panels)
    assert min(read_word_heights(pdf, word)) > min_ratio * max(read_word_heights(pdf, "width"))


@pytest.mark.parametrize("scale, offset", [(1, 0), (1e-6, 0), (1, 1.7e9), (1e12, 0)])
def test_default_query_point_has_round_coordinates_away_from_points(scale, offset):
    points = np.array([(-2, -1.5), (4, 1), (7, -2), (0, 3), (4, 2)]) * scale + offset
    scene = create_scene(points, [0, 1, 2, 0, 1])
    view = ViewRange.from_corners(points.min(axis=0), points.max(axis=0))
    query_point = (
        np.array(
            pin_default_query_point(
                scene.with_display_options(view=view), ["probe"]
            ).display.query_point
        )
        - offset
    ) / scale
    assert query_point * 2 == pytest.approx(np.round(query_point * 2)) and query_point.all()
    assert np.hypot(*((points - offset) / scale - query_point).T).min() >= 0.5


def test_numeric_class_names_and_counts_are_labeled_unambiguously(tmp_path):
    scene = create_scene([(10, 50), (10, 50), (20, 70), (30, 50)], [0, 1, 1, 2], "789")
    options = (
        save_to_directory(scene, tmp_path),
        "--steps",
        "50",
        "--monochrome",
        "--panels",
        "plane",
    )
    texts = read_svg_texts(run_export(tmp_path / "a.svg", *options))
    assert {"n", "2", "class 8", "class 9"} <= set(texts) and "3" not in texts


def test_monochrome_coincident_points_show_class_markers(tmp_path):
    images = []
    for label in (0, 3):  # these classes have the same gray level
        scene = create_scene([(0, 0), (0, 0), (4, 4), (-4, -4)], [label, 1 + label, 2, 2], "ABCDE")
        path = run_export(
            tmp_path / "a.png", save_to_directory(scene, tmp_path), *QUESTION_OPTIONS, "--no-legend"
        )
        images.append(read_pixels(path, mode="L"))
    assert (np.abs(images[0] - images[1]) > 100).sum() > 10


def test_monochrome_keeps_rings_for_many_misclassified_points():
    points = np.random.default_rng(0).normal(size=(178, 2))
    misclassified = np.arange(178) < 60
    assert not create_point_layer(points).get_symbol_style(misclassified).uses_rings
    assert (
        create_point_layer(points, create_monochrome_theme(LIGHT_THEME))
        .get_symbol_style(misclassified)
        .uses_rings
    )


def test_points_table_formats_fractions_as_entered(tmp_path):
    source = save_to_directory(
        create_scene([(-1 / 3, 0.25), (0.3333, np.pi), (22 / 7, 2)], [0, 1, 2]), tmp_path
    )
    texts = read_svg_texts(run_export(tmp_path / "a.svg", source, "--panels", "points"))
    assert {"−1/3", "0.25", "0.3333", "3.14159", "22/7"} <= set(texts)


def test_point_at_corner_of_exact_view_is_not_clipped(tmp_path):
    areas = []
    for point in ((4, 4), (8, 8)):
        source = save_to_directory(create_scene([point], [0]), tmp_path)
        path = run_export(
            tmp_path / "a.png", source, "--view", "0,8,0,8", "--hide", "regions,boundaries"
        )
        areas.append((read_pixels(path) == (0x37, 0x63, 0xEA)).all(axis=2)[70:].sum())
    assert areas[0] > 300 and areas[1] == pytest.approx(areas[0], rel=0.05)
