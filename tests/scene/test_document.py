"""Test the modified flag, and undo within and across documents, without Qt."""

import subprocess
import sys

import numpy as np
import pytest
from scene_loading import open_scene

from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import InteractionState
from visualizer.scene.scene import DatasetParameters
from visualizer.scene.training_speed import train_run
from visualizer.scene.view_range import ViewRange
from visualizer.storage.opening import create_dataset_scene
from visualizer.storage.scene_file import FileChangedError, save_document, save_scene


def create_demo_scene(name="blobs3", count=12):
    return create_dataset_scene(DatasetParameters(name, count))


def add_point(workspace):
    workspace.dataset_editor.add_points(np.array([[1.0], [2.0]]))


def set_axis_ranges(workspace):
    workspace.set_problem_layout(view=ViewRange(0, 3, -1, 2), exact_view=True)


def train_workspace(workspace):
    workspace.model_editor.advance_run(workspace.scene.run, train_run(workspace.scene.run, 3))


def save_workspace(workspace, path, **options):
    save_document(workspace.document, workspace.scene, path, **options)


@pytest.fixture
def workspace():
    workspace = Workspace(Document(create_demo_scene()))
    train_workspace(workspace)
    return workspace


# Name -> (change, is_modified for a built-in dataset, is_modified for a scene with a file).
CHANGES = {
    "click": (add_point, True, True),
    "rename": (lambda workspace: workspace.dataset_editor.update_class(0, name="cat"), True, True),
    "weight": (lambda workspace: workspace.model_editor.set_weight(0, 0, 3), True, True),
    "add reference curve": (
        lambda workspace: workspace.model_editor.add_reference_curve(),
        True,
        True,
    ),
    "train": (train_workspace, False, True),
    "reset": (lambda workspace: workspace.model_editor.reset_weights(), False, True),
    "penalty": (lambda workspace: workspace.model_editor.update_settings(l2=0.1), False, True),
    "typed ranges": (set_axis_ranges, True, True),
    "typed query point": (
        lambda workspace: workspace.set_problem_layout(query_point=(1.0, 2.0)),
        True,
        True,
    ),
    "snap": (lambda workspace: workspace.set_problem_layout(snap_to_grid=True), True, True),
    "point numbers": (
        lambda workspace: workspace.set_problem_layout(point_numbers=True),
        True,
        True,
    ),
    "ranges and undo": (
        lambda workspace: (set_axis_ranges(workspace), workspace.navigator.undo()),
        False,
        False,
    ),
    "zoom": (Workspace.fit_view, False, False),
    "rewind": (lambda workspace: workspace.model_editor.rewind_to_step(1), False, False),
    "click and undo": (
        lambda workspace: (add_point(workspace), workspace.navigator.undo()),
        False,
        False,
    ),
    "add reference curve and undo": (
        lambda workspace: (
            workspace.model_editor.add_reference_curve(),
            workspace.navigator.undo(),
        ),
        False,
        False,
    ),
    "click, λ, undo": (
        lambda workspace: (
            add_point(workspace),
            workspace.model_editor.update_settings(l2=1),
            workspace.navigator.undo(),
        ),
        False,
        True,
    ),
}


@pytest.mark.parametrize("has_file", [False, True])
@pytest.mark.parametrize("name", CHANGES)
def test_change_sets_modified_flag(workspace, tmp_path, name, has_file):
    change, *expected = CHANGES[name]
    if has_file:
        save_workspace(workspace, tmp_path / "a.json")
    change(workspace)
    assert workspace.document.is_modified == expected[has_file]


def test_undo_past_save_sets_modified_flag_and_redo_clears_it(workspace, tmp_path):
    add_point(workspace)
    save_workspace(workspace, tmp_path / "a.json")
    workspace.navigator.undo()
    assert workspace.document.is_modified
    workspace.navigator.redo()
    assert not workspace.document.is_modified and workspace.document.title == "a.json"


def test_edit_during_save_leaves_document_modified(workspace, tmp_path):
    save_workspace(workspace, tmp_path / "a.json", progress=lambda _: add_point(workspace))
    assert (
        workspace.document.is_modified and len(open_scene(tmp_path / "a.json").scene.dataset) == 12
    )


def test_externally_changed_file_is_overwritten_only_with_force(workspace, tmp_path):
    save_workspace(workspace, path := tmp_path / "a.json")
    path.touch()
    save_workspace(workspace, path)
    save_scene(create_demo_scene(count=20), path)
    with pytest.raises(FileChangedError):
        save_workspace(workspace, path)
    assert len(open_scene(path).scene.dataset) == 20
    save_workspace(workspace, path, force=True)
    assert len(open_scene(path).scene.dataset) == 12


def test_undo_reverts_edits_then_returns_to_previous_document(workspace):
    add_point(workspace)
    workspace.navigator.open_document(Document(create_demo_scene("xor", 20)))
    add_point(workspace)
    point_counts = []
    for navigate in [workspace.navigator.undo] * 4 + [workspace.navigator.redo] * 4:
        navigate()
        point_counts.append(len(workspace.scene.dataset))
    assert point_counts == [20, 13, 12, 12, 13, 20, 21, 21]


def test_lesson_preserves_user_document_and_undo_stack(workspace):
    add_point(workspace)
    user_document = workspace.document
    for count in (20, 30):
        workspace.navigator.show_lesson_step(
            Document(create_demo_scene("xor", count)), InteractionState()
        )
        add_point(workspace)
    workspace.navigator.exit_lesson()
    assert workspace.document is user_document
    workspace.navigator.undo()
    unsaved_point_counts = [
        len(document.scene.dataset)
        for document in workspace.documents.all_documents
        if document.is_modified
    ]
    assert len(workspace.scene.dataset) == 12 and unsaved_point_counts == [21, 31]


def test_regenerating_dataset_keeps_edited_document(workspace):
    add_point(workspace)
    workspace.dataset_editor.regenerate_points(
        create_demo_scene(count=30).dataset, DatasetParameters("blobs3", 30), ""
    )
    assert [
        (len(document.scene.dataset), document.is_modified)
        for document in workspace.documents.all_documents
    ] == [
        (13, True),
        (30, False),
    ]


def test_undo_restores_removed_reference_curve(workspace):
    workspace.model_editor.add_reference_curve()
    curves = workspace.scene.reference_curves
    workspace.model_editor.remove_curves(*curves)
    workspace.navigator.undo()
    assert workspace.scene.reference_curves == curves


def test_recovery_and_lesson_player_import_no_qt():
    modules = "visualizer.storage.recovery, visualizer.lessons.player"
    code = f"import sys, {modules}; print(list(sys.modules))"
    assert "PySide" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_adding_hidden_layers_keeps_locked_settings(workspace):
    workspace.model_editor.update_settings(optimizer="gd", lr=0.3)
    workspace.update_interaction(locks=frozenset({"lr", "optimizer"}))
    workspace.model_editor.update_settings(hidden=(4,))
    settings = workspace.scene.settings
    assert (settings.hidden, settings.optimizer, settings.lr) == ((4,), "gd", 0.3)


@pytest.mark.parametrize(
    ("removed_label", "expected_axes"), [(0, (0, 0, 1, 1)), (1, None), (3, (1, 0, 2, 1))]
)
def test_class_removal_remaps_landscape_axes(removed_label, expected_axes):
    workspace = Workspace(Document(create_demo_scene("blobs4")))
    workspace.set_display_options(landscape_axes=(1, 0, 2, 1))
    workspace.dataset_editor.remove_class(removed_label)
    assert workspace.scene.display.landscape_axes == expected_axes
