"""The keys of format version 3. A change to them after a release needs a new version number."""

import json
from dataclasses import replace

import pytest
from scene_loading import GOLDEN_DIRECTORY, open_scene

from visualizer.model.optimizers import OPTIMIZERS
from visualizer.model.training.settings import Settings
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.recovery_file import save_recovery
from visualizer.storage.scene_file import save_scene

EXAMPLE = GOLDEN_DIRECTORY / "version-3.json"
OPTIMIZER_KEYS = {
    "auto": {"name", "steps", "rate", "gain", "used_curvature"},
    "gd": {"name"},
    "sgd": {"name"},
    "adam": {"name", "steps", "mean", "mean_square"},
    "newton": {"name", "share"},
}


def test_example_round_trips_with_same_keys_and_values(tmp_path):
    save_scene(open_scene(EXAMPLE).scene, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(EXAMPLE.read_bytes())


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_each_optimizer_writes_its_documented_keys(name, tmp_path):
    scene = Scene.from_dataset(make_dataset("overlap", 12), Settings(name))
    save_scene(replace(scene, run=train_run(scene.run, 2)), tmp_path / "scene.json")
    content = json.loads((tmp_path / "scene.json").read_bytes())
    assert content["model"]["optimizer"].keys() == OPTIMIZER_KEYS[name]


def test_recovery_file_adds_title_path_and_digest(tmp_path):
    document = open_scene(EXAMPLE)
    save_recovery(document.scene, document.file, tmp_path / "scene.recovery")
    header = json.loads((tmp_path / "scene.recovery").read_bytes().partition(b"\n")[0])
    assert header.keys() == {*json.loads(EXAMPLE.read_bytes()), "title", "path", "digest"}
    assert header["points"]["x1"] == {"dtype": "<f8", "shape": [len(document.scene.dataset)]}
