"""Test how plots show coincident points, misclassifications, outliers, arrows and missing fonts."""

from dataclasses import replace

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    parse_rgb,
    read_pixels,
    read_svg_texts,
    run_export,
    save_to_directory,
)

from visualizer.cli import main
from visualizer.rendering.theme import LIGHT_THEME
from visualizer.scene.class_styles import CLASS_COLORS
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange
from visualizer.storage.builtin_datasets import make_dataset

pytestmark = pytest.mark.usefixtures("qapp")


def create_solved_scene(dataset):
    scene = Scene.from_dataset(dataset)
    return replace(scene, run=scene.run.solve_to_optimum())


def render_bare_plot(scene, directory):
    options = "--bare", "--size", "600x600", "--view", "-6,6,-6,6", "--shading", "flat"
    return read_pixels(
        run_export(directory / "a.png", save_to_directory(scene, directory), *options)
    )


def match_color(pixels, color, tolerance=30):
    return np.abs(pixels - parse_rgb(color)).max(axis=-1) < tolerance


@pytest.mark.parametrize("repeat_count", [1, 2_000])
def test_coincident_points_show_count_and_class_proportions(tmp_path, repeat_count):
    x1, labels = np.tile([[-3] * 8 + [3] * 5, [0] * 6 + [1] * 7], repeat_count)
    scene = create_solved_scene(Dataset.from_arrays(np.array([x1, 0 * x1]), labels, "AB"))
    marker_pixels = render_bare_plot(scene, tmp_path)[260:340, 110:190]
    blue_count, orange_count = (
        match_color(marker_pixels, color).sum() for color in CLASS_COLORS[:2]
    )
    assert orange_count / (blue_count + orange_count) == pytest.approx(1 / 4, abs=0.04)
    texts = read_svg_texts(
        run_export(tmp_path / "a.svg", save_to_directory(scene, tmp_path), "--panels", "plane")
    )
    assert "coincident points" in texts and {
        f"{8 * repeat_count:,}",
        f"{5 * repeat_count:,}",
    } <= set(texts)


@pytest.mark.parametrize("point_count", [400, 2_500, 20_000])
def test_dense_misclassifications_do_not_obscure_classes_or_boundary(tmp_path, point_count):
    rng = np.random.default_rng(0)
    labels = np.arange(point_count) % 2
    scene = Scene.from_dataset(Dataset.from_arrays(rng.normal(size=(2, point_count)), labels, "AB"))
    vertical_boundary_model = scene.run.model.with_manual_weights(
        np.array([[-1.0, 0, 0], [1, 0, 0]]), np.ones(2, bool)
    )
    center_pixels = render_bare_plot(
        replace(scene, run=scene.run.apply_edit(scene.run.problem, vertical_boundary_model)),
        tmp_path,
    )[250:350, 250:350]
    is_dark = center_pixels.max(axis=-1) < 150
    assert match_color(center_pixels, LIGHT_THEME.foreground, 45).mean() < 0.25
    assert is_dark[:, 49:51].any(axis=1).mean() > (0.3 if point_count < 500 else 0.95)
    assert is_dark[:, :45].mean() > 0.03  # misclassified points are still marked


def test_dense_clusters_are_labeled_on_plot_and_legend_uses_dots(tmp_path):
    sparse_path, dense_path = (
        run_export(
            tmp_path / f"{point_count}.svg",
            save_to_directory(create_cluster_scene("ABCDEF", point_count, steps=0), tmp_path),
        )
        for point_count in (10, 1_000)
    )
    assert [read_svg_texts(path).count("F") for path in (sparse_path, dense_path)] == [1, 2]
    swatch_areas = [
        match_color(read_pixels(path)[:70], CLASS_COLORS[0]).sum()
        for path in (sparse_path, dense_path)
    ]
    assert 0 < swatch_areas[1] < swatch_areas[0] / 2


def test_view_excludes_outlier_and_annotates_it_at_edge(tmp_path):
    iris = make_dataset("iris")
    scene = create_solved_scene(iris.with_point_moved(120, (570.0, 2.3)))
    assert scene.display.view == ViewRange.from_dataset(iris)
    assert "(570, 2.3) →" in "".join(
        read_svg_texts(run_export(tmp_path / "a.svg", save_to_directory(scene, tmp_path)))
    )
    cropped = run_export(tmp_path / "b.svg", "iris", "--view", "2.5,8,0,3")
    assert "← 50 more" in "".join(read_svg_texts(cropped))


def test_small_distant_class_is_not_treated_as_outlier():
    dataset = (
        make_dataset("blobs2", 200)
        .with_new_class()
        .with_points(np.array([[90.0, 91, 92], [0, 1, 0]]), 2)
    )
    assert ViewRange.from_dataset(dataset).x_max > 92


def test_weight_arrow_points_along_w_on_unequal_axes(tmp_path):
    dataset = Dataset.from_arrays(
        np.array([[-9.0, 9], [0.9, 0.9]]), np.arange(2), "AB", equal_axes=False
    )
    scene = Scene.from_dataset(dataset).with_display_options(
        view=ViewRange(-10, 10, -1, 1), show_weight_vectors=True
    )
    model = scene.run.model.with_manual_weights(
        np.array([[0, 0, 99], [5, -0.5, 0]]), np.ones(2, bool)
    )
    scene = replace(scene, run=scene.run.apply_edit(scene.run.problem, model))
    options = "--panels", "plane", "--size", "900x870", "--no-legend"
    pixels = read_pixels(
        run_export(tmp_path / "a.png", save_to_directory(scene, tmp_path), *options)
    )
    rows, columns = np.nonzero(match_color(pixels[200:], CLASS_COLORS[1]))
    # (5, −0.5) spans a quarter of the view's width and a quarter of its height.
    assert np.polyfit(columns, rows, 1)[0] == pytest.approx(1, abs=0.08)


def test_text_without_font_is_rejected_with_script_name(tmp_path, capsys):
    assert (
        main(
            ["export", "iris", "--title", "\N{TANGUT COMPONENT-001}", "-o", str(tmp_path / "a.png")]
        )
        == 2
    )
    assert "Tangut" in capsys.readouterr().err and not (tmp_path / "a.png").exists()
