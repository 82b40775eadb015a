"""Test commands issued while a worker thread is busy. Events, not delays, order the threads."""

import threading
import tomllib

import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from window_driver import to_rgb_array

from visualizer.common.errors import CanceledError, InputError, ignore_progress
from visualizer.export import formats
from visualizer.lessons.draft import LessonDraft
from visualizer.model import baselines
from visualizer.model.objective import Objective
from visualizer.scene import cost_estimation
from visualizer.scene.scene import Scene
from visualizer.storage.scene_file import parse_document
from visualizer.ui import training_controller
from visualizer.ui.file_controllers import open_controller
from visualizer.ui.lesson_editor.dock import LessonEditorDock
from visualizer.ui.secondary_views import points_table
from visualizer.ui.workers import JobQueue

TIMEOUT_SECONDS = 30
TIMEOUT_MS = 1000 * TIMEOUT_SECONDS
POLL_INTERVAL_SECONDS = 0.005
TABLE_POINTS = [[1, 2], [3, 5], [-4, 0]]


class CallBlocker:
    """Block the worker threads' calls to one function until `released` is set."""

    def __init__(self, function, progress_index):
        self.function = function
        self.progress_index = progress_index
        self.entered = threading.Event()
        self.released = threading.Event()

    def call(self, *arguments, **options):
        if threading.current_thread() is not threading.main_thread():
            index = self.progress_index
            progress = ignore_progress if index is None else arguments[index]
            self.entered.set()
            for _ in range(round(TIMEOUT_SECONDS / POLL_INTERVAL_SECONDS)):
                if self.released.wait(POLL_INTERVAL_SECONDS):
                    break
                progress(0)
            else:
                raise TimeoutError(f"{self.function.__name__} was neither released nor canceled")
        return self.function(*arguments, **options)


@pytest.fixture
def driver(create_driver):
    return create_driver()


@pytest.fixture
def block_calls(driver, monkeypatch):
    blockers = []

    def install_blocker(namespace, name, progress_index=None):
        blocker = CallBlocker(getattr(namespace, name), progress_index)
        monkeypatch.setattr(namespace, name, lambda *args, **kwargs: blocker.call(*args, **kwargs))
        blockers.append(blocker)
        return blocker

    yield install_blocker
    for blocker in blockers:
        blocker.released.set()


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y,label\n1,2,cat\n3,5,dog\n-4,0,cat\n")
    return path


def wait_until(driver, predicate):
    driver.qtbot.waitUntil(predicate, timeout=TIMEOUT_MS)


def start_blocked_training(driver, block_calls):
    blocker = block_calls(training_controller, "train_run", progress_index=2)
    driver.session.training_controller.take_steps(1_000_000)
    wait_until(driver, blocker.entered.is_set)
    (job,) = driver.session.jobs.foreground_jobs
    return job


def create_saved_lesson(driver, path):
    driver.trigger_action("make_lesson")
    driver.activate_top_window()
    editor = driver.window.findChild(LessonEditorDock).editor
    driver.click_widget(editor.buttons["add"])
    driver.type_text("First")
    driver.click_widget(editor.buttons["save_as"])
    driver.enter_file_name(path)
    return editor


def test_save_does_not_wait_for_training(driver, block_calls, tmp_path):
    path = tmp_path / "scene.json"
    driver.trigger_action("save")
    driver.enter_file_name(path)
    driver.click_plot(4, 4)
    training_job = start_blocked_training(driver, block_calls)
    driver.window.action_registry["save"].trigger()
    wait_until(driver, lambda: not driver.workspace.document.is_modified)
    assert parse_document(path.read_bytes(), path).scene.dataset.xy.T.tolist() == driver.points
    assert training_job.is_active


def test_open_does_not_wait_for_training_and_cancels_it(driver, block_calls, table_path):
    training_job = start_blocked_training(driver, block_calls)
    driver.window.open_controller.open_file(table_path)
    wait_until(driver, lambda: driver.points == TABLE_POINTS)
    assert training_job.token.is_canceled
    driver.wait_until_idle()
    assert driver.session.status_message is None


def test_escape_cancels_training_but_not_a_later_open(driver, block_calls, table_path):
    training_job = start_blocked_training(driver, block_calls)
    read_blocker = block_calls(open_controller, "read_file")
    driver.window.open_controller.open_file(table_path)
    QTest.keyClick(driver.window, Qt.Key_Escape)
    assert training_job.token.is_canceled
    read_blocker.released.set()
    driver.wait_until_idle()
    assert driver.points == TABLE_POINTS


def test_the_export_dialog_responds_while_its_preview_renders(driver, block_calls):
    blocker = block_calls(formats, "render_preview")
    driver.window.action_registry["export"].trigger()
    wait_until(driver, blocker.entered.is_set)
    dialog = driver.dialog
    assert dialog.preview_label.pixmap().isNull()
    assert dialog.save_button.isEnabled()
    QTest.keyClick(dialog.form.background_combo, Qt.Key_Down)
    assert dialog.form.background_combo.currentText() == "Dark"
    blocker.released.set()
    driver.wait_until_idle()
    assert (to_rgb_array(dialog.preview_label.pixmap().toImage())[0, 0] < 50).all()


