"""No shareable file contains a point that the user erased."""

import base64
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from scene_loading import open_scene

from visualizer.analysis.status_messages import get_status_message
from visualizer.export.formats import export_figure
from visualizer.export.page import PageOptions
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.snapshot import capture_snapshot
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.model.training.settings import Settings
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.scene_file import save_scene

SECRET_POSITION = (1.23456789, -0.98765432)
SECRET_POINT_ID = 12


def train_workspace(workspace, step_count=3):
    run = workspace.scene.run
    workspace.model_editor.advance_run(run, train_run(run, step_count))


def erase_point(workspace):
    workspace.dataset_editor.erase_points(np.array([SECRET_POINT_ID]))


def erase_and_rewind(workspace):
    erase_point(workspace)
    train_workspace(workspace)
    workspace.model_editor.rewind_to_step(4)


def rewind_and_erase(workspace):
    workspace.model_editor.rewind_to_step(1)
    workspace.model_editor.advance_run(workspace.scene.run, workspace.scene.run.take_step())
    erase_point(workspace)


def move_and_erase(workspace):
    workspace.dataset_editor.move_point(SECRET_POINT_ID, (2, 2))
    train_workspace(workspace)
    erase_point(workspace)


def erase_under_query_point(workspace):
    workspace.set_display_options(query_point=SECRET_POSITION)
    erase_point(workspace)


def erase_and_reuse_point_id(workspace):
    erase_point(workspace)
    train_workspace(workspace)
    dataset = workspace.scene.dataset.with_points(np.ones((2, 1)), 0)
    assert dataset.point_ids[-1] == SECRET_POINT_ID
    workspace.dataset_editor.apply_point_edits(workspace.scene.dataset, dataset)


def remove_class(workspace):
    workspace.dataset_editor.remove_class(2)


def redo_clear_under_query_point(workspace):
    workspace.dataset_editor.clear_points()
    workspace.navigator.undo()
    workspace.set_display_options(query_point=SECRET_POSITION)
    workspace.navigator.redo()


def undo_click(workspace):
    while len(workspace.scene.dataset) > SECRET_POINT_ID:
        workspace.navigator.undo()


@pytest.fixture
def workspace():
    """Return a workspace at step 6 whose secret point was added at step 3."""
    workspace = Workspace(Document(Scene.from_dataset(make_dataset("overlap", 12), Settings("gd"))))
    train_workspace(workspace)
    workspace.dataset_editor.select_class(2)
    workspace.dataset_editor.add_points(np.array(SECRET_POSITION)[:, None])
    train_workspace(workspace)
    return workspace


def write_scene(workspace, directory):
    save_scene(workspace.scene, directory / "scene.json")
    return (directory / "scene.json").read_bytes()


def write_png(workspace, directory):
    export_figure(
        [workspace.scene], PageOptions((160, 90), embed_scenes=True), directory / "scene.png"
    )
    payload = (directory / "scene.png").read_bytes().partition(b"smVz")[2]
    return zlib.decompressobj().decompress(payload)


def write_svg(workspace, directory):
    export_figure(
        [workspace.scene], PageOptions((160, 90), embed_scenes=True), directory / "scene.svg"
    )
    metadata = ElementTree.parse(directory / "scene.svg").findtext("{*}metadata")
    return zlib.decompress(base64.b64decode(metadata))


def write_lesson(workspace, directory):
    draft = LessonDraft({"title": "Lesson", "step": []})
    draft.insert_step(0, capture_snapshot(workspace.render_state, []) | {"text": "Look."})
    draft.save(directory / "lesson.toml")
    return (directory / "lesson.toml").read_bytes()


