"""Tests a built app on the features that load a library lazily.

python standalone/smoke_test.py EXECUTABLE
"""

import csv
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from openpyxl import Workbook
from scipy.io import savemat

TIMEOUT_SECONDS = 120
ROWS = [(-2, 1, 1), (-1, 3, 1), (1, -2, 2), (3, 0, 2), (2, 4, 3), (4, 3, 3), (-1, 2, 2)]
LESSON = r"""
version = 3
title = "Smoke test"

[[step]]
text = "A formula"
formula = 'a_j = \frac{e^{z_j}}{\sum_k e^{z_k}}'
points = [[-2, 1, 1], [1, -2, 2]]
"""
# The arguments of `export`, the output file and the signature of its format.
EXPORTS = [
    (["--lesson", "formula.toml"], "formula.pdf", b"%PDF"),
    (["iris", "--degree", "2", "--panels", "plane,loss"], "curved.svg", b"<?xml"),
    (["points.csv", "--steps", "3", "--size", "400x300"], "training.gif", b"GIF89a"),
]


def write_inputs(directory: Path) -> None:
    """Write `ROWS` as a CSV file, a workbook and a .mat file, and `LESSON`, into `directory`."""
    with (directory / "points.csv").open("w", newline="") as file:
        csv.writer(file).writerows(ROWS)
    workbook = Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.save(directory / "points.xlsx")
    variables = {"X": [row[:2] for row in ROWS], "y": [row[2:] for row in ROWS]}
    savemat(directory / "points.mat", variables, do_compression=True)
    (directory / "formula.toml").write_text(LESSON, "utf-8")


def run_export(executable: Path, directory: Path, arguments: list[str], output_name: str) -> bytes:
    """Run `export` in `directory`, and return the content of `output_name`. Exit if it fails."""
    command = ["export", *arguments, "-o", output_name, "--lang", "en"]
    description = " ".join(command)
    print(f"Smoke test: {description}", flush=True)
    # With a display, the app would show an error in its window and wait.
    environment = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}
    environment["SOFTMAX_VISUALIZER_HOME"] = str(directory)
    try:
        subprocess.run(
            [executable, *command],
            cwd=directory,
            env=environment,
            stdout=subprocess.DEVNULL,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
        return (directory / output_name).read_bytes()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"The smoke test failed at `{description}`: {error}")


def run_smoke_test(executable: Path) -> None:
    """Run each check on `executable`, and exit with a message at the first failure."""
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        write_inputs(directory)
        expected = run_export(executable, directory, ["points.csv", "--bare"], "csv.png")
        for suffix in ("xlsx", "mat"):
            arguments = [f"points.{suffix}", "--bare"]
            if run_export(executable, directory, arguments, f"{suffix}.png") != expected:
                sys.exit(f"The smoke test failed: points.{suffix} and points.csv plot differently.")
        for arguments, output_name, signature in EXPORTS:
            if not run_export(executable, directory, arguments, output_name).startswith(signature):
                sys.exit(f"The smoke test failed: {output_name} does not start with {signature}.")
    print("The smoke test passed.")


if __name__ == "__main__":
    run_smoke_test(Path(sys.argv[1]).resolve())
