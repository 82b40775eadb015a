"""CSV export, verified with the standard `csv` module."""

import csv

import numpy as np
import pytest

from visualizer.common.errors import CanceledError
from visualizer.scene.dataset import Dataset
from visualizer.tables import write_points, write_table


def read_cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_has_a_byte_order_mark_and_full_precision(tmp_path):
    path = tmp_path / "out.csv"
    columns = [["猫", 'a,"b"'], np.array([0.1 + 0.2, np.nan]), np.array([1, -2])]
    write_table(path, ["类别", "loss", "step"], columns)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert read_cells(path) == [
        ["类别", "loss", "step"],
        ["猫", "0.30000000000000004", "1"],
        ['a,"b"', "", "-2"],
    ]


@pytest.mark.parametrize(
    "formula", ["=1+1", "+A1", "-1+1", "-5kg", "@SUM(A1)", "\t=1+1", *"＝＋－＠"]
)
def test_formulas_stay_text(tmp_path, formula):
    write_table(tmp_path / "out.csv", [formula], [[formula]])
    assert read_cells(tmp_path / "out.csv") == [["'" + formula]] * 2


def test_ordinary_labels_are_not_escaped(tmp_path):
    names = ["-1", "2.5", "3rd", "'tis"]
    write_points(tmp_path / "out.csv", Dataset.from_arrays(np.zeros((2, 4)), np.arange(4), names))
    assert read_cells(tmp_path / "out.csv") == [
        ["x₁", "x₂", "label"],
        *(["0.0", "0.0", name] for name in names),
    ]


def test_canceling_preserves_the_existing_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def cancel_at_half(fraction):
        if fraction > 0.5:
            raise CanceledError

    with pytest.raises(CanceledError):
        write_table(path, ["n"], [np.arange(50_000)], cancel_at_half)
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == ["old"]