@pytest.mark.parametrize("write", [write_scene, write_png, write_svg, write_lesson])
@pytest.mark.parametrize(
    "erase",
    [
        erase_point,
        erase_and_rewind,
        rewind_and_erase,
        move_and_erase,
        erase_under_query_point,
        erase_and_reuse_point_id,
        remove_class,
        redo_clear_under_query_point,
        undo_click,
    ],
)
def test_an_erased_point_is_absent_from_the_file(workspace, erase, write, tmp_path, qapp):
    assert b"1.23456789" in write(workspace, tmp_path)
    erase(workspace)
    content = write(workspace, tmp_path)
    assert b"1.23456789" not in content
    assert b"0.98765432" not in content


@pytest.mark.parametrize("write", [write_scene, write_svg, write_lesson])
def test_an_erased_median_point_is_absent_from_the_feature_origin(write, tmp_path, qapp):
    dataset = make_dataset("overlap", 12)
    dataset = dataset.without_points(np.ones(12, bool))
    offsets = np.array([[-2, -1, 1, 2], [1, -2, 2, -1]])
    dataset = dataset.with_points(np.round(SECRET_POSITION)[:, None] + offsets, 0)
    dataset = dataset.with_points(np.array(SECRET_POSITION)[:, None], 1)
    dataset = dataset.with_points(np.array([[-3.0, 4.0], [-4.0, 3.0]]), 1)
    workspace = Workspace(Document(Scene.from_dataset(dataset, Settings("newton", degree=3))))
    train_workspace(workspace)
    assert workspace.scene.run.model.origin == SECRET_POSITION
    logits = workspace.scene.run.model.compute_logits(dataset.xy)
    workspace.dataset_editor.erase_points(dataset.point_ids[4:5])
    content = write(workspace, tmp_path)
    assert b"1.23456789" not in content
    assert b"0.98765432" not in content
    write_scene(workspace, tmp_path)
    model = open_scene(tmp_path / "scene.json").scene.run.model
    np.testing.assert_allclose(model.compute_logits(dataset.xy), logits, atol=1e-9)


def test_undoing_a_move_returns_the_query_point_with_its_point(workspace):
    workspace.set_display_options(query_point=SECRET_POSITION)
    workspace.dataset_editor.move_point(SECRET_POINT_ID, (2, 2))
    workspace.navigator.undo()
    assert workspace.scene.display.query_point == SECRET_POSITION


def test_reopened_scene_shows_correct_points_or_reports_them_unknown(workspace, tmp_path):
    erase_point(workspace)
    train_workspace(workspace)
    position = workspace.scene.dataset.xy[:, 0].tolist()
    workspace.dataset_editor.move_point(0, (4, 4))
    train_workspace(workspace)
    write_scene(workspace, tmp_path)
    reopened = Workspace(open_scene(tmp_path / "scene.json"))
    curve = workspace.scene.run.history.curve
    np.testing.assert_array_equal(reopened.scene.run.history.curve, curve)
    for step in range(12):
        reopened.model_editor.rewind_to_step(step)
        displayed_scene = reopened.render_state.scene
        assert ("not known" in get_status_message(displayed_scene)) == (step < 6)
        if step >= 6:
            assert displayed_scene.dataset.xy[:, 0].tolist() == (position if step < 9 else [4, 4])
            assert displayed_scene.run.train_evaluation.loss == pytest.approx(
                curve[curve[:, STEP_COLUMN] == step][-1, LOSS_COLUMN]
            )


def test_first_known_step_is_a_checkpoint(workspace):
    erase_point(workspace)
    assert (
        workspace.scene.run.history.point_log.without_erased_points([0, 5, 8]).first_known_step == 8
    )


def test_a_scene_without_erasures_keeps_the_points_of_every_step(workspace, tmp_path):
    workspace.dataset_editor.move_point(SECRET_POINT_ID, (2, 2))
    write_scene(workspace, tmp_path)
    log = open_scene(tmp_path / "scene.json").scene.run.history.point_log
    assert len(log.get_points_at_step(2).labels) == 12
    assert tuple(log.get_points_at_step(5).x[:, -1]) == SECRET_POSITION
