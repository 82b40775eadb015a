"""Test argument validation, exit statuses and messages of the command line."""

import json
import os
import sys
from itertools import count

import pytest
from cli_runner import run_cli, run_fit, spawn_cli
from PIL import Image

from visualizer import __version__
from visualizer.cli import progress

EXPECTED_ERRORS = {
    "fit": "SOURCE",
    "fit nowhere": "blobs3",
    "fit nowhere.csv": "nowhere.csv",
    "fit nowhere.json": "nowhere.json",
    "fit " + "n" * 300: "neither",
    "fit gaps.csv --label colour": "colour",
    "fit gaps.csv --x1 -1": "-1",
    "fit broken.json": "damaged",
    "fit iris --x1 1": "no columns",
    "fit iris --lr -1": "“-1”",
    "fit iris --lr nan": "“nan”",
    "fit iris --l2 -1e-3": "“-1e-3”",
    "fit iris --seed -1": "“-1”",
    "fit iris --steps -1": "--steps",
    "fit iris --test-fraction 1": "0.9",
    "fit iris --optimizer magic": "adam",
    "fit iris --hidden 65": "64",
    "fit iris --hidden 8 --optimizer newton": "linear model",
    "fit iris --at 1": "--at",
    "fit iris --at inf,0": "--at",
    "fit iris --colour": "--colour",
    "fit iris --lang fr": "zh",
    "fit gaps.csv --save gaps.csv": ".json",
    "fit gaps.csv --save missing/a.json": "does not exist",
    "export iris": "-o",
    "export iris -o a.jpg": ".png",
    "export iris -o missing/a.png": "does not exist",
    "export iris -o gaps.csv/a.png": "does not exist",
    "export iris -o directory.png": "Cannot write",
    f"export iris -o {'n' * 300}.png": "Cannot write",
    "export iris -o a.png --size 16385x100": "16,384",
    "export iris -o a.svg --size 0x0": "16,384",
    "export iris -o a.png --size -5x5": "--size",
    "export iris -o a.gif --size 8000x8000": "3840",
    "export iris -o a.gif --background transparent": "GIF",
    "export gaps.csv -o a.gif --steps 0": "Train",
    "export iris -o a.png --panels plane,pie": "--panels",
    "export iris -o a.png --view -1,-2,0,1": "smaller",
    "export iris iris -o a.png --bare": "at most 1",
    "export" + " iris" * 27 + " -o a.png": "at most 26",
    "export gaps.csv nowhere -o a.png": "nowhere",
    "--lesson nowhere": "nowhere",
}


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gaps.csv").write_text("u,v,kind\n0,0,a\n1,,a\n3,1,b\n")
    (tmp_path / "broken.json").write_text("{")
    (tmp_path / "directory.png").mkdir()
    return tmp_path


@pytest.mark.parametrize("command", EXPECTED_ERRORS, ids=lambda command: command[:50])
def test_invalid_input_prints_one_error_line_and_writes_no_file(command, working_directory, qapp):
    before = sorted(working_directory.rglob("*"))
    status, output, (line,) = run_cli(*command.split())
    assert (status, output) == (2, "")
    assert EXPECTED_ERRORS[command] in line
    assert sorted(working_directory.rglob("*")) == before


def test_list_prints_valid_dataset_and_lesson_names():
    names = json.loads(run_cli("list", "--json")[1])
    assert list(names) == ["datasets", "lessons"]
    assert {"blobs3", "xor", "iris"} <= set(names["datasets"])
    assert all(run_fit(name, "--steps", 0)["points"] > 0 for name in names["datasets"])
    listed_names = [line.split()[0] for line in run_cli("list")[1].splitlines() if line[0] == " "]
    assert listed_names == names["datasets"] + names["lessons"]


def test_lang_option_may_precede_command():
    assert run_cli("--lang", "zh", "fit", "xor") == run_cli("fit", "xor", "--lang", "zh")
    assert run_cli("--lang", "zh", "fit", "xor")[0] == 0


def test_export_reports_selected_columns_and_skipped_rows(working_directory, qapp):
    status, _, (line,) = run_cli(
        "export", "gaps.csv", "-o", "-1.png", "--size", "64x36", "--title", "-5°"
    )
    assert status == 0
    assert "x₁ is u, x₂ is v and the label is kind" in line
    assert "line 3" in line
    assert (working_directory / "-1.png").exists()


