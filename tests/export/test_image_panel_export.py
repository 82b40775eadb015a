"""Test the exported figures of image datasets."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from output_readers import run_tool
from PIL import Image
from scene_loading import open_scene
from window_driver import to_rgb_array

import visualizer
from visualizer.cli import main
from visualizer.common.errors import InputError
from visualizer.export.formats import export_figure, render_image
from visualizer.export.page import PageOptions
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.image_query import ImageQuery
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.opening import ColumnSelection, open_source
from visualizer.storage.scene_file import save_scene

pytestmark = pytest.mark.usefixtures("qapp")

ALL_PANELS = ("weight-images", "probe", "samples", "inside", "loss", "results")
NEGATIVE_COLOR = (0x17, 0x47, 0x8F)
POSITIVE_COLOR = (0xA3, 0x14, 0x1F)


def create_scene(shape, class_count=3, **settings):
    images = np.random.default_rng(0).uniform(0, 255, (12, *shape))
    dataset = Dataset.from_images(images, np.arange(12) % class_count, "ABC"[:class_count])
    scene = Scene.from_dataset(dataset)
    scene = scene.with_settings(scene.settings.with_changes(**settings))
    return replace(scene, run=train_run(scene.run.initialize_weights(), 3))


def count_color(image, color):
    return (np.asarray(image.convert("RGB")) == color).all(axis=2).sum()


def test_default_figure_and_notebook_image_show_weight_images(tmp_path):
    assert main(["export", "digits", "--steps", "20", "-o", str(tmp_path / "a.png")]) == 0
    assert count_color(Image.open(tmp_path / "a.png"), NEGATIVE_COLOR) > 1000
    images = np.random.default_rng(0).random((20, 4, 4))
    content, _ = visualizer.fit(images, np.arange(20) % 2, l2=0.1)._repr_png_()
    assert count_color(Image.open(io.BytesIO(content)), NEGATIVE_COLOR) > 1000


def test_digits_figure_uses_the_gallery_settings(tmp_path):
    path = tmp_path / "a.png"
    assert main(["export", "digits", "--steps", "1", "--editable", "-o", str(path)]) == 0
    settings = open_source(str(path), Settings(), ColumnSelection()).scene.settings
    assert (settings.l2, settings.test_fraction) == (0.001, 0.2)


def test_gif_starts_from_zero_weights(tmp_path):
    assert main(["export", "digits", "--steps", "8", "-o", str(tmp_path / "a.gif")]) == 0
    with Image.open(tmp_path / "a.gif") as gif:
        red_counts = []
        for frame in (0, gif.n_frames - 1):
            gif.seek(frame)
            pixels = np.asarray(gif.convert("RGB"), int)[:, :500]
            red_counts.append((np.abs(pixels - POSITIVE_COLOR).max(axis=2) < 40).sum())
    assert red_counts[1] > red_counts[0] + 1000


def test_weights_are_painted_in_row_major_order_on_one_scale():
    scene = create_scene((2, 3), class_count=2)
    weights = np.zeros((2, 7))
    weights[0, [2, 5]] = 1  # the right column of the first class
    weights[1, :3] = -1  # the top row of the second class
    scene = scene.with_initial_weights(weights, np.ones(2, bool))
    pixels = to_rgb_array(render_image([scene], PageOptions((900, 400), ("weight-images",))))
    (red_rows, red_columns), (blue_rows, blue_columns) = (
        np.nonzero((pixels[:348] == color).all(axis=2))
        for color in (POSITIVE_COLOR, NEGATIVE_COLOR)
    )
    assert np.ptp(red_rows) / np.ptp(red_columns) == pytest.approx(2, rel=0.05)
    assert np.ptp(blue_columns) / np.ptp(blue_rows) == pytest.approx(3, rel=0.05)
    assert red_rows.min() == blue_rows.min() and red_columns.max() < blue_columns.min()


@pytest.mark.parametrize(
    ("shape", "class_count", "hidden", "suffix"),
    [((5, 7, 3), 3, (), "svg"), ((2, 64), 2, (3,), "pdf"), ((4, 4, 3), 3, (7, 5), "png")],
)
def test_every_panel_exports_in_grayscale(tmp_path, shape, class_count, hidden, suffix):
    scene = create_scene(shape, class_count, hidden=hidden)
    page = PageOptions((1200, 900), ALL_PANELS, monochrome=True)
    export_figure([scene], page, tmp_path / f"a.{suffix}")
    content = (tmp_path / f"a.{suffix}").read_bytes()
    if suffix == "png":
        pixels = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
        assert not np.ptp(pixels, axis=2).any() and len(np.unique(pixels)) > 100
    elif suffix == "svg":
        assert content.count(b"<image") >= 12
    else:
        assert "-layer unit, step 3" in run_tool("pdftotext", tmp_path / "a.pdf", "-")


def test_editable_picture_restores_the_drawing_and_the_compared_classes(tmp_path):
    query = ImageQuery(4, (((0.25, 0.5), (0.75, 1.0)), ((0.0, 0.1),)), (-1, 2))
    scene = create_scene((4, 4)).with_display_options(image_query=query, compared_classes=(2, 0, 1))
    page = PageOptions((600, 400), ("weight-images", "probe"), embed_scenes=True)
    export_figure([scene], page, tmp_path / "a.png")
    result = open_source(str(tmp_path / "a.png"), Settings(), ColumnSelection())
    assert result.scene.display == scene.display


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sample", 0),
        ("shift", [0.5, 0]),
        ("strokes", [[[2, 0]]]),
        ("strokes", [[[0, 0]] * 2001]),
        ("compared_classes", ["A", "A", "B"]),
    ],
)
def test_invalid_display_key_is_named(tmp_path, key, value):
    path = tmp_path / "scene.json"
    save_scene(create_scene((4, 4)), path)
    content = json.loads(path.read_bytes())
    content["display"][key] = value
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"display > {key}"):
        open_scene(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["digits", "--panels", "plane"], "“plane” cannot show images. Use any of: weight-images,"),
        (["iris", "--panels", "samples"], "“samples” cannot show 2D points"),
        (["digits", "iris"], "“weight-images” cannot show 2D points"),
        (["digits", "--bare"], "“bare” applies to the plot of 2D points"),
    ],
)
def test_unsupported_panel_is_an_error(tmp_path, capsys, arguments, message):
    assert main(["export", *arguments, "-o", str(tmp_path / "a.png")]) != 0
    assert message in capsys.readouterr().err
    assert not (tmp_path / "a.png").exists()
