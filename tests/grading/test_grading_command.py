"""The `grade` command and `--weights`, on real files."""

import csv
import json

import numpy as np
import pytest
from cli_runner import run_cli, run_fit
from grading.homework import CLASS_NAMES, format_rows, train_model, write_points
from grading.test_grading_formats import WEIGHT_FORMATS

from visualizer.common.errors import ignore_progress
from visualizer.grading.initial_weights import read_initial_weights
from visualizer.grading.limits import MAX_SUBMISSION_BYTES
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.storage import scene_file
from visualizer.tables import csv_export

OPTIONS = ("--optimizer", "gd", "--lr", 0.1, "--steps", 60)
LOSSES, _, WEIGHTS = train_model()


def grade_paths(*arguments):
    status, output, errors = run_cli("grade", *arguments, "--json")
    assert status == 0, errors
    return json.loads(output)


def test_directory_is_graded_despite_bad_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = write_points(tmp_path)
    (tmp_path / "late").mkdir()
    np.save("late/array.npy", WEIGHTS.astype(np.float32))
    np.savez("archive.npz", b=WEIGHTS[:, 2], W=WEIGHTS[:, :2].T)
    np.save("rounded.npy", WEIGHTS.round(4))
    np.save("pickle.npy", np.array([{}]))
    np.savetxt("=1+1.txt", np.column_stack([np.arange(61), LOSSES[:61]]))
    (tmp_path / "binary.doc").write_bytes(bytes(range(256)))
    (tmp_path / "huge.txt").write_bytes(b" " * (MAX_SUBMISSION_BYTES + 1))
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "wide.txt").write_text(str(WEIGHTS), encoding="utf-16")
    run_fit(points, *OPTIONS, "--save", "scene.json")
    run_fit(points, *OPTIONS, "--lr", 0.5, "--save", "scene_fast.json")
    expected = {
        "=1+1.txt": "correct",
        "archive.npz": "correct",
        "binary.doc": "unreadable",
        "huge.txt": "unreadable",
        "late/array.npy": "correct",
        "missing.txt": "unreadable",
        "pickle.npy": "unreadable",
        "rounded.npy": "correct",
        "scene.json": "correct",
        "scene_fast.json": "incorrect",
        "wide.txt": "correct",
    }
    for _ in range(2):  # the report of the first run is not a submission
        grades = grade_paths(points, ".", "missing.txt", *OPTIONS, "-o", "grades.csv")
        actual = [(grade["file"].replace("\\", "/"), grade["status"]) for grade in grades]
        assert actual == list(expected.items())
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["file"] == "'=1+1.txt"
    assert rows[-2]["diagnosis"] == "learning_rate"
    assert "learning_rate: 1" in run_cli("grade", points, ".", *OPTIONS)[1]


def test_report_never_replaces_a_submission(tmp_path):
    path = tmp_path / "kim.csv"
    path.write_text(format_rows(WEIGHTS))
    assert run_cli("grade", write_points(tmp_path), tmp_path, "-o", path)[0] == 2
    assert path.read_text() == format_rows(WEIGHTS)


@pytest.mark.parametrize(
    ("class_names", "options"),
    [
        (("(other)", "=cat", "dog 2"), OPTIONS),
        (("draw", "loss", "win"), ()),
        (("0", "1", "2"), ("--optimizer", "adam", "--steps", 30, "--start", "random")),
        (("A", "B", "C"), ("--optimizer", "sgd", "--steps", 30, "--test-fraction", 0.2)),
        (("a", "b"), ("--optimizer", "gd", "--steps", 30, "--degree", 3)),
        (("1", "2"), ("--optimizer", "auto", "--steps", 80, "--l2", 0.1)),
    ],
)
def test_exported_csv_files_are_correct(tmp_path, class_names, options):
    key_path = tmp_path / "key.json"
    run_fit(write_points(tmp_path, class_names), *options, "--save", key_path)
    scene = scene_file.parse_document(key_path.read_bytes(), key_path).scene
    directory = tmp_path / "submissions"
    directory.mkdir()
    csv_export.write_weights(scene, directory / "weights.csv", ignore_progress)
    csv_export.write_losses(scene, directory / "losses.csv", ignore_progress)
    grades = grade_paths(key_path, directory)
    assert [grade["status"] for grade in grades] == ["correct", "correct"], grades


@pytest.mark.parametrize(
    "name",
    [name for name in WEIGHT_FORMATS if name not in ("transposed", "other class order", "MATLAB")],
)
def test_initial_weights_obey_labels(tmp_path, name):
    path = tmp_path / "weights.txt"
    path.write_text(WEIGHT_FORMATS[name](WEIGHTS), encoding="utf-8")
    result = run_fit(write_points(tmp_path), "--weights", path, "--steps", 0)
    assert result["loss"] == pytest.approx(LOSSES[60], abs=2e-4)


def test_initial_weights_in_another_layout_get_a_notice(tmp_path):
    path = tmp_path / "weights.txt"
    path.write_text(str(WEIGHTS.T))
    _, _, errors = run_cli("fit", write_points(tmp_path), "--weights", path, "--steps", 0)
    assert "another layout: a column for each class, bias last" in errors[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("w1,slope,b\n" + format_rows(WEIGHTS), "“slope”"),
        (format_rows(WEIGHTS, labels=[*CLASS_NAMES[:2], "yew"]), "“yew”"),
        (format_rows(WEIGHTS[:, :2]), "W but not b"),
        (str(WEIGHTS * np.inf), "within"),
    ],
)
def test_invalid_initial_weights_are_refused(tmp_path, text, cause):
    path = tmp_path / "weights.txt"
    path.write_text(text)
    status, _, errors = run_cli("fit", write_points(tmp_path), "--weights", path)
    assert status == 2
    assert cause in errors[0]


def test_named_initial_weights_apply_to_a_scene_without_points():
    scene = Scene.from_dataset(Dataset.create_empty(["A", "B", "C", "D"]))
    weights = read_initial_weights("class,w1,w2,b\nC,1,2,3\nA,4,5,6\n", scene)
    assert weights.values.tolist() == [[4, 5, 6], [0, 0, 0], [1, 2, 3], [0, 0, 0]]
    assert weights.row_mask.tolist() == [True, False, True, False]
