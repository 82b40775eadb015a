"""The command line and the API replace their own output, but not a user's work."""

import numpy as np
import pytest
from cli_runner import run_cli, run_fit

import visualizer
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.storage.scene_file import save_scene

TRAINING_ARGUMENTS = ("iris", "--optimizer=gd", "--steps=3")
POINTS = [[0, 0], [0, 1], [4, 0], [4, 1]]


def assert_overwrite_rejected(path, *arguments):
    content = path.read_bytes()
    status, _, errors = run_cli(*arguments, path)
    assert status == 2 and path.name in errors[0] and "Choose another name" in errors[0]
    assert path.read_bytes() == content


def test_script_does_not_replace_another_program(tmp_path):
    (path := tmp_path / "run.py").write_text("print('launcher')\n")
    assert_overwrite_rejected(path, "fit", *TRAINING_ARGUMENTS, "--script")


@pytest.mark.parametrize("template", [b"# my note\n%s", b"%sprint(W)\n"])
def test_script_replaces_its_own_output_until_that_is_edited(tmp_path, template):
    path = tmp_path / "train.py"
    run_fit("blobs2", "--optimizer=adam", "--steps=3", "--script", path)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    run_fit(*TRAINING_ARGUMENTS, "--script", path)
    assert b"setosa" in path.read_bytes()
    path.write_bytes(template % path.read_bytes())
    assert_overwrite_rejected(path, "fit", *TRAINING_ARGUMENTS, "--script")


def test_save_does_not_replace_drawn_points_with_other_points(tmp_path):
    path = tmp_path / "homework.json"
    save_scene(
        Scene.from_dataset(Dataset.from_arrays(np.array(POINTS).T, np.array([0, 0, 1, 1]), "AB")),
        path,
    )
    assert_overwrite_rejected(path, "fit", "iris", "--save")
    with pytest.raises(ValueError, match="made in the window"):
        visualizer.fit(POINTS, list("abab")).save(path)
    run_fit(path, "--steps=2", "--save", path)
    assert run_fit(path)["steps"] == 2


def test_save_replaces_generated_scenes(tmp_path):
    path = tmp_path / "scene.json"
    run_fit("blobs2", "--save", path)
    visualizer.fit(POINTS, list("aabb")).save(path)
    run_fit("iris", "--save", path)
    assert run_fit(path)["points"] == 150


@pytest.mark.parametrize("name", ["figure.png", "figure.svg"])
def test_plain_export_does_not_replace_editable_picture(qapp, tmp_path, name):
    path = tmp_path / name
    result = visualizer.fit(POINTS, list("aabb"))
    for editable in (False, True, True):
        result.export(path, size=(320, 200), editable=editable)
    assert_overwrite_rejected(path, "export", "iris", "-o")
    with pytest.raises(ValueError, match="has a scene inside"):
        result.export(path)
