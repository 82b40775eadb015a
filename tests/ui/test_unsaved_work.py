"""Test that unsaved edits survive a scene change, a lesson step change, closing and a crash."""

import errno
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QCoreApplication
from scene_loading import GOLDEN_DIRECTORY, open_scene
from window_driver import to_rgb_array

from visualizer.storage import recovery
from visualizer.storage.recovery_file import load_recovery
from visualizer.storage.scene_file import save_scene
from visualizer.ui.file_controllers import autosave_controller
from visualizer.ui.preferences import Preferences
from visualizer.ui.workers import JobQueue

RECOVERY_HINT = "There is unsaved work from last time"


@pytest.fixture(autouse=True)
def disable_autosave_delay(monkeypatch):
    monkeypatch.setattr(autosave_controller, "EDIT_DELAY_MS", 0)


def draw_points(driver, count):
    driver.press_keys("Ctrl+N")
    for index in range(count):
        driver.click_plot(index - 3, 0)
    return driver.points


def get_points(document):
    return document.scene.dataset.xy.T.tolist()


def read_recovery_points(home, pattern="*.re*"):
    return sorted(get_points(load_recovery(path)) for path in home.glob(f"recovery/{pattern}"))


def simulate_crash(driver, home):
    """Wait for the autosave, close the window, and restore the files that a kill would leave."""
    driver.wait_until_idle()
    driver.session.jobs.submit(
        lambda _: None, owner=driver.session, queue=JobQueue.RECOVERY
    ).future.result()
    recovery_contents = {path: path.read_bytes() for path in home.glob("recovery/*.re*")}
    driver.window.force_close()
    driver.qtbot.waitUntil(driver.window.isHidden)
    for path, content in recovery_contents.items():
        path.write_bytes(content)


def relaunch_window(create_driver, source=None):
    driver = create_driver(source or "blobs3")
    driver.window.autosave.restore_at_launch(is_default_launch=source is None)
    driver.window.autosave.notify_recoverable_work()
    driver.wait_until_idle()
    return driver


def recover_entry(driver, row=0):
    driver.trigger_action("recover")
    driver.dialog.entry_list.setCurrentRow(row)
    driver.click_dialog_button("Open")


def test_replaced_documents_are_announced_once_and_listed_with_thumbnails(create_driver, qtbot):
    driver = create_driver()
    point_sets = draw_points(driver, 2), draw_points(driver, 5)
    driver.press_keys("Ctrl+N", "Ctrl+Q")
    assert driver.window.isHidden()

    relaunched_driver = relaunch_window(create_driver)
    assert RECOVERY_HINT in relaunched_driver.status_text
    assert len(relaunched_driver.points) == 90
    relaunched_driver.trigger_action("recover")
    entry_list = relaunched_driver.dialog.entry_list
    assert entry_list.count() == 2
    assert entry_list.item(0).text().startswith("Untitled\n20")

    def count_blue_pixels(row):
        image = to_rgb_array(entry_list.item(row).icon().pixmap(entry_list.iconSize()).toImage())
        return (image[..., 2] - image[..., 0] > 100).sum()

    qtbot.waitUntil(lambda: count_blue_pixels(0) > count_blue_pixels(1) > 0)
    relaunched_driver.click_dialog_button("Open")
    assert relaunched_driver.points == point_sets[1]
    assert relaunched_driver.window.isWindowModified()
    assert RECOVERY_HINT not in relaunch_window(create_driver).status_text


def test_deleting_recovery_entry_requires_confirmation(create_driver, home):
    driver = create_driver()
    drawn_points = draw_points(driver, 2)
    driver.trigger_action("data_iris")
    driver.trigger_action("recover")
    driver.click_widget(driver.dialog.delete_button)
    driver.activate_top_window()
    driver.press_keys("Return")
    assert read_recovery_points(home) == [drawn_points]
    driver.click_widget(driver.dialog.delete_button)
    driver.click_dialog_button("Yes")
    driver.press_keys("Ctrl+Q")
    assert read_recovery_points(home) == []
    assert driver.window.isHidden()


def test_later_edit_does_not_overwrite_replaced_document(create_driver, home):
    driver = create_driver()
    drawn_points = draw_points(driver, 4)
    driver.trigger_action("data_iris")
    driver.click_plot(3, 2)
    simulate_crash(driver, home)
    assert read_recovery_points(home, "*.replaced") == [drawn_points]
    assert read_recovery_points(home, "*.recovery") == [driver.points]


def test_undo_and_redo_keep_one_recovery_file_per_document(create_driver, home):
    driver = create_driver()
    drawn_points = draw_points(driver, 4)
    driver.trigger_action("data_iris")
    for _ in range(3):
        driver.press_keys("Ctrl+Z", "Ctrl+Y")
    driver.window.close()
    assert read_recovery_points(home) == [drawn_points]


