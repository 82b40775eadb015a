"""Test exam figures: hidden parts, tables, monochrome output and editable images."""

import base64
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    find_svg_elements,
    read_pixels,
    read_svg_texts,
    run_export,
    run_tool,
    save_to_directory,
)

from visualizer.cli import main
from visualizer.common import i18n
from visualizer.export import formats
from visualizer.export.page import PageOptions
from visualizer.rendering.application import get_application
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene

QUESTION_OPTIONS = ("--hide", "regions,boundaries,rings")


@pytest.fixture
def source(tmp_path):
    return save_to_directory(
        create_cluster_scene(["cat", "dog", "eel"], test_fraction=0.2), tmp_path
    )


def test_question_file_is_independent_of_weights(tmp_path):
    contents = []
    for steps in (1, 80):
        scene = create_cluster_scene("ABC", steps=steps).with_display_options(
            show_weight_vectors=True,
            show_contours=True,
            show_extended_lines=True,
            heatmap_class=1,
            baseline="one-vs-rest",
        )
        contents.append(
            run_export(
                tmp_path / "q.svg", save_to_directory(scene, tmp_path), *QUESTION_OPTIONS
            ).read_bytes()
        )
    assert contents[0] == contents[1] and b"misclassified" not in contents[0]


def test_panel_that_reveals_answer_is_reported(source, tmp_path, capsys):
    run_export(tmp_path / "q.png", source, *QUESTION_OPTIONS, "--panels", "plane,loss")
    assert "away: Loss Curve." in capsys.readouterr().err


def test_plot_is_blank_when_all_parts_are_hidden(source, tmp_path):
    path = run_export(tmp_path / "a.png", source, "--bare", "--hide", "regions,boundaries,points")
    assert (read_pixels(path) == 255).all()


@pytest.mark.parametrize("order", [("points", "results"), ("results", "points")])
def test_panels_appear_in_requested_order(source, tmp_path, order):
    path = run_export(
        tmp_path / "a.pdf", source, "--panels", ",".join(order), "--size", "3000x1000"
    )
    bounding_boxes = run_tool("pdftotext", "-bbox", path, "-")
    points_x, results_x = (
        float(re.search(rf'xMin="([\d.]+)"[^>]*>{word}<', bounding_boxes)[1])
        for word in ("class", "Recall")
    )
    assert (points_x < results_x) == (order[0] == "points") and "Click" not in bounding_boxes


def test_points_table_reports_omitted_row_count(tmp_path):
    get_application(headless=True)
    xy = np.arange(2_000_000).reshape(2, -1) + 0.5
    scene = Scene.from_dataset(Dataset.from_arrays(xy, np.arange(1_000_000) % 2, "AB"))
    formats.export_figure([scene], PageOptions(panels=("points",)), tmp_path / "a.svg")
    texts = read_svg_texts(tmp_path / "a.svg")
    assert "|1|A|0.5|1000000.5|2|B|" in "|".join(texts) and "Points not shown: 999,970" in texts


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_monochrome_output_has_no_color_in_any_panel(source, tmp_path, suffix):
    panels = "plane,network,planes,landscape,loss,probe,weights,step,results,points"
    path = run_export(tmp_path / f"a.{suffix}", source, "--monochrome", "--panels", panels)
    assert np.ptp(read_pixels(path, (960, 540)), axis=2).max() <= 1


def test_monochrome_regions_have_labels_and_distinct_hatching(source, tmp_path):
    options = source, "--monochrome", "--no-legend", "--panels", "plane"
    path = run_export(tmp_path / "a.svg", *options)
    assert {"cat", "dog", "eel"} <= set(read_svg_texts(path)) and not find_svg_elements(
        path, "image"
    )
    options = source, "--monochrome", "--bare", "--hide", "points", "--view", "-9,9,-9,9"
    gray = read_pixels(run_export(tmp_path / "a.png", *options, "--size", "900x900"), mode="L")
    hatch_directions = []
    for row, column in ((400, 780), (40, 150), (760, 150)):
        vertical_gradient, horizontal_gradient = np.gradient(
            gray[row : row + 100, column : column + 100]
        )
        hatch_directions.append(
            round(np.corrcoef(vertical_gradient.ravel(), horizontal_gradient.ravel())[0, 1])
        )
    assert hatch_directions == [1, 0, -1]


@pytest.mark.parametrize("suffix", ["png", "svg"])
@pytest.mark.parametrize("extra_sources", [(), ("blobs4",)])
def test_editable_image_reexports_identically(source, tmp_path, suffix, extra_sources):
    options = "--title", "Week 3", "--hide", "grid", "--origin-axes", "--size", "800x500"
    original = run_export(tmp_path / f"a.{suffix}", source, *extra_sources, *options, "--editable")
    reexported = run_export(tmp_path / f"b.{suffix}", original)
    assert (read_pixels(original) == read_pixels(reexported)).all()
    assert main(["fit", str(original)]) == 0 and main(["fit", str(reexported)]) != 0


def test_payload_omits_file_path_and_corrupt_payload_is_rejected(source, tmp_path, capsys):
    svg = run_export(tmp_path / "a.svg", source, "--editable").read_bytes()
    encoded = re.search(rb"<metadata[^>]*>([^<]*)", svg)[1]
    content = zlib.decompress(base64.b64decode(encoded))
    assert b'"cat"' in content and tmp_path.name.encode() not in content
    corrupt_contents = [
        content[:-50],
        content.replace(b'"plane"', b'"os"'),
        b"[]",
        bytes(210_000_000),
    ]
    for payload in (
        encoded[:-40],
        b"?",
        *(base64.b64encode(zlib.compress(corrupt, 1)) for corrupt in corrupt_contents),
    ):
        (tmp_path / "b.svg").write_bytes(svg.replace(encoded, payload))
        assert main(["fit", str(tmp_path / "b.svg")]) != 0
        assert re.search("b.svg is (damaged|an image)", capsys.readouterr().err)


def test_only_png_and_svg_can_be_editable(source, tmp_path, capsys):
    assert main(["export", str(source), "--editable", "-o", str(tmp_path / "a.pdf")]) != 0
    assert "PNG or an SVG" in capsys.readouterr().err


def test_gif_ignores_language_change_during_export(tmp_path):
    get_application(headless=True)
    scenes = [create_cluster_scene("AB", steps=3)]
    page = replace(PageOptions(), size=(480, 270))
    formats.export_figure(scenes, page, tmp_path / "a.gif")
    try:
        formats.export_figure(scenes, page, tmp_path / "b.gif", lambda _: i18n.set_language("zh"))
    finally:
        i18n.set_language("en")
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()
