"""Test scenes whose metrics are computed in the background: edits display before the metrics."""

import threading

import numpy as np
import pytest
from window_driver import RIGHT, parse_displayed_number, softmax

from visualizer.model.objective import Objective
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.scene import cost_estimation


@pytest.fixture
def driver(create_driver, monkeypatch):
    driver = create_driver("overlap")
    driver.press_keys("Right", "Right", "Right", "Right")
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    return driver


@pytest.fixture
def released(driver, monkeypatch):
    """Block `Objective.evaluate` until this event is set, and reject calls on the UI thread."""
    released = threading.Event()
    evaluate = Objective.evaluate

    def evaluate_after_release(*arguments, **options):
        assert threading.current_thread() is not threading.main_thread()
        assert released.wait(60)
        return evaluate(*arguments, **options)

    monkeypatch.setattr(Objective, "evaluate", evaluate_after_release)
    yield released
    released.set()


def compute_probabilities(driver):
    dataset = driver.scene.dataset
    model = driver.scene.run.model
    a = np.zeros((len(dataset.classes), len(dataset)))
    a[model.active_mask] = softmax(
        model.output_layer[model.active_mask] @ np.vstack([dataset.xy, np.ones(len(dataset))])
    )
    return a


def compute_loss(driver):
    labels = driver.scene.dataset.labels
    return -np.log(compute_probabilities(driver)[labels, np.arange(len(labels))]).mean()


def wait_for_metrics(driver, released):
    released.set()
    driver.qtbot.waitUntil(driver.central_widget.metrics_bar.loss_label.isEnabled)
    driver.wait_until_idle()


EDITS = {
    "click": lambda driver: driver.click_plot(4, 4),
    "spray": lambda driver: driver.drag_plot((4, 4), (2, 4)),
    "erase": lambda driver: driver.drag_plot((-2, 0), (2, 0), RIGHT),
    "undo": lambda driver: (driver.click_plot(4, 4), driver.press_keys("Ctrl+Z")),
    "rewind": lambda driver: driver.press_keys("Left", "Left"),
    "remove a class": lambda driver: driver.trigger_action("remove_class"),
    "penalty": lambda driver: driver.configure(l2=0.1),
    "weight": lambda driver: (driver.open_tab("weights"), driver.type_in_cell((0, 0), "3")),
    "reset and play": lambda driver: driver.press_keys("R", "Space", "Space"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_metrics_are_computed_on_worker_thread_after_edit(driver, released, edit):
    EDITS[edit](driver)
    assert not driver.central_widget.metrics_bar.loss_label.isEnabled()
    wait_for_metrics(driver, released)
    assert parse_displayed_number(
        driver.central_widget.metrics_bar.loss_label.text()
    ) == pytest.approx(compute_loss(driver), abs=6e-4)
    assert driver.central_widget.loss_view.chart.render_state.scene.run is driver.scene.run


def test_new_point_is_drawn_before_its_misclassification_ring(driver, released):
    corner = next(
        (x1, x2)
        for x1 in (-4, 4)
        for x2 in (-4, 4)
        if (driver.weights @ (x1, x2, 1)).argmax() != driver.workspace.interaction.active_label
    )

    def grab_plot():
        driver.hover_plot(0, 0)  # the query point stays where the pointer leaves the plot
        driver.hover_plot(100, 100)
        return driver.grab_plot()

    def is_changed_only_at_corner(first, second):
        rows, columns = np.nonzero((first != second).any(axis=2))
        pixel = driver.map_to_widget(*corner)
        return len(rows) and np.hypot(rows - pixel.y(), columns - pixel.x()).max() < 15

    before = grab_plot()
    driver.click_plot(*corner)
    pending_image = grab_plot()
    wait_for_metrics(driver, released)
    assert is_changed_only_at_corner(before, pending_image)
    assert is_changed_only_at_corner(pending_image, grab_plot())


def test_overlapping_edits_add_one_loss_curve_entry(driver, released):
    before = compute_loss(driver)
    for x1 in (2, 3, 4):
        driver.click_plot(x1, 4)
    wait_for_metrics(driver, released)
    curve = driver.scene.run.history.curve
    assert curve[:, STEP_COLUMN].tolist() == [0, 1, 2, 3, 3]
    assert curve[-2:, LOSS_COLUMN] == pytest.approx([before, compute_loss(driver)])


def test_rewind_right_after_edit_keeps_its_loss_curve_entry(driver, released):
    driver.click_plot(4, 4)
    edited_loss = compute_loss(driver)
    driver.window.action_registry["back"].trigger()
    assert driver.scene.run.step == 2
    wait_for_metrics(driver, released)
    assert driver.scene.run.history.curve[-1, LOSS_COLUMN] == pytest.approx(edited_loss)


def test_small_scene_opens_while_large_scene_is_evaluated(driver, monkeypatch):
    released = threading.Event()
    evaluate = Objective.evaluate

    def evaluate_after_release(*arguments, **options):
        assert threading.current_thread() is threading.main_thread() or released.wait(60)
        return evaluate(*arguments, **options)

    monkeypatch.setattr(Objective, "evaluate", evaluate_after_release)
    driver.click_plot(4, 4)
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 1e9)
    driver.trigger_action("data_iris")
    driver.press_keys("Space")
    displayed_loss = parse_displayed_number(driver.central_widget.metrics_bar.loss_label.text())
    released.set()
    assert displayed_loss == pytest.approx(compute_loss(driver), abs=6e-4)


def test_confusion_matrix_is_computed_in_background(driver, released):
    driver.click_plot(4, 4)
    driver.open_tab("results")
    assert driver.read_table() == []
    wait_for_metrics(driver, released)
    expected = np.zeros((3, 3))
    np.add.at(
        expected, (driver.scene.dataset.labels, compute_probabilities(driver).argmax(axis=0)), 1
    )
    assert [
        list(map(parse_displayed_number, row[1:-1])) for row in driver.read_table()[-5:-2]
    ] == expected.tolist()


def test_save_includes_pending_metrics(driver, tmp_path, create_driver):
    driver.press_keys("Ctrl+S")
    driver.enter_file_name(tmp_path / "early.json")
    driver.workspace.dataset_editor.add_points(np.array([[3.0], [3.0]]))
    driver.trigger_action("save")
    curve = create_driver(tmp_path / "early.json").scene.run.history.curve
    assert curve[-1, LOSS_COLUMN] == pytest.approx(compute_loss(driver))