def test_recovery_matches_full_path_not_file_name(create_driver, home, tmp_path):
    first_path, second_path = paths = [tmp_path / directory / "scene.json" for directory in "AB"]
    for path, name in zip(paths, ("xor", "rings"), strict=True):
        path.parent.mkdir()
        save_scene(create_driver(name).scene, path)
    original_content = first_path.read_bytes()
    driver = create_driver(first_path)
    driver.click_plot(5, 5)
    simulate_crash(driver, home)

    other_file_driver = relaunch_window(create_driver, second_path)
    other_file_driver.click_plot(-5, 5)
    other_file_driver.press_keys("Ctrl+S")
    assert len(other_file_driver.points) == 241
    assert get_points(open_scene(second_path)) == other_file_driver.points
    assert first_path.read_bytes() == original_content
    same_file_driver = relaunch_window(create_driver, first_path)
    assert same_file_driver.points == driver.points
    assert "work is back" in same_file_driver.status_text
    same_file_driver.press_keys("Ctrl+S")
    assert get_points(open_scene(first_path)) == driver.points


def test_recovery_hint_is_appended_to_existing_status(create_driver, home):
    draw_points(driver := create_driver(), 4)
    simulate_crash(driver, home)
    relaunched_driver = create_driver("xor")
    relaunched_driver.session.show_status("Cannot read that.")
    relaunched_driver.window.autosave.restore_at_launch(is_default_launch=False)
    relaunched_driver.window.autosave.notify_recoverable_work()
    relaunched_driver.wait_until_idle()
    assert len(relaunched_driver.points) == 200
    assert relaunched_driver.status_text.startswith(f"Cannot read that. {RECOVERY_HINT}")


def test_save_deletes_superseded_recovery_file(create_driver, home, tmp_path):
    save_scene(create_driver().scene, path := tmp_path / "mine.json")
    driver = create_driver(path)
    driver.click_plot(5, 5)
    driver.trigger_action("data_xor")
    driver.qtbot.waitUntil(lambda: bool(list(home.glob("recovery/*.replaced"))))
    driver.press_keys("Ctrl+Z")
    driver.click_plot(-5, 5)
    driver.press_keys("Ctrl+S", "Ctrl+Q")
    assert len(open_scene(path).scene.dataset) == 92
    assert read_recovery_points(home) == []


@pytest.mark.parametrize("next_action", ["next steps", "a data set", "leave", "crash"])
def test_points_added_in_lesson_are_recoverable(create_driver, home, next_action):
    driver = create_driver()
    driver.trigger_action("lesson_boundaries")
    driver.click_plot(5, 5)
    points = driver.points
    if next_action == "crash":
        simulate_crash(driver, home)
    else:
        commands = {
            "next steps": ["next"] * 4,
            "a data set": ["data_xor"],
            "leave": ["leave_lesson"],
        }
        for name in [*commands[next_action], "quit"]:
            driver.trigger_action(name)
            assert driver.dialog is None
    recover_entry(relaunched_driver := create_driver())
    assert relaunched_driver.points == points


def test_undo_restores_edits_to_lesson_step(create_driver):
    driver = create_driver()
    for leave_step in (
        lambda: driver.trigger_action("lesson_limits"),
        lambda: driver.press_keys("Ctrl+N"),
    ):
        driver.trigger_action("lesson_boundaries")
        driver.click_plot(5, 5)
        edited_dataset = driver.scene.dataset
        leave_step()
        driver.press_keys("Ctrl+Z")
        assert driver.scene.dataset is edited_dataset


def test_closing_prompts_for_lesson_scene_then_user_scene(create_driver, qtbot, home):
    driver = create_driver()
    draw_points(driver, 3)
    driver.trigger_action("lesson_boundaries")
    driver.click_plot(5, 5)
    driver.window.close()
    driver.click_dialog_button("Discard")
    assert "Before the lesson you were working on “Untitled”" in driver.dialog.text()
    driver.click_dialog_button("Cancel")
    assert driver.session.lesson_player.lesson
    qtbot.waitUntil(lambda: len(read_recovery_points(home)) == 2)
    driver.window.close()
    driver.click_dialog_button("Discard")
    driver.click_dialog_button("Discard")
    assert driver.window.isHidden()
    assert read_recovery_points(home) == []


@pytest.mark.qt_log_ignore("Could not remove our own lock file", extend=True)
def test_window_stays_open_if_recovery_file_cannot_be_written(create_driver, home, tmp_path):
    driver = create_driver()
    (home / "recovery").rename(home / "gone")
    (home / "recovery").write_text("not a folder")
    drawn_points = draw_points(driver, 3)
    driver.press_keys("Ctrl+N", "Ctrl+Q")
    assert driver.window.isVisible()
    assert str(home / "recovery") in driver.dialog.text()
    driver.click_dialog_button("Save")
    driver.enter_file_name(tmp_path / "rescued.json")
    assert get_points(open_scene(tmp_path / "rescued.json")) == drawn_points
    assert driver.window.isHidden()