def test_progress_is_printed_only_after_delay(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", count(0, 0.3).__next__)
    with progress.show_progress("Working") as report_progress:
        for tenth in range(10):
            report_progress(tenth / 10)
    assert capsys.readouterr() == ("", "Working  30%\n")


def test_version_option_prints_version():
    assert spawn_cli("--version").stdout == f"softmax-visualizer {__version__}\n"


def test_fit_imports_no_qt_and_is_deterministic_across_processes():
    options = ["spiral", "--optimizer", "sgd", "--steps", 20, "--json"]
    process = spawn_cli("fit", *options, python_options=["-X", "importtime"])
    assert "numpy" in process.stderr
    assert "PySide6" not in process.stderr
    assert process.stdout == run_cli("fit", *options)[1]


def test_export_needs_no_display(tmp_path):
    process = spawn_cli("export", "blobs3", "-o", tmp_path / "a.png")
    assert (process.returncode, process.stdout) == (0, "")
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (1920, 1080)


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms always have a display")
def test_window_command_reports_missing_display():
    process = spawn_cli("iris")
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "no display" in process.stderr


def test_broken_pipe_exits_without_message():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = spawn_cli("list", stdout=write_descriptor)
    os.close(write_descriptor)
    assert (process.returncode, process.stderr) == (141, "")


@pytest.mark.parametrize(
    ("options", "expected_warning"),
    [
        ("", None),
        ("--optimizer gd --standardize on --lr 3 --l2 0.01", None),
        ("--optimizer gd --lr 30 --steps 50", "diverged. Add --standardize on"),
        ("--optimizer gd --lr 1e-7", "stopped short of the optimum"),
        ("--steps 20", "stopped short of the optimum at step 20"),
    ],
)
def test_export_warns_when_training_does_not_converge(qapp, tmp_path, options, expected_warning):
    status, _, errors = run_cli("export", "iris", "-o", tmp_path / "a.png", *options.split())
    assert status == 0
    if expected_warning is None:
        assert errors == []
    else:
        (warning,) = errors
        assert expected_warning in warning


def test_export_never_overwrites_input(tmp_path):
    text = "1,2,a\n3,1,b\n2,5,a\n"
    table_path = tmp_path / "points.svg"
    table_path.write_text(text)
    link = tmp_path / "link.svg"
    # On Windows only an administrator may make a symbolic link.
    if os.name == "nt":
        link.hardlink_to(table_path)
    else:
        link.symlink_to(table_path)
    for name in ("points.svg", "link.svg"):
        status, _, errors = run_cli("export", table_path, "-o", tmp_path / name)
        assert (
            status == 2
            and "file that you opened" in errors[0]
            and table_path.read_text("utf-8") == text
        )


def test_status_at_optimum_is_converged_for_any_optimizer(tmp_path):
    run_cli("fit", "iris", "--save", scene_path := tmp_path / "solved.json")
    for options in (
        (scene_path, "--optimizer", "sgd", "--lr", "0.001"),
        ("iris", "--optimizer", "auto", "--steps", 170),
    ):
        assert run_fit(*options)["status"] == "converged"


def test_lesson_export_has_one_page_per_step(tmp_path):
    (lesson := tmp_path / "l.toml").write_text('title = "T"' + '\n[[step]]\ntext = "x"' * 3)
    assert run_cli("export", lesson, "-o", tmp_path / "a.pdf")[0] == 0
    assert b"/Count 3" in (tmp_path / "a.pdf").read_bytes()
    status, _, errors = run_cli(
        "export", "--lesson", "scores", "--steps", 0, "-o", tmp_path / "b.pdf"
    )
    assert status == 2 and "--steps" in errors[0]


def test_export_reports_no_optimum_for_separable_points(qapp, tmp_path):
    (table_path := tmp_path / "line.csv").write_text(
        "x,y,c\n10,0,a\n11,1,a\n12,0,b\n13,1,b\n14,0,b\n"
    )
    options = "--optimizer", "gd", "--start", "zero", "--lr", 0.001, "--steps", 3
    _, _, errors = run_cli("export", table_path, *options, "-o", tmp_path / "a.png")
    assert errors[-1].endswith("at step 3 with misclassified samples, but the data is separable.")
