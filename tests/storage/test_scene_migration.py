"""Test the migration of scenes from format version 1."""

import json
import math

import numpy as np
import pytest
from scene_loading import GOLDEN_DIRECTORY, open_scene

from visualizer.export.animation import select_frame_steps
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import PointClass
from visualizer.scene.scene import DisplayOptions
from visualizer.scene.training_speed import train_run
from visualizer.scene.view_range import ViewRange
from visualizer.storage.scene_file import save_scene

LINEAR_PATH = GOLDEN_DIRECTORY / "1.0.0/scenes/linear.json"
HIDDEN_PATH = GOLDEN_DIRECTORY / "1.0.0/scenes/hidden.json"


def test_linear_scene_opens_without_loss():
    scene = open_scene(LINEAR_PATH).scene
    run = scene.run
    assert scene.dataset.classes[0] == PointClass("猫", "#3763ea", "circle")
    assert scene.dataset.class_counts.tolist() == [3, 4, 4, 0, 0]
    assert scene.settings == Settings("auto", 0.5, 0.01, 16, "random", (), 0.25, 3)
    assert scene.display == DisplayOptions(
        ViewRange(-5, 5, -4, 4),
        temperature=2,
        show_weight_vectors=True,
        show_contours=True,
        heatmap_class=1,
        log_loss=True,
        query_point=(1, -0.5),
        speed=math.inf,
    )
    assert (run.step, run.last_step, run.history.edit_steps) == (5, 7, (3,))
    assert not scene.is_playing
    assert np.flatnonzero(run.points.test_mask).tolist() == [2, 10]
    assert run.model.active_mask.tolist() == [True, True, True, True, False]
    assert [curve.name for curve in scene.reference_curves] == ["gd α=0.5 λ=0.01"]
    # Retraining reproduces the recorded loss.
    assert train_run(run, 2).train_evaluation.loss == pytest.approx(run.history.curve[-1, 1])


def test_hidden_layer_scene_opens_without_loss():
    scene = open_scene(HIDDEN_PATH).scene
    run = scene.run
    assert scene.settings == Settings("adam", 0.05, hidden=(3, 2), seed=1, standardize=True)
    assert (scene.dataset.axis_titles, scene.dataset.equal_axes) == (
        ("length (cm)", "weight (kg)"),
        False,
    )
    assert (run.step, run.checkpoint.optimizer.step_count, scene.is_playing) == (4, 4, True)
    assert train_run(run, 3).train_evaluation.loss == pytest.approx(0.8450401822900241)


@pytest.mark.parametrize("path", [LINEAR_PATH, HIDDEN_PATH], ids=lambda path: path.stem)
def test_loss_matches_documented_format(path):
    """Compute the loss from only the JSON and its description in docs/file-formats.md."""
    document = json.loads(path.read_bytes())
    points = document["points"]
    settings = document["settings"]
    model = document["model"]
    labels = points["class"]
    losses = []
    for index, point_id in enumerate(points["serial"]):
        split_value = (point_id * (1 + 5**0.5) / 2 + settings["seed"] * 2**0.5) % 1
        if split_value < settings["test_fraction"] and index != labels.index(labels[index]):
            continue
        a = np.array([points["x1"][index], points["x2"][index]])
        for layer in model["layers"]:
            z = np.array(layer) @ [*a, 1]
            a = np.maximum(z, 0)
        losses.append(np.log(np.exp(z[model["taking_part"]]).sum()) - z[labels[index]])
    assert open_scene(path).scene.run.train_evaluation.loss == pytest.approx(
        np.mean(losses), rel=1e-12
    )


@pytest.mark.parametrize("path", [LINEAR_PATH, HIDDEN_PATH], ids=lambda path: path.stem)
def test_resave_writes_version_3_without_loss(path, tmp_path):
    save_scene(open_scene(path).scene, tmp_path / "again.json")
    old, new = (json.loads(file.read_bytes()) for file in (path, tmp_path / "again.json"))
    assert new["version"] == 3 and old["settings"].items() < new["settings"].items()
    assert old["display"].items() < new["display"].items()
    assert old["points"].items() <= new["points"].items()
    for key in ("classes", "axes", "training"):
        assert new[key] == old[key]
    for key in ("curve", "edits", "last_edit"):
        assert new["history"][key] == old["history"][key]
    weights = [
        [checkpoint["layers"] for checkpoint in document["history"]["checkpoints"]]
        for document in (old, new)
    ]
    assert weights[0] == weights[1]
    assert [curve["loss"] for curve in new["ghosts"]] == [curve["loss"] for curve in old["ghosts"]]


def open_modified_scene(path, tmp_path, section, **values):
    document = json.loads(path.read_bytes())
    document[section] |= values
    (tmp_path / "changed.json").write_text(json.dumps(document))
    return open_scene(tmp_path / "changed.json").scene


@pytest.mark.parametrize("path", [LINEAR_PATH, HIDDEN_PATH], ids=lambda path: path.stem)
@pytest.mark.parametrize(
    ("optimizer", "was_standardized"), [("gd", False), ("sgd", True), ("adam", True)]
)
def test_migration_keeps_original_standardization(path, tmp_path, optimizer, was_standardized):
    scene = open_modified_scene(path, tmp_path, "settings", optimizer=optimizer)
    assert scene.settings.standardize is was_standardized
    assert train_run(scene.run, 2).step == scene.run.step + 2


def test_incorrect_converged_status_is_not_migrated(tmp_path):
    assert (
        open_modified_scene(LINEAR_PATH, tmp_path, "training", outcome="converged").run.stop_reason
        == "stopped"
    )


def test_animation_starts_at_last_edit():
    assert select_frame_steps([open_scene(LINEAR_PATH).scene]) == [(3,), (4,), (5,), (6,), (7,)]
    assert select_frame_steps([open_scene(HIDDEN_PATH).scene])[0] == (0,)
