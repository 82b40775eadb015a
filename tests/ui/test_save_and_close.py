"""Test that saving and closing never lose work."""

import json
import sys

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit
from scene_loading import open_scene

from visualizer.ui.exception_handling import install_exception_hook


def save_as(driver, path):
    driver.press_keys("Ctrl+Shift+S")
    driver.enter_file_name(path)


def read_points(path):
    return open_scene(path).scene.dataset.xy.T.tolist()


def list_recovery_files(home):
    return list(home.glob("recovery/*.recovery"))


def test_saved_scene_reopens_unchanged(create_driver, tmp_path):
    driver = create_driver()
    driver.configure(optimizer="adam")
    driver.click_plot(5, 5)
    driver.press_keys("Right", "Right", "Right", "Right", "Left")
    driver.scroll_plot(1, 1, 2)
    driver.trigger_action("contours")
    driver.hover_plot(-1, 2)
    driver.trigger_action("pin")  # an unpinned query point follows the mouse, and is not saved
    driver.central_widget.plot_view.leaveEvent(None)
    image = driver.grab_plot()
    weights = driver.weights
    driver.press_keys("Ctrl+S")
    driver.enter_file_name(tmp_path / "mine")
    path = tmp_path / "mine.json"
    assert json.loads(path.read_text("utf-8"))
    assert not driver.window.isWindowModified()
    assert driver.window.windowTitle().startswith("mine.json")
    assert str(path) in driver.status_text

    second_driver = create_driver("xor")
    second_driver.drop(path)
    assert (second_driver.grab_plot() == image).all()
    assert (second_driver.weights == weights).all()
    assert "Rewound to step 2 of 3" in second_driver.status_text
    second_driver.click_plot(0, 3)
    second_driver.press_keys("Ctrl+S")
    assert second_driver.dialog is None
    assert read_points(path) == second_driver.points


def test_save_prompts_for_path_after_opening_table_dataset_or_lesson(create_driver, tmp_path):
    (table_path := tmp_path / "mine.csv").write_text("x,y,c\n1,2,a\n3,5,b\n4,1,b\n")
    (lesson_path := tmp_path / "mine.json").touch()
    driver = create_driver()
    save_as(driver, saved_path := tmp_path / "first.json")
    original_contents = [path.read_bytes() for path in (table_path, lesson_path, saved_path)]
    first_lesson = next(
        name for name in driver.window.action_registry.commands if name.startswith("lesson_")
    )
    for switch_scene in (
        lambda: driver.trigger_action("data_xor"),
        lambda: driver.drop(table_path),
        lambda: driver.trigger_action(first_lesson),
    ):
        driver.drop(saved_path)
        switch_scene()
        driver.press_keys("Ctrl+S")
        suggestion = driver.dialog.findChild(QLineEdit, "fileNameEdit").text()
        assert suggestion.endswith(".json")
        assert not (tmp_path / suggestion).exists()
        driver.click_dialog_button("Save")
    assert [
        path.read_bytes() for path in (table_path, lesson_path, saved_path)
    ] == original_contents


def test_csv_export_never_overwrites_imported_table(create_driver, tmp_path):
    text = "x,y,c\n1,2,a\n3,5,b\n4,1,b\n"
    (table_path := tmp_path / "mine.csv").write_text(text)
    driver = create_driver()
    driver.drop(table_path)
    driver.press_keys("S")
    for table_name, line_count in (("points", 4), ("weights", 3)):
        driver.trigger_action(f"csv_{table_name}")
        driver.click_dialog_button("Save")
        assert (
            len((tmp_path / f"mine-{table_name}.csv").read_text("utf-8").splitlines()) == line_count
        )
    driver.trigger_action("csv_loss")
    driver.enter_file_name(table_path)
    driver.click_dialog_button("Yes")
    assert table_path.read_text("utf-8") == text
    assert "file that you opened" in driver.dialog.text()


def test_unmodified_dataset_closes_without_prompt(create_driver, home):
    driver = create_driver()
    driver.press_keys("Right", "S")
    driver.trigger_action("data_xor")
    driver.press_keys("Ctrl+Q")
    assert not driver.window.isVisible()
    assert list(home.glob("recovery/*")) == []


@pytest.mark.parametrize("answer", ["Save", "Discard"])
def test_closing_with_unsaved_edits_prompts(create_driver, tmp_path, home, qtbot, answer):
    driver = create_driver()
    driver.click_plot(5, 5)
    qtbot.waitUntil(lambda: bool(list_recovery_files(home)), timeout=10_000)
    driver.press_keys("Ctrl+Q")
    driver.click_dialog_button("Cancel")
    driver.press_keys("Ctrl+Q")
    driver.click_dialog_button("Save")
    driver.click_dialog_button("Cancel")
    assert driver.window.isVisible()
    driver.press_keys("Ctrl+Q")
    driver.click_dialog_button(answer)
    if answer == "Save":
        driver.enter_file_name(tmp_path / "mine.json")
        assert read_points(tmp_path / "mine.json") == driver.points
    assert not driver.window.isVisible()
    assert list_recovery_files(home) == []