@pytest.fixture
def baseline_job(driver, block_calls, monkeypatch):
    """A one-vs-rest fit that runs until it is canceled."""
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    blocker = block_calls(baselines, "find_optimum", progress_index=1)
    driver.trigger_action("rival_one-vs-rest")
    wait_until(driver, blocker.entered.is_set)
    return driver.session.training_controller._background_jobs["metrics"]


def test_closing_cancels_a_one_vs_rest_fit(driver, baseline_job):
    driver.window.force_close()
    wait_until(driver, driver.window.isHidden)
    assert isinstance(baseline_job.future.exception(0), CanceledError)


def test_deselecting_the_baseline_cancels_its_fit(driver, baseline_job):
    driver.trigger_action("rival_one-vs-rest")
    assert isinstance(baseline_job.future.exception(TIMEOUT_SECONDS), CanceledError)
    wait_until(driver, driver.central_widget.metrics_bar.loss_label.isEnabled)


def test_a_large_paste_survives_a_theme_change(driver, block_calls):
    driver.trigger_action("explain_points")
    old_table = driver.window.findChild(points_table.PointsTable)
    pasted_points = [[index, -index] for index in range(points_table.MAX_SYNCHRONOUS_ROWS + 1)]
    expected_points = driver.points + pasted_points
    class_name = driver.scene.dataset.class_names[0]
    QApplication.clipboard().setText("".join(f"{x}\t{y}\t{class_name}\n" for x, y in pasted_points))
    blocker = block_calls(points_table, "apply_cell_edits")
    old_table.setFocus()
    QTest.keyClick(old_table, Qt.Key_V, Qt.ControlModifier)
    wait_until(driver, blocker.entered.is_set)
    driver.window.action_registry["theme_dark"].trigger()
    wait_until(driver, lambda: not shiboken6.isValid(old_table))
    QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    blocker.released.set()
    driver.wait_until_idle()
    assert driver.points == expected_points
    assert len(driver.window.findChild(points_table.PointsTable).points_model.dataset) == len(
        driver.points
    )


def test_two_queued_saves_of_a_lesson_do_not_conflict(driver, block_calls, tmp_path):
    path = tmp_path / "lesson.toml"
    editor = create_saved_lesson(driver, path)
    blocker = block_calls(LessonDraft, "save")
    for suffix in (" second", " third"):
        QTest.keyClicks(editor.title_edit, suffix)
        editor.buttons["save"].click()
    blocker.released.set()
    driver.wait_until_idle()
    assert driver.dialog is None
    assert tomllib.loads(path.read_text("utf-8"))["title"].endswith("second third")
    assert not driver.session.draft.is_modified


def test_a_failed_lesson_save_keeps_the_window_open(driver, monkeypatch, tmp_path):
    editor = create_saved_lesson(driver, tmp_path / "lesson.toml")

    def fail_to_save(draft, path, force):
        raise InputError("The disk is full.")

    monkeypatch.setattr(LessonDraft, "save", fail_to_save)
    editor.buttons["save"].click()
    assert not driver.window.close()
    assert "The disk is full." in driver.dialog.text()


@pytest.mark.parametrize("queue", [JobQueue.METRICS, JobQueue.PREVIEW])
def test_metrics_arrive_after_a_worker_overwrites_the_cached_rewound_scene(
    driver, monkeypatch, queue
):
    """`cached_property` has no lock, so the slower of two threads replaces the other's value."""
    driver.press_keys("Right", "Right", "Right")
    driver.click_plot(4, 4)
    driver.press_keys("Right", "Right")
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    driver.press_keys("Left", "Left", "Left", "Left")
    wait_until(driver, driver.central_widget.metrics_bar.loss_label.isEnabled)
    scene = driver.scene
    first_value = scene.at_displayed_step
    expected_loss = first_value.run.metrics.train.loss
    assert first_value is not scene

    def overwrite_cached_values(_):
        vars(scene.run)["at_displayed_step"] = type(scene.run).at_displayed_step.func(scene.run)
        vars(scene)["at_displayed_step"] = Scene.at_displayed_step.func(scene)

    job = driver.session.jobs.submit(overwrite_cached_values, owner=driver.session, queue=queue)
    job.future.result(TIMEOUT_SECONDS)
    assert not driver.workspace.render_state.is_complete
    wait_until(driver, lambda: driver.workspace.render_state.is_complete)
    wait_until(driver, driver.central_widget.metrics_bar.loss_label.isEnabled)
    assert scene.at_displayed_step.run.metrics.train.loss == pytest.approx(expected_loss)


def test_metrics_arrive_when_two_threads_compute_them_concurrently(
    driver, block_calls, monkeypatch
):
    driver.press_keys("Right", "Right")
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    blocker = block_calls(Objective, "evaluate")
    driver.click_plot(4, 4)
    wait_until(driver, blocker.entered.is_set)
    assert not driver.central_widget.metrics_bar.loss_label.isEnabled()
    metrics = driver.scene.run.metrics
    expected_mask = metrics.misclassified.copy()
    blocker.released.set()
    wait_until(driver, driver.central_widget.metrics_bar.loss_label.isEnabled)
    assert np.array_equal(metrics.misclassified, expected_mask)
