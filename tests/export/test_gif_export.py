"""Test the frames, timing and colors of exported GIF animations."""

from dataclasses import replace

import numpy as np
import pytest
from output_readers import (
    create_cluster_scene,
    parse_rgb,
    read_pixels,
    run_export,
    save_to_directory,
)
from PIL import Image, ImageSequence

from visualizer.export.animation import select_frame_steps
from visualizer.export.formats import export_figure
from visualizer.export.page import PageOptions
from visualizer.rendering.theme import LIGHT_THEME
from visualizer.scene.class_styles import CLASS_COLORS
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import Scene

pytestmark = pytest.mark.usefixtures("qapp")


def read_gif_frames(path):
    with Image.open(path) as gif:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    return np.array(frames), [frame.info["duration"] for frame in frames]


@pytest.fixture(scope="module")
def gif(tmp_path_factory, qapp):
    return run_export(tmp_path_factory.mktemp("gif") / "a.gif", "blobs6")


def test_gif_is_small_loops_and_pauses_on_last_frame(gif):
    frames, durations = read_gif_frames(gif)
    assert frames.shape[1:] == (540, 960, 3)
    assert len(frames) >= 30
    assert gif.stat().st_size < 3_000_000
    assert durations[-1] >= 1_500 > 10 * np.median(durations)
    with Image.open(gif) as image:
        assert image.info["loop"] == 0


def test_last_frame_matches_static_figure_colors(gif, tmp_path):
    frames, _ = read_gif_frames(gif)
    static_pixels = read_pixels(run_export(tmp_path / "a.png", "blobs6", "--size", "960x540"))
    assert np.abs(static_pixels - frames[-1]).mean() < 1
    for color in (LIGHT_THEME.background, *CLASS_COLORS[:6]):
        color_mask = (static_pixels == parse_rgb(color)).all(axis=2)
        assert color_mask.any()
        assert (frames[-1][color_mask] == parse_rgb(color)).all()


def test_regions_change_in_early_frames_and_loss_curve_grows(gif):
    frames, _ = read_gif_frames(gif)
    plot_pixels = frames[:, 60:480:3, 80:530:3].astype(int)
    frame_differences = np.abs(np.diff(plot_pixels, axis=0)).mean(axis=(1, 2, 3))
    assert frame_differences[:10].min() > 0.2
    assert (
        frame_differences.max() < frame_differences.sum() / 5
    )  # no single frame dominates the motion
    curve_pixel_counts = (
        (frames[::8, :, 580:] == parse_rgb(LIGHT_THEME.accent)).all(axis=3).sum(axis=(1, 2))
    )
    assert (np.diff(curve_pixel_counts) > 0).all()


def test_legend_and_axes_are_identical_in_all_frames(tmp_path):
    """The misclassified count falls to zero, so a per-frame legend would change."""
    scene = create_cluster_scene(["first", "second"], steps=20, start="zero")
    assert not scene.run.misclassified.any()
    frames, _ = read_gif_frames(run_export(tmp_path / "a.gif", save_to_directory(scene, tmp_path)))
    for region in (np.s_[:, :44], np.s_[:, 492:], np.s_[:, :, :56], np.s_[:, :, 560:605]):
        assert (frames[region] == frames[region][0]).all()


def test_rewound_scene_animates_entire_run():
    scene = create_cluster_scene("ABC", steps=300)
    steps = [
        step for (step,) in select_frame_steps([replace(scene, run=scene.run.rewind_to_step(0))])
    ]
    assert (steps[0], steps[-1]) == (0, 300)
    assert np.median(steps) < 60


def test_frames_show_added_and_erased_points_at_correct_steps(tmp_path):
    workspace = Workspace(
        Document(
            Scene.from_dataset(
                Dataset.from_arrays(np.array([[-4, 4, 0], [0, 0, 4]]), np.array([0, 1, 1]), "AB")
            )
        )
    )
    for step in range(6):
        if step == 3:
            workspace.dataset_editor.add_points(np.array([[0], [-4]]))
            workspace.dataset_editor.erase_points(np.array([2]))
        workspace.model_editor.advance_run(workspace.scene.run, workspace.scene.run.take_step())
    # Export the scene directly, because a saved file omits erased points.
    path = tmp_path / "a.gif"
    export_figure([workspace.scene], PageOptions(size=(240, 240), plot_only=True), path)
    frames, _ = read_gif_frames(path)

    def get_visibility_by_frame(row, color):
        return (
            np.abs(frames[:, row, 120].astype(int) - parse_rgb(color)).max(axis=1) < 40
        ).tolist()

    assert get_visibility_by_frame(200, CLASS_COLORS[0]) == [False] * 3 + [True] * 4
    assert get_visibility_by_frame(40, CLASS_COLORS[1]) == [True] * 3 + [False] * 4


def test_dark_grid_animates_runs_of_different_lengths(tmp_path):
    short_run_path = save_to_directory(create_cluster_scene("AB", steps=2), tmp_path).rename(
        tmp_path / "short.json"
    )
    long_run_path = save_to_directory(
        create_cluster_scene("ABC", steps=6, optimizer="adam", hidden=(4,)), tmp_path
    )
    frames, _ = read_gif_frames(
        run_export(tmp_path / "a.gif", short_run_path, long_run_path, "--background", "dark")
    )
    assert len(frames) >= 7
    assert frames[:, 0, 0].max() < 40