def test_canceled_discard_keeps_recovery_file(create_driver, home, monkeypatch):
    driver = create_driver()
    save_recovery = recovery.save_recovery

    def fail_for_three_points(scene, *arguments):
        if len(scene.dataset) == 3:
            raise OSError(errno.ENOSPC, "The disk is full")
        save_recovery(scene, *arguments)

    monkeypatch.setattr(recovery, "save_recovery", fail_for_three_points)
    draw_points(driver, 3)
    drawn_points = draw_points(driver, 2)
    driver.press_keys("Ctrl+Q")
    driver.click_dialog_button("Discard")
    assert "disk is full" in driver.dialog.text()
    driver.click_dialog_button("Cancel")
    assert drawn_points in read_recovery_points(home)


def test_truncated_recovery_file_is_reported_once(create_driver, home):
    draw_points(driver := create_driver(), 4)
    simulate_crash(driver, home)
    (recovery_path,) = home.glob("recovery/*.recovery")
    recovery_path.write_bytes(recovery_path.read_bytes()[:-20])
    assert "damaged" in relaunch_window(create_driver).status_text
    assert "damaged" not in relaunch_window(create_driver).status_text


def test_recovery_works_after_process_id_reuse(create_driver, home):
    drawn_points = draw_points(driver := create_driver(), 4)
    simulate_crash(driver, home)
    program = Path(os.path.realpath(sys.executable)).name
    for owner in (driver.window.autosave.recovery_store.owner_id, "an-orphan"):
        lock = f"{QCoreApplication.applicationPid()}\n{program}\n{socket.gethostname()}\n"
        (home / "recovery" / f"{owner}.lock").write_text(lock)
    relaunched_driver = relaunch_window(create_driver)
    assert relaunched_driver.points == drawn_points
    assert [path.stem for path in home.glob("recovery/*.lock")] == [
        relaunched_driver.window.autosave.recovery_store.owner_id
    ]


def test_preferences_and_recovery_files_of_1_0_0_open(create_driver, home, tmp_path, monkeypatch):
    release_directory = GOLDEN_DIRECTORY / "1.0.0"
    Preferences().flush()
    shutil.copytree(release_directory / "home", home, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    shutil.copy(
        release_directory / "scenes/hidden.json", "week3.json"
    )  # newer than the recovery file
    driver = create_driver(language=None, theme=None)
    driver.window.autosave.restore_at_launch(is_default_launch=True)
    driver.window.autosave.notify_recoverable_work()
    driver.wait_until_idle()
    assert driver.window.ui_style.scale == 1.25
    assert driver.window.ui_style.theme.background == "#14171c"
    assert driver.window.action_registry["undo"].text() == "撤销"
    assert not driver.central_widget.class_list.isVisible()
    assert [path.name for path in driver.session.preferences.recent_files] == [
        "week3.json",
        "pets.csv",
    ]
    assert driver.points == get_points(open_scene(release_directory / "scenes/linear.json"))
    driver.press_keys("Ctrl+S")
    assert "week3-2.json" in driver.dialog.text()
    driver.click_dialog_button("Cancel")
    recover_entry(driver)
    assert driver.points == get_points(open_scene(release_directory / "scenes/hidden.json"))
    driver.trigger_action("export")
    page = driver.dialog.form.page
    assert (page.panels, page.title, driver.dialog.path.suffix) == (
        ("plane", "probe"),
        "Week 3",
        ".svg",
    )


def test_new_scene_uses_linear_model(create_driver, tmp_path):
    (table := tmp_path / "signs.csv").write_text("1,2,+\n2,3,-\n3,1,+\n0,5,-\n")
    driver = create_driver()
    for replace_scene in (
        lambda: driver.press_keys("Ctrl+N"),
        lambda: driver.window.open_controller.open_file(table),
    ):
        driver.workspace.model_editor.update_settings(hidden=(8,))
        replace_scene()
        driver.wait_until_idle()
        assert driver.scene.run.model.is_linear
    assert driver.scene.dataset.class_names == [
        "+",
        "-",
    ]
    assert driver.scene.dataset.class_counts.tolist() == [2, 2]


def test_redo_returns_to_lesson_step_left_by_undo(create_driver):
    driver = create_driver()
    for command in ("lesson_boundaries", "add_class", "add_class", "undo", "previous"):
        driver.trigger_action(command)
    step = driver.workspace.document
    driver.trigger_action("undo")
    driver.trigger_action("redo")
    assert driver.workspace.document is step