def test_failed_save_keeps_window_open(create_driver, tmp_path):
    (directory := tmp_path / "stick").mkdir()
    driver = create_driver()
    save_as(driver, directory / "mine.json")
    driver.click_plot(5, 5)
    directory.rename(tmp_path / "unplugged")
    driver.press_keys("Ctrl+Q")
    driver.click_dialog_button("Save")
    assert driver.window.isVisible()
    assert driver.window.isWindowModified()
    assert str(directory) in driver.dialog.text()
    driver.click_dialog_button("Save")
    driver.enter_file_name(tmp_path / "elsewhere.json")
    assert read_points(tmp_path / "elsewhere.json") == driver.points
    assert driver.window.isHidden()


@pytest.mark.parametrize("answer", ["the default", "Discard"])
def test_saving_over_externally_modified_file_prompts(create_driver, tmp_path, answer):
    save_as(first_driver := create_driver(), path := tmp_path / "mine.json")
    second_driver = create_driver(path)
    second_driver.click_plot(-5, 5)
    second_driver.press_keys("Ctrl+S")
    first_driver.activate()
    first_driver.click_plot(5, 5)
    first_driver.press_keys("Ctrl+S")
    first_driver.activate_top_window()
    if answer == "Discard":
        first_driver.click_dialog_button(answer)
        assert read_points(path) == first_driver.points
    else:
        (tmp_path / "mine-2.json").write_text("taken meanwhile")
        first_driver.press_keys("Return")
        assert read_points(path) == second_driver.points
        assert read_points(tmp_path / "mine-3.json") == first_driver.points
    assert not first_driver.window.isWindowModified()


def test_save_failure_during_close_keeps_window_open(create_driver, tmp_path):
    driver = create_driver()
    driver.press_keys("Ctrl+S")
    driver.dialog.fileSelected.emit(str(tmp_path / "gone" / "mine.json"))
    driver.window.close()
    assert driver.window.isVisible()
    assert "was not saved" in driver.dialog.text()


def test_overwrite_prompt_defaults_to_no(create_driver, tmp_path):
    driver = create_driver()
    for command, name in (("save_as", "a.json"), ("csv_points", "a.csv")):
        (tmp_path / name).write_text("original")
        driver.trigger_action(command)
        driver.enter_file_name(tmp_path / name)
        assert "Replace it?" in driver.dialog.text()
        driver.press_keys("Return")
        driver.activate_top_window()
        assert (tmp_path / name).read_text("utf-8") == "original"
        assert driver.dialog is None


def test_closing_after_training_saved_scene_prompts_once(create_driver, tmp_path):
    save_as(driver := create_driver(), path := tmp_path / "mine.json")
    driver.press_keys("Space")
    driver.advance_training(1)
    driver.press_keys("K", "Ctrl+Q")
    driver.click_dialog_button("Save")
    scene = open_scene(path).scene
    assert driver.window.isHidden()
    assert scene.run.step > 0
    assert scene.reference_curves


def test_replaced_document_is_recoverable_after_closing(create_driver):
    first_driver = create_driver()
    first_driver.click_plot(5, 5)
    points = first_driver.points
    first_driver.trigger_action("data_xor")
    first_driver.press_keys("Ctrl+Q")
    driver = create_driver()
    driver.trigger_action("recover")
    driver.click_dialog_button("Open")
    assert driver.points == points
    assert driver.window.isWindowModified()
    driver.press_keys("Ctrl+Z", "Ctrl+Q")  # undoes the recovery itself
    last_driver = create_driver()
    last_driver.trigger_action("recover")
    last_driver.click_dialog_button("Open")
    assert last_driver.points == points


def test_windows_have_separate_recovery_files(create_driver, home, qtbot):
    first_driver = create_driver("xor")
    second_driver = create_driver("rings")
    first_driver.click_plot(5, 5)
    second_driver.click_plot(-5, 5)
    qtbot.waitUntil(lambda: len(list_recovery_files(home)) == 2, timeout=10_000)
    second_driver.trigger_action("recover")
    assert "no unsaved work" in second_driver.status_text
    second_driver.press_keys("Ctrl+Q")
    second_driver.click_dialog_button("Discard")
    assert [path.name[:16] for path in list_recovery_files(home)] == [
        first_driver.window.autosave.recovery_store.owner_id
    ]


def test_corrupt_recovery_file_is_renamed(create_driver, home):
    driver = create_driver()
    (home / "recovery" / "old.recovery").write_bytes(b'{"version": 1, "poi')
    driver.trigger_action("recover")
    driver.wait_until_idle()  # lets the thumbnail job finish
    driver.click_dialog_button("Open")
    assert "is damaged" in driver.status_text
    assert (home / "recovery" / "old.damaged").exists()


def test_unexpected_exception_preserves_scene_and_reports_log_path(
    create_driver, home, monkeypatch
):
    driver = create_driver()
    driver.click_plot(5, 5)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # restores the hook at teardown
    install_exception_hook(driver.session)
    timer = QTimer(singleShot=True)
    timer.timeout.connect(lambda: 1 / 0)
    for _ in range(2):
        timer.start(0)
        driver.wait_until_idle()
    assert (home / "errors.log").read_text("utf-8").count("ZeroDivisionError") == 1
    assert str(home / "errors.log") in driver.status_text
    driver.click_plot(-5, 5)
    assert len(driver.points) == 92
