"""Test importing tables with legacy encodings, label files and JSON records in the window."""

import json

import numpy as np
import pytest
from PySide6.QtWidgets import QMenu

POINTS = [[0.5, 1], [1.5, 3], [4.5, 2], [3.5, 7]]
RECORDS = json.dumps([{"x": x, "y": y, "color": "ab"[x > 2]} for x, y in POINTS])


@pytest.fixture
def file_pair(tmp_path):
    np.save(tmp_path / "X.npy", POINTS)
    (tmp_path / "y.csv").write_text("fir\nfir\nyew\nyew\n")
    return tmp_path / "X.npy", tmp_path / "y.csv"


def test_encoding_selection_updates_preview(create_driver, tmp_path):
    rows = "".join(f"{x},{y},{'ель' if x > 2 else 'дуб'}\n" for x, y in POINTS)
    (path := tmp_path / "trees.csv").write_text("рост,вес,вид\n" + rows, "cp1251")
    driver = create_driver()
    driver.drop(path)
    dialog = driver.dialog
    combo_box = dialog.encoding_selector.combo
    excerpt = dialog.encoding_selector.excerpt_label
    assert "дуб" not in excerpt.text()
    driver.select_option(combo_box, "Korean (CP949)")
    assert not dialog.open_button.isEnabled()
    assert "CP949" in dialog.error_label.text()
    driver.select_option(combo_box, "Cyrillic (Windows-1251)")
    assert all(word in excerpt.text() for word in ("рост", "дуб", "ель"))
    assert [combo.currentText() for combo in dialog.column_combos] == ["рост", "вес", "вид"]
    driver.click_dialog_button("Open")
    assert (driver.points, driver.scene.dataset.class_names) == (POINTS, ["дуб", "ель"])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("open_method", ["drop", "dialog"])
def test_table_opens_with_label_file(create_driver, file_pair, open_method, order):
    driver = create_driver()
    if open_method == "drop":
        driver.drop(*file_pair[::order])
    else:
        driver.press_keys("Ctrl+O")
        filter_tokens = " ".join(driver.dialog.nameFilters()).split()
        assert {".xls", ".ods", ".mat", ".npy", ".npz", ".arff"} <= set(filter_tokens)
        driver.enter_file_name(" ".join(f'"{path.name}"' for path in file_pair[::order]), "Open")
    assert (driver.points, driver.scene.dataset.class_names) == (POINTS, ["fir", "yew"])


def test_recent_table_reopens_with_label_file(create_driver, file_pair):
    first_driver = create_driver()
    first_driver.drop(*file_pair)
    first_driver.window.close()
    driver = create_driver()
    menus = driver.window.menuBar().findChildren(QMenu)
    next(menu for menu in menus if menu.title() == "Open Recent").popup(driver.window.pos())
    driver.select_menu_item("X.npy")
    assert driver.points == POINTS


def test_mismatched_files_are_rejected(create_driver, file_pair):
    driver = create_driver()
    driver.drop(file_pair[0])
    assert "open both files together" in driver.status_text
    driver.drop(*file_pair, file_pair[0])
    assert "one file at a time" in driver.status_text
    file_pair[1].write_text("fir\nyew\n")
    driver.drop(*file_pair[::-1])
    assert "2 labels for 4 rows" in driver.status_text
    assert len(driver.points) == 90


def test_export_never_overwrites_label_file(create_driver, file_pair):
    driver = create_driver()
    driver.drop(*file_pair)
    driver.trigger_action("csv_points")
    driver.enter_file_name(file_pair[1])
    driver.click_dialog_button("Yes")
    assert "you opened" in driver.dialog.text()
    assert file_pair[1].read_text("utf-8").startswith("fir")


def test_json_table_opens_and_is_never_overwritten(create_driver, tmp_path):
    (path := tmp_path / "drawn.json").write_text(RECORDS)
    driver = create_driver()
    driver.drop(path)
    assert driver.points == POINTS
    driver.press_keys("Ctrl+S")
    assert not driver.dialog.selectedFiles()[0].endswith("drawn.json")
    driver.enter_file_name(path)
    driver.click_dialog_button("Yes")
    assert "not a scene" in driver.dialog.text()
    assert path.read_text("utf-8") == RECORDS
