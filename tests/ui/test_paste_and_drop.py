"""Test large pastes into the points table, and files dropped on the window."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

XY = np.random.default_rng(0).normal(size=(12_000, 2)).tolist()
NAMES = ["ash", "1E1", "10"] * 4000


def paste_points(driver, lines):
    driver.press_keys("Ctrl+N")
    driver.trigger_action("explain_points")
    table = driver.central_widget.panel_area.get_view("points").table
    driver.click_widget(table.viewport(), table.visualRect(table.model().index(0, 0)).center())
    QApplication.clipboard().setText("\r\n".join(lines))
    driver.press_keys("Ctrl+V")


def format_lines(separator):
    return [separator.join(map(str, (*xy, name))) for xy, name in zip(XY, NAMES, strict=True)]


@pytest.mark.parametrize("separator", ["\t", ", ", "  "])
def test_large_paste_accepts_irregular_rows(separator, create_driver):
    driver = create_driver()
    lines = format_lines(separator)
    lines[7000:7000] = ["", "# by hand", "(−1, 1/2) ash"]
    paste_points(driver, [separator.join(["x", "y", "tree"]), *lines])
    dataset = driver.scene.dataset
    assert dataset.xy.T.tolist() == [*XY[:7000], [-1, 0.5], *XY[7000:]]
    assert [dataset.class_names[label] for label in dataset.labels] == [
        *NAMES[:7000],
        "ash",
        *NAMES[7000:],
    ]


@pytest.mark.parametrize("row", ["1\tnan\tash", "1_0\t2\tash", "1e40\t2\tash", "1\t2\t", "1\t2"])
def test_large_paste_reports_invalid_point_number(row, create_driver):
    driver = create_driver()
    lines = format_lines("\t")
    lines[10_500] = row
    paste_points(driver, lines)
    assert driver.status_text.startswith("Point 10,501: ")
    assert not len(driver.scene.dataset)


def test_dropped_weights_file_is_read_once(create_driver, tmp_path, monkeypatch):
    driver = create_driver()
    path = tmp_path / "weights.csv"
    opened_paths = []
    open_file = Path.open
    path.write_text("w1,w2,b\n1,2,3\n4,5,6\n7,8,9\n")

    def record_open(opened_path, *arguments, **options):
        opened_paths.append(opened_path)
        return open_file(opened_path, *arguments, **options)

    monkeypatch.setattr(Path, "open", record_open)
    driver.drop(path)
    assert driver.weights.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert opened_paths.count(path) == 1
