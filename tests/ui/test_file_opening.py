"""Test opening tables and scenes through the file dialog, drag and drop, and paste."""

import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMenu

from visualizer import tables

TABLE_TEXT = "age,salary,bought\n25,30000,no\n30,41000,no\n50,90000,yes\n45,82000,yes\n"
TABLE_POINTS = [[25, 30000], [30, 41000], [50, 90000], [45, 82000]]


@pytest.fixture
def table_path(tmp_path):
    (tmp_path / "shop & co.csv").write_text(TABLE_TEXT)
    return tmp_path / "shop & co.csv"


def open_with_dialog(driver, path):
    driver.press_keys("Ctrl+O")
    driver.enter_file_name(path, "Open")


def open_with_paste(driver, path):
    QApplication.clipboard().setText(path.read_text("utf-8").replace(",", "\t"))
    driver.press_keys("Ctrl+V")


OPEN_METHODS = {
    "dialog": open_with_dialog,
    "paste": open_with_paste,
    "dropped file": lambda driver, path: driver.drop(path),
    "dropped cells": lambda driver, path: driver.drop(text=path.read_text("utf-8")),
}


@pytest.mark.parametrize("open_table", OPEN_METHODS.values(), ids=OPEN_METHODS)
def test_three_column_table_opens_without_dialog_and_trains(create_driver, table_path, open_table):
    driver = create_driver()
    driver.configure(optimizer="gd")  # diverges on unscaled salaries
    open_table(driver, table_path)
    assert driver.dialog is None
    assert driver.points == TABLE_POINTS
    assert driver.central_widget.plot_view.chart.left_axis.title == "salary"
    assert all(
        driver.central_widget.plot_view.chart.plot_rect.contains(driver.map_to_widget(*point))
        for point in TABLE_POINTS
    )
    driver.advance_training(8)
    assert driver.central_widget.metrics_bar.accuracy_label.text() == "100%"
    driver.press_keys("Ctrl+Z")
    assert len(driver.points) == 90


def test_wide_table_opens_column_dialog(create_driver, tmp_path):
    rows = [f"{n},{n % 7 + 0.5},{n % 5 + 0.25},{n * n / 3},{'ab'[n % 2]}" for n in range(1, 61)]
    (path := tmp_path / "wide.csv").write_text("\n".join(["id,p,q,r,kind", *rows]))
    driver = create_driver()
    scene = driver.scene
    driver.drop(path)
    driver.click_dialog_button("Cancel")
    assert driver.scene is scene
    driver.drop(path)
    dialog = driver.dialog
    x_combo, y_combo, label_combo = dialog.column_combos
    assert label_combo.currentText() == "kind"
    assert "id" not in (x_combo.currentText(), y_combo.currentText())
    driver.select_option(x_combo, "q")
    driver.select_option(y_combo, "p")
    driver.select_option(label_combo, "r")
    assert not dialog.open_button.isEnabled()
    assert "32 classes" in dialog.error_label.text()
    driver.select_option(label_combo, "kind")
    expected = [[n % 5 + 0.25, n % 7 + 0.5] for n in range(1, 61)]
    assert dialog.canvas.chart.render_state.scene.dataset.xy.T.tolist() == expected
    driver.click_dialog_button("Open")
    assert driver.points == expected
    assert driver.scene.dataset.axis_titles == ("q", "p")


def test_skipped_rows_are_reported_in_status_bar(create_driver, table_path):
    table_path.write_text(TABLE_TEXT + "60,,yes\ninf,1,no\n")
    driver = create_driver()
    driver.drop(table_path)
    driver.advance_training(1)
    assert driver.points == TABLE_POINTS
    assert driver.central_widget.status_bar.warning_label.isVisible()
    assert all(part in driver.status_text for part in ("2 ", "6", "7"))


def test_invalid_file_is_reported_and_preserves_scene(create_driver, tmp_path):
    driver = create_driver()
    driver.click_plot(5, 5)
    scene = driver.scene
    undo_count = len(driver.workspace.document.undo_stack)
    files = {
        "empty.csv": b"",
        "photo.csv": b"\x89PNG\r\n\x1a\n" + bytes(200),
        "words.txt": b"a,b,c\nd,e,f\ng,h,i\n",
        "cut.json": b'{"format": ',
        "lesson.toml": b"title = ",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    messages = set()
    for path in [*(tmp_path / name for name in files), tmp_path / "gone.csv"]:
        driver.drop(path)
        assert driver.central_widget.status_bar.warning_label.isVisible()
        assert driver.dialog is None
        messages.add(driver.status_text)
        assert "Python" not in driver.status_text
    QApplication.clipboard().clear()
    driver.press_keys("Ctrl+V")
    assert len(messages) == 6
    assert "no table to paste" in driver.status_text
    assert driver.scene is scene
    assert len(driver.workspace.document.undo_stack) == undo_count
    assert driver.session.preferences.recent_files == []


@pytest.mark.parametrize("interruption", ["button", "Esc", "Ctrl+N"])
def test_slow_import_shows_progress_and_can_be_canceled(
    create_driver, tmp_path, monkeypatch, qtbot, interruption
):
    rows = np.random.default_rng(0).integers(0, 3, (50_000, 3))
    np.savetxt(path := tmp_path / "big.csv", rows, "%d", ",")
    extract_points = tables.extract_points
    released = threading.Event()

    def extract_after_release(table, columns, progress):
        progress(0.5)
        released.wait(20)
        return extract_points(table, columns, progress)

    monkeypatch.setattr(tables, "extract_points", extract_after_release)
    driver = create_driver()
    status_bar = driver.central_widget.status_bar
    wait_until_idle = driver.wait_until_idle
    driver.wait_until_idle = QApplication.processEvents  # do not wait for the running job
    driver.drop(path)
    qtbot.waitUntil(
        lambda: status_bar.progress_bar.isVisible() and status_bar.progress_bar.value() == 500
    )
    assert driver.status_text == "Reading big.csv…"
    driver.click_plot(5, 5)
    if interruption == "button":
        driver.click_widget(status_bar.cancel_button)
    else:
        driver.press_keys(interruption)
    released.set()
    wait_until_idle()
    assert len(driver.points) == (0 if interruption == "Ctrl+N" else 91)
    assert not status_bar.progress_bar.isVisible()


def test_recent_file_persists_and_reopens(create_driver, table_path):
    first_driver = create_driver()
    first_driver.drop(table_path)
    first_driver.window.close()
    driver = create_driver()
    menus = driver.window.menuBar().findChildren(QMenu)
    next(menu for menu in menus if menu.title() == "Open Recent").popup(driver.window.pos())
    driver.select_menu_item("shop && co.csv")
    assert driver.points == TABLE_POINTS
