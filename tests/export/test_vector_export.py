"""Test SVG and PDF export against the PNG output and independent renderers."""

import re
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
from visualizer.export import formats, vector_formats
from visualizer.export.page import PageOptions
from visualizer.rendering.theme import has_glyph
from visualizer.scene.dataset import Dataset
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import Scene

pytestmark = pytest.mark.usefixtures("qapp")

SIZE = (1280, 720)
TILE_SIZE = 16


def create_overlay_scene():
    scene = create_cluster_scene("ABCD", test_fraction=0.3)
    scene = scene.with_reference_curve(
        ReferenceCurve.from_run(create_cluster_scene("ABCD", optimizer="gd").run)
    )
    return scene.with_display_options(
        show_weight_vectors=True, show_contours=True, show_extended_lines=True
    )


FIGURES = {
    "default": lambda directory: ["blobs3"],
    "dark and flat": lambda directory: ["iris", "--background", "dark", "--shading", "flat"],
    "grid": lambda directory: ["blobs3", "iris", "--steps", 40, "--title", "Two"],
    "hidden layers": lambda directory: ["rings", "--hidden", "8,8", "--steps", 80],
    "overlays": lambda directory: [
        save_to_directory(create_overlay_scene(), directory),
        "--at",
        "1,1",
    ],
    "cloud": lambda directory: [
        save_to_directory(create_cluster_scene("ABC", 2_000, 20), directory)
    ],
}


def compute_max_tile_difference(first, second):
    """Return the largest difference in mean color between tiles of `first` and `second`."""
    tiles = (first - second).reshape(
        SIZE[1] // TILE_SIZE, TILE_SIZE, SIZE[0] // TILE_SIZE, TILE_SIZE, 3
    )
    return np.abs(tiles.mean(axis=(1, 3))).max()


def count_unmatched_edges(first, second):
    """Count the pixels on a sharp edge in `first` that have no nearby edge in `second`."""

    def detect_edges(pixels, contrast):
        gray = pixels.mean(axis=2)
        return sum(np.abs(gray - np.roll(gray, 2, axis)) for axis in (0, 1)) > contrast

    is_near_edge = detect_edges(second, 12)
    for axis in (0, 1, 0, 1):
        is_near_edge = (
            is_near_edge | np.roll(is_near_edge, 1, axis) | np.roll(is_near_edge, -1, axis)
        )
    return np.count_nonzero(detect_edges(first, 45) & ~is_near_edge)


@pytest.mark.parametrize("figure", FIGURES)
def test_svg_and_pdf_match_png(figure, tmp_path):
    arguments = [*FIGURES[figure](tmp_path), "--size", "{}x{}".format(*SIZE)]
    png = read_pixels(run_export(tmp_path / "a.png", *arguments))
    max_unmatched = 300 if figure in ("overlays", "cloud") else 40  # small text, isolated dots
    for name in ("a.svg", "a.pdf"):
        vector_pixels = read_pixels(run_export(tmp_path / name, *arguments), SIZE)
        assert np.abs(png - vector_pixels).mean() < 3
        assert compute_max_tile_difference(png, vector_pixels) < 40
        assert (
            count_unmatched_edges(png, vector_pixels) + count_unmatched_edges(vector_pixels, png)
            < max_unmatched
        )


@pytest.mark.parametrize("misclassified_count", [0, 7])
def test_dense_points_are_one_image_and_misclassified_points_are_circles(
    misclassified_count, tmp_path
):
    rng = np.random.default_rng(0)
    labels = np.arange(5_000) % 2
    xy = rng.normal(0, 0.3, (2, len(labels))) + 6 * labels - 3
    labels[:misclassified_count] = 1 - labels[:misclassified_count]
    scene = Scene.from_dataset(Dataset.from_arrays(xy, labels, "AB"))
    scene = replace(scene, run=scene.run.solve_to_optimum())
    svg = run_export(
        tmp_path / "a.svg", save_to_directory(scene, tmp_path), "--bare", "--shading", "flat"
    )
    assert (
        len(find_svg_elements(svg, "image")) == 1
        and len(find_svg_elements(svg, "circle")) == misclassified_count
    )


def test_edge_comparison_detects_missing_curve_or_axis(tmp_path):
    png = read_pixels(run_export(tmp_path / "a.png", "blobs3", "--size", "{}x{}".format(*SIZE)))
    for region in (np.s_[560:640, 950:1100], np.s_[:, :90]):
        altered = png.copy()
        altered[region] = 255
        assert count_unmatched_edges(png, altered) > 300


