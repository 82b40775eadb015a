"""A rewound run shows the points of its step, and never loses the latest ones."""

import numpy as np
import pytest

from visualizer.model.training import point_log
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import Scene
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.recovery_file import load_recovery, save_recovery


def get_points(scene):
    dataset = scene.dataset
    return dataset.xy.tolist(), dataset.labels.tolist(), scene.run.points.test_mask.tolist()


def create_edited_workspace(seed):
    """Return a workspace after random edits, steps and rewinds, and the points at each step."""
    rng = np.random.default_rng(seed)
    workspace = Workspace(Document(Scene.from_dataset(make_dataset("blobs3", 12))))
    points_by_step = {}
    for action in rng.integers(9, size=60):
        scene = workspace.scene
        point_id = int(rng.choice(scene.dataset.point_ids))
        if action == 0:
            workspace.dataset_editor.select_class(int(rng.integers(len(scene.dataset.classes) + 1)))
            workspace.dataset_editor.add_points(rng.normal(size=(2, 2)))
        elif action == 1:
            workspace.dataset_editor.move_point(point_id, tuple(rng.normal(size=2)))
        elif action == 2:
            workspace.dataset_editor.erase_points(
                np.array([point_id, scene.dataset.point_ids[-1]][: 1 + seed % 2])
            )
        elif action == 3:
            workspace.model_editor.update_settings(test_fraction=rng.choice([0, 0.3]))
        elif action == 4 and rng.random() < 0.4:
            workspace.model_editor.rewind_to_step(scene.run.step - 2)
        elif action > 4:
            workspace.model_editor.advance_run(scene.run, scene.run.take_step())
        if not workspace.scene.run.is_rewound:
            points_by_step[workspace.scene.run.step] = get_points(workspace.scene)
        if action > 4:
            points_by_step[workspace.scene.run.step - 1] = get_points(workspace.scene)
    return workspace, {
        step: points_by_step[step] for step in range(workspace.scene.run.last_step + 1)
    }


@pytest.mark.parametrize("seed", range(12))
def test_each_step_has_its_own_points_and_loss_even_after_recovery(seed, tmp_path):
    workspace, points_by_step = create_edited_workspace(seed)
    latest_points = get_points(workspace.scene)
    save_recovery(workspace.scene, None, tmp_path / "run.recovery")
    for candidate in (workspace, Workspace(load_recovery(tmp_path / "run.recovery"))):
        curve = candidate.scene.run.history.curve
        for step, points in points_by_step.items():
            candidate.model_editor.rewind_to_step(step)
            displayed_scene = candidate.render_state.scene
            assert (
                get_points(displayed_scene) == points
                and get_points(candidate.scene) == latest_points
            )
            assert displayed_scene.run.train_evaluation.loss == pytest.approx(
                curve[curve[:, STEP_COLUMN] == step][-1, LOSS_COLUMN]
            )


def test_oldest_changes_are_discarded_past_max_changes(monkeypatch):
    monkeypatch.setattr(point_log, "MAX_CHANGES", 6)
    workspace, points_by_step = create_edited_workspace(1)
    log = workspace.scene.run.history.point_log
    assert len(log.changes) <= 6 and 0 < log.first_known_step < max(points_by_step)
    for step, points in points_by_step.items():
        workspace.model_editor.rewind_to_step(step)
        expected = points if step >= log.first_known_step else get_points(workspace.scene)
        assert get_points(workspace.render_state.scene) == expected


def test_new_point_never_reuses_an_erased_id():
    workspace = Workspace(Document(Scene.from_dataset(make_dataset("blobs3", 12))))
    for edit in (
        lambda: workspace.dataset_editor.erase_points(np.array([11])),
        lambda: workspace.dataset_editor.add_points(np.ones((2, 1))),
    ):
        workspace.model_editor.advance_run(workspace.scene.run, workspace.scene.run.take_step())
        edit()
    workspace.model_editor.rewind_to_step(0)
    workspace.dataset_editor.erase_points(workspace.render_state.scene.dataset.point_ids[-1:])
    assert workspace.scene.dataset.xy[:, -1].tolist() == [1, 1]
