"""`fit --script` writes a script that reproduces the run, or fails without writing one."""

import runpy

import numpy as np
import pytest
from cli_runner import run_cli, run_fit

from visualizer.cli import training


def assert_script_reproduces_run(script, *arguments):
    report = run_fit(*arguments, "--script", script)
    script_globals = runpy.run_path(str(script))
    assert script_globals["W"] == pytest.approx(np.array(report["weights"]), abs=1e-8)
    assert script_globals["b"] == pytest.approx(np.array(report["bias"]), abs=1e-8)
    assert script_globals["losses"][-1] == pytest.approx(report["loss"], rel=1e-8)
    assert len(script_globals["losses"]) == report["steps"] + 1
    assert [line for line in script.read_text("utf-8").splitlines() if "import" in line] == [
        "import numpy as np"
    ]


def write_points(path, point_count):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=point_count)
    rows = np.column_stack([rng.normal(size=(point_count, 2)) + labels[:, None], labels])
    np.savetxt(path, rows, "%.4f,%.4f,%d", header="a,b,label", comments="")
    return path


@pytest.mark.parametrize("optimizer", ["gd", "sgd", "adam"])
@pytest.mark.parametrize(
    "options",
    [
        "--steps 0",
        "--steps 60",
        "--steps 60 --start random --seed 4 --l2 0.05 --batch-size 7",
        "--steps 60 --standardize on --l2 0.05 --test-fraction 0.3 --start random",
        "--steps 60 --degree 3 --l2 0.01",
    ],
)
def test_script_reproduces_run(tmp_path, optimizer, options):
    assert_script_reproduces_run(
        tmp_path / "run.py", "iris", "--optimizer", optimizer, *options.split()
    )


def test_script_reproduces_long_run_saved_scene_and_large_dataset(tmp_path):
    script = tmp_path / "run.py"
    scene = tmp_path / "scene.json"
    assert_script_reproduces_run(script, "iris", "--optimizer=gd", "--steps=3200", "--save", scene)
    assert_script_reproduces_run(script, scene)
    assert_script_reproduces_run(script, scene, "--steps=5")
    assert_script_reproduces_run(
        script, write_points(tmp_path / "a.csv", 10_000), "--optimizer=gd", "--steps=5"
    )


def test_run_sensitive_to_rounding_is_rejected(tmp_path):
    script = tmp_path / "run.py"
    status, output, (error,) = run_cli(
        "fit", "iris", "--optimizer=gd", "--lr=30", "--steps=2000", "--script", script
    )
    assert (status, output) == (2, "") and "rounding" in error and not script.exists()


def test_invalid_script_options_are_rejected_before_training(tmp_path, monkeypatch):
    monkeypatch.delattr(training, "train_document")
    monkeypatch.chdir(tmp_path)
    write_points(tmp_path / "many.csv", 10_000)
    points = write_points(tmp_path / "points.py", 20).read_bytes()
    for arguments, expected_message in (
        ("iris --script run.py", "gd, sgd or adam"),
        ("iris --hidden 4 --script run.py", "hidden layers"),
        ("many.csv --optimizer gd --standardize on --script run.py", "single precision"),
        ("points.py --optimizer gd --script points.py", "a file that you opened"),
        ("iris --optimizer gd --weights points.py --script points.py", "a file that you opened"),
        ("iris --optimizer gd --save a.json --script a.json", "end in .py"),
        ("iris --optimizer gd --script nowhere/run.py", "does not exist"),
    ):
        status, _, (error,) = run_cli("fit", *arguments.split())
        assert status == 2 and expected_message in error
    assert (tmp_path / "points.py").read_bytes() == points and not (tmp_path / "run.py").exists()
