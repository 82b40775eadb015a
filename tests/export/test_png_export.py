"""Test the pixels, sizes, panels and legends of exported raster images."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    find_svg_elements,
    parse_rgb,
    read_pixels,
    read_svg_texts,
    run_export,
    save_to_directory,
)

from visualizer.common.errors import CanceledError
from visualizer.export import formats
from visualizer.export.page import PageOptions
from visualizer.rendering.theme import DARK_THEME, LIGHT_THEME
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange

pytestmark = pytest.mark.usefixtures("qapp")

WIDTH = 480
HEIGHT = 320


def create_scene_with_weights(weights):
    scene = Scene.from_dataset(Dataset.create_empty(DEFAULT_CLASS_NAMES[: len(weights)]))
    model = scene.run.model.with_manual_weights(weights, np.ones(len(weights), bool))
    return replace(scene, run=scene.run.apply_edit(scene.run.problem, model))


def assert_pixels_are_argmax(weights, view, directory):
    """Compare the colors in `view` with the argmax for `weights`. Return the class count."""
    scene = create_scene_with_weights(weights)
    options = ["--bare", "--shading", "flat", "--size", f"{WIDTH}x{HEIGHT}"]
    options += ["--view", ",".join(map(str, view))]
    pixels = read_pixels(
        run_export(directory / "a.png", save_to_directory(scene, directory), *options)
    )
    x1 = view[0] + (np.arange(WIDTH) + 0.5) / WIDTH * (view[1] - view[0])
    x2 = view[3] - (np.arange(HEIGHT) + 0.5) / HEIGHT * (view[3] - view[2])
    z = np.stack([w1 * x1 + w2 * x2[:, None] + b for w1, w2, b in weights])
    predictions = z.argmax(axis=0)
    # Compare every pixel, including the image edges, except those under a boundary line.
    pixel_size = np.array([x1[1] - x1[0], x2[1] - x2[0]])
    slopes = np.hypot(*((weights[:, None, :2] - weights[:, :2]) * pixel_size).T)
    is_off_boundary = (z.max(axis=0) - z >= 2 * slopes[:, predictions]).all(axis=0)
    tints = np.array(
        [
            255 + LIGHT_THEME.region_opacity_range[1] * (parse_rgb(point_class.color) - 255)
            for point_class in scene.dataset.classes
        ]
    )
    assert is_off_boundary.mean() > 0.8
    assert np.abs(pixels - tints[predictions])[is_off_boundary].max() <= 2
    return len(np.unique(predictions))


@pytest.mark.parametrize("class_count", [2, 3, 5, 10, 17, 32])
def test_bare_flat_pixels_match_argmax(class_count, tmp_path):
    # With these weights, each class is predicted around its own center.
    centers = np.random.default_rng(class_count).uniform((-4, -3), (7, 2), (class_count, 2))
    weights = np.column_stack([centers, -(centers**2).sum(axis=1) / 2])
    assert assert_pixels_are_argmax(weights, (-4, 7, -3, 2), tmp_path) == class_count

    # Halfway between the two nearest centers there is a boundary.
    x1, x2 = np.mean(
        min(combinations(centers, 2), key=lambda pair: np.hypot(*pair[0] - pair[1])), 0
    )
    zoomed = (x1 - 0.004, x1 + 0.007, x2 - 0.003, x2 + 0.002)
    assert assert_pixels_are_argmax(weights, zoomed, tmp_path) >= 2


def test_bare_pixels_match_argmax_for_timestamps_and_tiny_values(tmp_path):
    weights = np.array([[0, 0, 0], [1e-3, 2e4, -1.7e6], [-1e-3, 1e4, 1.7e6]])
    view = (1.7e9 - 4e3, 1.7e9 + 4e3, -3e-4, 2e-4)
    assert assert_pixels_are_argmax(weights, view, tmp_path) == 3


def test_bare_omits_all_overlays(tmp_path):
    plain = create_cluster_scene("ABC", optimizer="sgd")
    overlay_options = dict.fromkeys(
        ["show_weight_vectors", "show_contours", "show_extended_lines", "show_batch"], True
    )
    with_overlays = plain.with_display_options(
        **overlay_options, query_point=(0, 0), heatmap_class=1
    )
    first, second = (
        run_export(
            tmp_path / f"{index}.svg",
            save_to_directory(scene, tmp_path),
            "--bare",
            "--title",
            "Unseen",
        )
        for index, scene in enumerate([plain, with_overlays])
    )
    assert first.read_bytes() == second.read_bytes()
    assert not find_svg_elements(second, "text")


@pytest.mark.parametrize("size", [(16, 16), (16_384, 40), (40, 16_384), (333, 777)])
def test_image_has_requested_size(size, tmp_path):
    options = ["--steps", 9, "--at", "0,0", "--size", "{}x{}".format(*size)]
    pixels = read_pixels(run_export(tmp_path / "a.png", "iris", *options))
    assert pixels.shape[1::-1] == size
    assert pixels.std() > 1


def test_downsampled_large_image_matches_small_image(tmp_path):
    small, large = (
        read_pixels(run_export(tmp_path / "a.png", "blobs3", "--size", size))
        for size in ("960x540", "2880x1620")
    )
    assert np.abs(large.reshape(540, 3, 960, 3, 3).mean(axis=(1, 3)) - small).mean() < 1.5


@pytest.mark.parametrize("suffix", ["png", "svg"])
@pytest.mark.parametrize(
    "background, expected_rgba",
    [
        ("light", [255] * 4),
        ("dark", [*parse_rgb(DARK_THEME.background), 255]),
        ("transparent", [0] * 4),
    ],
)
def test_background_option_sets_corner_pixels(background, expected_rgba, suffix, tmp_path):
    options = ["--steps", 5, "--background", background, "--size", "320x180"]
    pixels = read_pixels(run_export(tmp_path / f"a.{suffix}", "xor", *options), mode="RGBA")
    assert pixels[0, 0].tolist() == pixels[-1, -1].tolist() == expected_rgba


@pytest.mark.parametrize("panels", ["plane", "loss", "probe", "loss,probe", "probe,plane"])
def test_only_requested_panels_are_drawn(panels, tmp_path):
    texts = read_svg_texts(run_export(tmp_path / "a.svg", "iris", "--steps", 5, "--panels", panels))
    text_by_panel = {"plane": "Petal length (cm)", "loss": "Training step", "probe": "hardmax"}
    assert {panel for panel, text in text_by_panel.items() if text in texts} == set(
        panels.split(",")
    )


def test_grid_labels_subfigures_and_shares_legend_only_if_colors_match(tmp_path):
    texts = read_svg_texts(
        run_export(tmp_path / "a.svg", "blobs3", "blobs4", "blobs5", "blobs6", "--steps", 1)
    )
    assert [text[:3] for text in texts if text.startswith("(")] == ["(a)", "(b)", "(c)", "(d)"]
    assert [texts.count(name) for name in "ABCDEF"] == [1] * 6
    texts = read_svg_texts(run_export(tmp_path / "a.svg", "blobs3", "iris", "blobs4", "--steps", 1))
    assert (texts.count("A"), texts.count("setosa")) == (2, 1)


def test_long_class_names_stay_distinct_and_do_not_overlap_plot(tmp_path):
    names = [f"A species with a very long name, number {number}" for number in range(32)]
    svg = run_export(
        tmp_path / "a.svg",
        save_to_directory(create_cluster_scene(names, 2, 3), tmp_path),
        "--at",
        "1,1",
    )
    labels = [text for text in find_svg_elements(svg, "text") if text.text.startswith("A spe")][
        -32:
    ]
    assert [int(label.text.split()[-1]) for label in labels] == list(range(32))
    assert any(text.startswith("The likeliest") for text in read_svg_texts(svg))
    pixels = read_pixels(svg)
    plot_top = np.argmax((pixels[:, 200:600].min(axis=2) < 254).all(axis=1))
    scale = 1920 / 880
    assert max(float(label.get("y")) for label in labels) * scale < plot_top < 1080 / 3


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_canceled_export_keeps_existing_file(suffix, tmp_path):
    def cancel_export(fraction):
        if fraction > 0.3:
            raise CanceledError

    (path := tmp_path / f"a.{suffix}").write_text("old")
    with pytest.raises(CanceledError):
        formats.export_figure(
            [create_cluster_scene("AB")], PageOptions((160, 90)), path, cancel_export
        )
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text("utf-8") == "old"


def test_dense_plot_preserves_class_and_misclassification_proportions():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], [320_000, 80_000])  # sorted, as files often are
    scene = Scene.from_dataset(
        Dataset.from_arrays(rng.uniform(-1, 1, (2, len(labels))), labels, "AB")
    )
    scene = replace(scene, run=scene.run.solve_to_optimum()).with_display_options(
        view=ViewRange(-1, 1, -1, 1)
    )
    image = formats.render_image([scene], PageOptions((200, 200), plot_only=True, scale=1))
    brightness = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 0]  # the blue channel
    assert np.mean(brightness < 128) == pytest.approx(0.2, abs=0.02)