@pytest.mark.parametrize("shading, image_count", [("flat", 0), ("soft", 3)])
def test_only_soft_shading_is_rasterized_and_it_is_interpolated(shading, image_count, tmp_path):
    arguments = ["blobs3", "--shading", shading, "--at", "1,1"]
    svg = run_export(tmp_path / "a.svg", *arguments)
    assert len(find_svg_elements(svg, "image")) == image_count
    assert svg.stat().st_size < 300_000
    image_rows = run_tool(
        "pdfimages", "-list", run_export(tmp_path / "a.pdf", *arguments)
    ).splitlines()[2:]
    assert [line.split()[9] for line in image_rows] == ["yes"] * 2 * image_count  # each has a mask


def test_clip_paths_are_simple_polygons(tmp_path):
    clips = find_svg_elements(run_export(tmp_path / "a.svg", "blobs3"), "clipPath")
    assert 4 <= max(clip[0].get("d").count("L") for clip in clips) < 10


def test_curved_boundaries_are_smooth_paths(tmp_path):
    options = ["--hidden", "25,25", "--steps", 150, "--shading", "flat", "--bare"]
    svg = run_export(tmp_path / "a.svg", "rings", *options)
    assert not find_svg_elements(svg, "image")
    stroked = [path for g in find_svg_elements(svg, "g") if g.get("fill") == "none" for path in g]
    boundary = max((path.get("d", "") for path in stroked), key=len)
    ring = max(boundary.split("M"), key=len)
    vertices = np.array(re.findall(r"([-\d.e]+),([-\d.e]+)", ring), float) @ (1, 1j)
    segments = np.diff(vertices)
    segments = segments[np.abs(segments) > 1e-2]
    turn_angles = np.abs(np.angle(segments[1:] / segments[:-1], deg=True))
    assert len(segments) > 50
    assert np.percentile(turn_angles, 95) < 25  # a pixel staircase would turn by 45° or 90°


def test_markup_in_names_and_titles_is_escaped(tmp_path):
    names = ["<b>bold</b>", "R&D &amp;", '"it\'s"', "{x}", ' font-family="x"']
    names += ["猫"] if has_glyph("猫") else []
    titles = ("<i>u</i>", "]]>")
    title = "</title><script>1 & 2"
    source = save_to_directory(create_cluster_scene(names, titles=titles), tmp_path)
    svg = run_export(tmp_path / "a.svg", source, "--title", title)
    assert {*names, *titles, title} <= set(read_svg_texts(svg))
    assert not find_svg_elements(svg, "script")
    assert all(
        text.get("font-family").endswith("sans-serif") for text in find_svg_elements(svg, "text")
    )
    pdf_text = run_tool(
        "pdftotext", "-raw", run_export(tmp_path / "a.pdf", source, "--title", title), "-"
    )
    for text in (*names, title):
        assert text.replace(" ", "") in "".join(pdf_text.split())


def test_svg_with_control_characters_is_well_formed(tmp_path):
    source = save_to_directory(create_cluster_scene(["a\x00b\x1b", "c\uffff"]), tmp_path)
    assert "ab" in read_svg_texts(run_export(tmp_path / "a.svg", source, "--title", "\x07\udcff"))


def test_dpi_sets_physical_page_size(tmp_path):
    page = PageOptions((1050, 1200), scale=2.7, dpi=300)
    for name in ("a.svg", "a.pdf"):
        formats.export_figure([create_cluster_scene("AB")], page, tmp_path / name)
    (root,) = find_svg_elements(tmp_path / "a.svg", "svg")
    assert (root.get("width"), root.get("height")) == ("3.5in", "4in")
    assert re.search(
        r"Pages: +1\n.*252 x 288 pts", run_tool("pdfinfo", tmp_path / "a.pdf"), re.DOTALL
    )


def test_cleanup_rules_still_match_qt_output(tmp_path, monkeypatch):
    for pattern, replacement in vector_formats.SVG_CLEANUP_RULES[1:]:
        with monkeypatch.context() as patched:
            patched.setattr(vector_formats, "SVG_CLEANUP_RULES", ())
            raw = run_export(tmp_path / "raw.svg", "iris", "--steps", 3).read_text("utf-8")
        assert re.sub(pattern, replacement, raw) != raw, pattern
    assert b"/Interpolate true" in run_export(tmp_path / "a.pdf", "iris", "--steps", 3).read_bytes()


def test_svg_export_fails_if_image_pattern_does_not_match(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_formats, "SVG_IMAGE_PATTERN", b"(something else)")
    assert main(["export", "iris", "--steps", "3", "-o", str(tmp_path / "a.svg")]) == 2
    assert not (tmp_path / "a.svg").exists()
