"""Scene files and recovery files restore a scene exactly."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scene_factories import assert_same_run, assert_same_scene, create_random_scene
from scene_loading import open_scene

from visualizer.common.limits import MAX_FILE_BYTES, MAX_POINTS
from visualizer.model.training.history import MAX_CURVE_ROWS
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.opening import create_dataset_scene
from visualizer.storage.recovery_file import load_recovery, save_recovery
from visualizer.storage.scene_file import save_scene


def save_and_reopen(scene, directory):
    save_scene(scene, directory / "scene.json")
    save_recovery(scene, None, directory / "scene.recovery")
    return open_scene(directory / "scene.json").scene, load_recovery(
        directory / "scene.recovery"
    ).scene


def drop_erased_points(scene):
    history = scene.run.history
    log = history.point_log.without_erased_points(
        [checkpoint.step for checkpoint in history.checkpoints]
    )
    history = replace(
        history, recorded_rows=history.curve, recorded_point_log=log, latest_metrics=None
    )
    return replace(scene, run=replace(scene.run, history=history))


@pytest.mark.parametrize("seeds", np.arange(150).reshape(10, -1).tolist(), ids=range(10))
def test_scene_round_trips_and_resumes_training_identically(seeds, tmp_path):
    for seed in seeds:
        scene = create_random_scene(seed)
        saved, recovered = save_and_reopen(scene, tmp_path)
        for original, restored in ((scene, recovered), (drop_erased_points(scene), saved)):
            expected = train_run(original.run, 4)
            assert_same_scene(original, restored)
            assert_same_run(expected, train_run(restored.run, 4))
            middle_step = scene.run.last_step // 2
            assert_same_run(
                original.run.rewind_to_step(middle_step), restored.run.rewind_to_step(middle_step)
            )


def test_random_scenes_cover_all_scene_features():
    scenes = [create_random_scene(seed) for seed in range(150)]
    for has_feature in (
        lambda scene: scene.run.is_rewound,
        lambda scene: scene.run.model.manual_mask.any(),
        lambda scene: scene.run.history.edit_steps,
        lambda scene: (
            np.any(getattr(scene.run.checkpoint.optimizer, "first_moment", 0))
            and scene.settings.hidden
        ),
        lambda scene: len(scene.run.history.point_log.changes),
        lambda scene: scene.run.stop_reason,
        lambda scene: scene.run.test_evaluation,
        lambda scene: scene.reference_curves,
        lambda scene: len(scene.dataset) == 0,
    ):
        assert any(map(has_feature, scenes))


def test_downsampled_history_round_trips(tmp_path):
    scene = create_dataset_scene(
        DatasetParameters("overlap", 30), Settings("sgd", test_fraction=0.2)
    )
    run = train_run(scene.run, MAX_CURVE_ROWS + 50)
    assert len(run.history.checkpoints) < len(run.history.curve) < run.step
    scene = replace(
        scene.with_reference_curve(ReferenceCurve.from_run(run)), run=run.rewind_to_step(700)
    )
    for restored in save_and_reopen(scene, tmp_path):
        assert_same_scene(scene, restored)


def test_scene_retrained_from_zero_weights_round_trips(tmp_path):
    scene = create_dataset_scene(DatasetParameters("blobs3"), Settings(start="zero"))
    scene = replace(scene, run=train_run(scene.run, 5).rewind_to_step(0)).start_training()
    for restored in save_and_reopen(scene, tmp_path):
        assert_same_scene(scene, restored)


def test_million_points_fit_within_file_size_limit(tmp_path):
    rng = np.random.default_rng(0)
    path = tmp_path / "large.json"
    # The longest possible numbers: a sign, 17 digits and an exponent.
    xy = -rng.random((2, MAX_POINTS)) * 1e-20
    scene = Scene.from_dataset(Dataset.from_arrays(xy, np.arange(MAX_POINTS) % 2, "AB"))
    progress_fractions = []
    save_scene(scene, path, progress_fractions.append)
    assert path.stat().st_size < MAX_FILE_BYTES / 2
    assert len(progress_fractions) > 100
    assert_same_scene(scene, open_scene(path).scene)


def test_file_is_strict_readable_json(tmp_path):
    path = tmp_path / "scene.json"
    save_scene(
        Scene.from_dataset(Dataset.create_empty(["猫", "狗"])).with_display_options(speed=np.inf),
        path,
    )
    text = path.read_text("utf-8")
    document = json.loads(text, parse_constant=pytest.fail)
    assert (document["format"], document["version"]) == ("softmax-visualizer-scene", 3)
    assert '\n    {"name": "猫", ' in text


def test_opened_scene_keeps_file_and_recovered_scene_is_modified(tmp_path):
    file = save_scene(create_random_scene(1), tmp_path / "课.json")
    save_recovery(file.scene, file, tmp_path / "a.recovery")
    opened = open_scene(file.path)
    recovered = load_recovery(tmp_path / "a.recovery")
    assert (opened.title, opened.file[:2], opened.is_modified) == ("课.json", file[:2], False)
    assert (recovered.title, recovered.file[:2], recovered.is_modified) == (
        "课.json",
        file[:2],
        True,
    )
