"""Grading in the window, against an independent numpy solution."""

import csv
import threading
from itertools import permutations

import numpy as np
import pytest
from grading.homework import CLASS_NAMES, format_log, format_rows, train_model, write_points
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from window_driver import to_rgb_array

from visualizer.ui.grading import gradebook

TEMPLATE = "Epoch {step}, Loss: {loss:.5f}"
LOSSES = train_model()[0]
FAST_LOSSES, _, FAST_WEIGHTS = train_model(learning_rate=0.5)


@pytest.fixture
def driver(create_driver, tmp_path):
    driver = create_driver()
    driver.drop(write_points(tmp_path))
    driver.press_keys("R")
    driver.configure(optimizer="gd", lr="0.1", start="zero")
    driver.take_steps(60)
    return driver


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "submissions"
    directory.mkdir()
    for name, text in {
        "ada.txt": format_log(TEMPLATE, LOSSES, range(61)),
        "bob.txt": format_log(TEMPLATE, FAST_LOSSES, range(0, 61, 10)),
        "cho.csv": format_rows(FAST_WEIGHTS),
        "dee.txt": "No results.",
    }.items():
        (directory / name).write_text(text)
    return directory


def read_column(dialog, column):
    model = dialog.table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def test_directory_is_graded_sorted_and_exported(driver, directory):
    driver.drop(directory)
    dialog = driver.dialog
    assert not dialog.isModal()
    assert read_column(dialog, 0) == ["ada.txt", "bob.txt", "cho.csv", "dee.txt"]
    assert read_column(dialog, 1) == ["Correct", "Incorrect", "Incorrect", "Unreadable"]
    assert "Learning rate: 2" in " ".join(dialog.summary_label.text().split())
    dialog.table.sortByColumn(1, Qt.DescendingOrder)
    assert read_column(dialog, 0)[0] == "dee.txt"

    dialog.export_button.click()
    driver.enter_file_name(directory / "grades.csv")
    with (directory / "grades.csv").open(encoding="utf-8-sig") as file:
        diagnoses = [row["diagnosis"] for row in csv.DictReader(file)]
    assert diagnoses == ["", "learning_rate", "learning_rate", ""]
    driver.drop(directory)  # neither the report nor a second copy of a file is added
    assert len(read_column(dialog, 0)) == 4


def test_selection_is_overlaid_without_changing_the_scene(driver, directory):
    scene = driver.scene
    edit_count = driver.workspace.edit_count
    driver.drop(directory)
    preview = driver.dialog.preview
    driver.dialog.table.selectRow(1)
    [curve] = preview.loss_view.chart.render_state.scene.reference_curves
    np.testing.assert_allclose(curve.losses, FAST_LOSSES[:61:10], atol=1e-5)
    key_pixels = to_rgb_array(preview.regions_view.grab().toImage())
    driver.dialog.table.selectRow(2)
    assert not preview.loss_view.chart.render_state.scene.reference_curves
    model = preview.regions_view.chart.submitted_model
    np.testing.assert_allclose(model.output_layer, FAST_WEIGHTS, atol=1e-4)
    assert (to_rgb_array(preview.regions_view.grab().toImage()) != key_pixels).any()
    assert driver.scene is scene
    assert driver.workspace.edit_count == edit_count


def test_every_row_is_regraded_against_a_new_key(driver, directory):
    driver.drop(directory)
    dialog = driver.dialog
    assert not dialog.regrade_button.isEnabled()
    driver.trigger_action("reset")
    dialog.regrade_button.click()
    assert "Train it" in dialog.message_label.text()
    dialog.hide()
    driver.activate()
    driver.configure(lr="0.5")
    driver.take_steps(60)
    dialog.show()
    QApplication.clipboard().setText(str(FAST_LOSSES[:61].tolist()))
    driver.trigger_action("paste")
    statuses = dict(zip(read_column(dialog, 0), read_column(dialog, 1), strict=True))
    assert statuses["ada.txt"] == "Incorrect"
    assert statuses["bob.txt"] == statuses["Pasted text 1"] == "Correct"


def test_cancel_keeps_the_earlier_grades(driver, directory, monkeypatch):
    driver.trigger_action("grade")
    dialog = driver.dialog
    dialog.gradebook.add_sources([directory / "ada.txt"])
    driver.wait_until_idle()
    is_canceled = threading.Event()
    grade_files = gradebook.grade_files

    def grade_after_cancel(*arguments):
        is_canceled.wait(timeout=30)
        return grade_files(*arguments)

    monkeypatch.setattr(gradebook, "grade_files", grade_after_cancel)
    dialog.gradebook.add_sources([directory])
    driver.qtbot.waitUntil(dialog.progress_bar.isVisible)
    dialog.cancel_button.click()
    is_canceled.set()
    driver.wait_until_idle()
    assert read_column(dialog, 0) == ["ada.txt"]
    assert not dialog.progress_bar.isVisible()


def test_grades_survive_a_widget_rebuild(driver, directory):
    driver.drop(directory)
    driver.dialog.table.selectRow(1)
    driver.window.toggle_presentation()
    driver.wait_until_idle()
    assert len(read_column(driver.dialog, 0)) == 4
    assert "learning rate 0.5" in driver.dialog.message_label.text()


def test_image_dataset_is_previewed_without_regions(create_driver):
    driver = create_driver()
    driver.window.open_controller.open_dataset("digits")
    driver.press_keys("R")
    driver.take_steps(2)
    QApplication.clipboard().setText("step,loss\n1,9.0000\n2,9.0000")
    driver.trigger_action("paste")
    assert "first mismatch is at step 1" in driver.dialog.message_label.text()
    assert not driver.dialog.preview.regions_view.isVisible()


def test_notice_names_a_better_order_of_initial_weights(driver, tmp_path):
    for order in map(list, permutations(range(3))):
        (tmp_path / "start.txt").write_text("w1,w2,b\n" + format_rows(FAST_WEIGHTS[order]))
        driver.drop(tmp_path / "start.txt")
        np.testing.assert_allclose(driver.weights, FAST_WEIGHTS[order], atol=1e-4)
        names = ", ".join(CLASS_NAMES[index] for index in order)
        notice = driver.session.status_message.text
        assert (f"another layout: class order {names}" in notice) == (order != [0, 1, 2])
