"""Test that scenes with images are read-only, and that they save and recover exactly."""

import json
from dataclasses import replace

import numpy as np
import pytest

from visualizer.common.errors import InputError
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.opening import create_dataset_scene
from visualizer.storage.recovery_file import load_recovery, save_recovery
from visualizer.storage.scene_file import parse_document, save_scene

RNG = np.random.default_rng(0)
IMAGES = {
    "palette": RNG.integers(256, size=(30, 8, 6, 3)) / 255,
    "float32": RNG.random((30, 8, 6), np.float32),
    "float64": RNG.random((30, 8, 6)),
    "unpacked": RNG.random((30, 2, 2)),
}


def create_scene(images):
    dataset = Dataset.from_images(images, np.arange(len(images)) % 3, "abc")
    scene = Scene.from_dataset(dataset, Settings(optimizer="adam", test_fraction=0.2))
    scene = replace(scene, run=train_run(scene.run, 5))
    scene = scene.with_settings(scene.settings.with_changes(test_fraction=0.3))
    return replace(scene, run=train_run(scene.run, 5))


def reopen_saved(scene, path):
    save_scene(scene, path)
    return parse_document(path.read_bytes(), path).scene


def reopen_recovered(scene, path):
    save_recovery(scene, None, path)
    return load_recovery(path).scene


@pytest.mark.parametrize("reopen", [reopen_saved, reopen_recovered])
@pytest.mark.parametrize("images", IMAGES.values(), ids=IMAGES)
def test_round_trip_is_exact(images, reopen, tmp_path):
    scene = create_scene(images)
    reopened = reopen(scene, tmp_path / "scene.json")
    assert np.array_equal(reopened.dataset.images, images)
    assert np.array_equal(reopened.run.points.test_mask, scene.run.points.test_mask)
    assert np.array_equal(
        train_run(reopened.run.rewind_to_step(7), 6).history.curve,
        train_run(scene.run, 3).history.curve,
    )


def test_digits_take_less_than_one_byte_per_pixel(tmp_path):
    save_scene(create_dataset_scene(DatasetParameters("digits")), tmp_path / "digits.json")
    assert (tmp_path / "digits.json").stat().st_size < 1797 * 64


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda images: images.update(shape=[8, 7, 3]),
        lambda images: images.update(shape=[800, 600]),
        lambda images: images.update(palette=[0, 1]),
        lambda images: images["pixels"].update(shape=[10**9, 144]),
        lambda images: images["pixels"].update(type="object"),
        lambda images: images["pixels"].update(zlib=[images["pixels"]["zlib"][0][:-8]]),
    ],
)
def test_corrupt_images_raise_input_error(corrupt, tmp_path):
    save_scene(create_scene(IMAGES["palette"]), path := tmp_path / "scene.json")
    content = json.loads(path.read_bytes())
    corrupt(content["points"]["images"])
    with pytest.raises(InputError, match="points > images"):
        parse_document(json.dumps(content).encode(), path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda editor: editor.add_points(np.zeros((2, 1))),
        lambda editor: editor.move_point(0, (1, 1)),
        lambda editor: editor.clear_points(),
        lambda editor: editor.add_class(),
        lambda editor: editor.remove_class(0),
        lambda editor: editor.set_axes(equal_axes=True),
    ],
)
def test_editor_rejects_edit(edit):
    scene = create_scene(IMAGES["float64"])
    workspace = Workspace(Document(scene))
    with pytest.raises(InputError, match="read-only"):
        edit(workspace.dataset_editor)
    assert workspace.scene is scene


def test_random_weights_are_undoable():
    scene = create_scene(IMAGES["float64"])
    workspace = Workspace(Document(scene))
    workspace.model_editor.randomize_weights()
    assert not np.allclose(workspace.scene.run.model.output_layer, scene.run.model.output_layer)
    workspace.document.undo()
    assert workspace.scene.run is scene.run
