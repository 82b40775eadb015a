"""Test the loss landscape view against independently computed values."""

import math
import re
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from window_driver import parse_displayed_number, softmax

from visualizer.cli import main
from visualizer.model import landscape
from visualizer.ui.secondary_views import loss_landscape as loss_landscape_view
from visualizer.ui.workers import JobQueue

OVERLAPPING_ROWS = [(-1, 0, name) for name in "AAAB"] + [(1, 0, name) for name in "ABBB"]
SEPARABLE_ROWS = [(-2, -1, "A"), (-1, -2, "A"), (-1, 0, "A"), (2, 1, "B"), (1, 2, "B"), (1, 0, "B")]


@pytest.fixture
def write_table(tmp_path):
    def write_rows(rows):
        path = tmp_path / "points.csv"
        path.write_text("x1,x2,class\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
        return path

    return write_rows


def open_view(driver):
    driver.trigger_action("explain_landscape")
    return wait_for_view(driver)


def wait_for_view(driver):
    """Wait for the landscape view's background job, paint the view and return it."""
    view = driver.central_widget.panel_area.get_view("landscape")
    driver.wait_until_idle()
    driver.qtbot.waitUntil(lambda: not view.is_computing, timeout=30_000)
    driver.wait_until_idle()
    view.grab()
    return view


def map_to_view(view, position):
    return (
        view.chart.transform.map_to_pixel(position) + view.chart.plot_rect.topLeft()
    ) * view.ui_style.scale


def compute_objective(scene, output):
    dataset = scene.dataset
    z = output @ scene.run.model.compute_inputs(dataset.xy)
    losses = np.logaddexp.reduce(z) - z[dataset.labels, np.arange(len(dataset))]
    return losses.mean() + scene.settings.l2 / 2 * (output[:, :-1] ** 2).sum()


def test_lecture_example_has_analytic_minimum(create_driver, write_table):
    driver = create_driver(write_table(OVERLAPPING_ROWS))
    view = open_view(driver)
    chart = view.chart
    assert (chart.bottom_axis.title, chart.left_axis.title) == ("w₁: B − A", "b: B − A")
    assert "slice" in chart.notes[0]
    legend_values = [
        parse_displayed_number(number_text)
        for number_text in re.findall(r"[−\d.]+", chart._legend.positioned_entries[0][1].label)
    ]
    assert legend_values == pytest.approx([0.562335, math.log(3), 0], abs=5e-4)
    driver.drag_mouse(view.viewport(), [map_to_view(view, (math.log(3), 0))])
    assert driver.weights[1] - driver.weights[0] == pytest.approx([math.log(3), 0, 0], abs=1e-9)
    assert driver.scene.run.train_evaluation.loss == pytest.approx(0.562335, abs=1e-6)
    assert chart.compute_descent_arrow() is None


@pytest.mark.parametrize(("learning_rate", "converges"), [(5, True), (5.7, False)])
def test_gradient_descent_oscillates_and_converges_below_rate_16_thirds(
    create_driver, write_table, learning_rate, converges
):
    driver = create_driver(write_table(OVERLAPPING_ROWS))
    view = open_view(driver)
    driver.workspace.model_editor.update_settings(optimizer="gd", lr=learning_rate)
    driver.drag_mouse(view.viewport(), [map_to_view(view, (1.2, 0))])
    driver.workspace.model_editor.start_training()
    driver.advance_training(5)
    offsets = view.chart.trajectory[0] - math.log(3)
    assert offsets[0] == pytest.approx(1.2 - math.log(3))
    assert (offsets[:8] * offsets[1:9] < 0).all()
    assert (abs(offsets[-1]) < 0.02) == converges


@pytest.mark.parametrize(
    ("source", "settings", "axes"),
    [
        ("blobs2", {"l2": 0.1}, None),
        ("iris", {}, None),
        ("blobs6", {"l2": 0.01}, (0, 1, 4, 1)),
        ("overlap", {"degree": 3}, (0, 4, 2, 9)),
        ("penguins", {"optimizer": "gd", "standardize": True, "l2": 0.01}, (1, 0, 1, 2)),
    ],
)
def test_contour_values_match_objective(create_driver, source, settings, axes):
    driver = create_driver(source)
    driver.workspace.model_editor.update_settings(**settings)
    driver.workspace.set_display_options(landscape_axes=axes)
    landscape = open_view(driver).chart.landscape
    assert axes in (None, landscape.axes)
    for value, outline in landscape.contour_levels:
        for position in outline.T[::17]:
            output = landscape.compute_output_layer(position)
            assert compute_objective(driver.scene, output) == pytest.approx(value, rel=3e-3)
            assert landscape.project_weights(output[None])[:, 0] == pytest.approx(position)


def test_arrow_points_along_negative_gradient(create_driver):
    driver = create_driver("blobs2")
    view = open_view(driver)
    driver.drag_mouse(view.viewport(), [map_to_view(view, (0.5, 1))])
    dataset = driver.scene.dataset
    dz = (
        softmax(driver.weights @ np.vstack([dataset.xy, np.ones(len(dataset))]))[1] - dataset.labels
    )
    arrow = view.chart.compute_descent_arrow() * view.chart.transform.pixel_size
    gradient = dataset.xy @ dz
    assert arrow / np.hypot(*arrow) == pytest.approx(-gradient / np.hypot(*gradient))


def test_arrow_never_overshoots_minimum(create_driver):
    driver = create_driver("overlap")
    view = open_view(driver)
    minimum_pixel = map_to_view(view, tuple(view.chart.landscape.center))
    driver.drag_mouse(view.viewport(), [minimum_pixel + QPointF(3, 2)])
    assert view.chart.compute_descent_arrow() is None
    driver.drag_mouse(view.viewport(), [minimum_pixel + QPointF(120, 80)])
    assert np.hypot(*view.chart.compute_descent_arrow()) == pytest.approx(44)


def test_drag_is_one_undo_step_and_arrow_keys_move_weights(create_driver):
    driver = create_driver("blobs3")
    view = open_view(driver)
    before = driver.weights
    start = view.chart.plot_rect.center()
    driver.drag_mouse(view.viewport(), [start + QPointF(offset, offset) for offset in (0, 20, 40)])
    assert (
        map_to_view(view, tuple(view.chart.current_position)) - start
    ).toTuple() == pytest.approx((40, 40))
    driver.press_keys("Ctrl+Z")
    assert np.array_equal(driver.weights, before)
    driver.drag_mouse(view.viewport(), [start])
    initial_x, initial_y = view.chart.current_position
    view.setFocus()
    driver.press_keys("Right")
    assert view.chart.current_position[0] > initial_x
    assert view.chart.current_position[1] == pytest.approx(initial_y)


def test_landscape_is_fixed_during_training_and_rewind(create_driver):
    driver = create_driver("blobs6")
    chart = open_view(driver).chart
    driver.workspace.model_editor.start_training()
    driver.advance_training(0.1)
    initial_state = chart.landscape, chart.transform
    driver.advance_training(6)
    driver.workspace.model_editor.rewind_to_step(10)
    driver.wait_until_idle()
    assert (chart.landscape, chart.transform) == initial_state
    assert chart.trajectory.shape == (2, 11)
    assert chart.trajectory[:, -1] == pytest.approx(chart.current_position)


def test_separable_points_give_unbounded_contours_without_l2(create_driver, write_table):
    driver = create_driver(write_table(SEPARABLE_ROWS))
    chart = open_view(driver).chart
    assert any("separable" in note for note in chart.notes)
    assert np.abs(chart.landscape.contour_levels[-1].outline).max() > 1e4
    driver.configure(l2=0.1)
    wait_for_view(driver)
    assert not any("separable" in note for note in chart.notes)
    assert np.abs(chart.landscape.contour_levels[-1].outline).max() < 5


def test_axes_are_selectable_and_invalid_axes_fall_back(create_driver):
    driver = create_driver("blobs3")
    view = open_view(driver)
    driver.select_option(view.axis_combos[1], "b: A − mean")
    assert wait_for_view(driver).chart.left_axis.title == "b: A − mean"
    driver.select_option(view.axis_combos[0], "b: A − mean")
    assert driver.scene.display.landscape_axes == (0, 2, 1, 0)
    for stale_axes in [(7, 0, 0, 1), (0, 9, 0, 1), (0, 0, 0, 0), (-1, 0, 0, -1)]:
        driver.workspace.set_display_options(landscape_axes=stale_axes)
        assert wait_for_view(driver).chart.landscape.axes == (1, 0, 1, 1)


def test_reference_trajectory_of_different_shape_is_omitted(create_driver):
    driver = create_driver("blobs3")
    chart = open_view(driver).chart
    driver.workspace.model_editor.start_training()
    driver.advance_training(1)
    driver.workspace.model_editor.add_reference_curve()
    driver.wait_until_idle()
    assert [entry.label for _, entry in chart._legend.positioned_entries][-1] == "Automatic #1"
    driver.workspace.model_editor.update_settings(degree=2)
    assert [entry.label for _, entry in wait_for_view(driver).chart._legend.positioned_entries][
        -1
    ] == "training"


def test_message_explains_missing_landscape(create_driver):
    driver = create_driver("blobs3")
    chart = open_view(driver).chart
    driver.workspace.dataset_editor.clear_class(1)
    assert wait_for_view(driver).chart.bottom_axis.title == "w₁: C − A"
    driver.workspace.dataset_editor.clear_class(0)
    assert "two classes" in wait_for_view(driver).chart.message
    driver.workspace.model_editor.update_settings(hidden=(4,))
    assert "Hidden layers" in wait_for_view(driver).chart.message
    assert chart.landscape is None


def test_view_range_stays_bounded_after_divergence(create_driver):
    driver = create_driver("blobs2")
    driver.workspace.model_editor.update_settings(optimizer="gd", lr=100, l2=1)
    open_view(driver)
    driver.workspace.model_editor.start_training()
    driver.advance_training(6)
    chart = wait_for_view(driver).chart
    assert np.abs(chart.current_position).max() > 1e90
    assert chart.transform.view.span.max() < 1e3


def test_large_dataset_is_sampled_with_note(create_driver, write_table):
    xy = np.random.default_rng(0).normal(size=(5_000, 2))
    rows = [(a + n % 2, b, "AB"[n % 2]) for n, (a, b) in enumerate(xy)]
    chart = open_view(create_driver(write_table([*rows, (0, 0, "C")]))).chart
    assert "From a sample of 2,000 of the 5,001 points." in chart.notes


def test_export_has_no_raster_image(qapp, tmp_path):
    path = tmp_path / "landscape.svg"
    assert not main(["export", "blobs2", "--panels", "landscape", "-o", str(path)])
    svg = path.read_text("utf-8")
    assert "A slice of the loss J" in svg
    assert "<image" not in svg


def test_zoom_persists_through_training_until_fit(create_driver):
    driver = create_driver()
    view = open_view(driver)
    chart = view.chart
    initial_range = view.chart.transform.view
    position = map_to_view(view, chart.landscape.center)
    angle_delta = QPoint(0, 600)
    wheel = QWheelEvent(
        position,
        position,
        QPoint(),
        angle_delta,
        Qt.NoButton,
        Qt.NoModifier,
        Qt.NoScrollPhase,
        False,
    )
    driver.send_event(view.viewport(), wheel)
    zoomed_range = chart.transform.view
    assert initial_range.span / zoomed_range.span == pytest.approx([1.2**5] * 2, rel=0.05)
    assert (map_to_view(view, chart.landscape.center) - position).manhattanLength() < 15
    driver.workspace.model_editor.start_training()
    driver.advance_training(1)
    assert chart.transform.view == zoomed_range
    driver.click_widget(view.fit_button)
    assert chart.transform.view.span == pytest.approx(initial_range.span)
    driver.click_widget(view.zoom_in_button)
    assert chart.transform.view.span == pytest.approx(initial_range.span / 1.5, rel=0.05)
    driver.trigger_action("data_iris")
    assert not wait_for_view(driver).fit_button.isEnabled()


def test_wide_model_shows_a_preview_until_the_solver_ends(create_driver, monkeypatch):
    get_optimum = landscape.ObjectiveCache.get_optimum
    released = threading.Event()

    def get_optimum_after_release(objectives, progress=None):
        while progress and not released.wait(0.01):
            progress(0)
        return get_optimum(objectives)

    driver = create_driver()
    driver.workspace.model_editor.pause_training()
    driver.workspace.model_editor.update_settings(l2=0.01)
    driver.wait_until_idle()
    monkeypatch.setattr(loss_landscape_view, "MAX_WEIGHTS_FOR_CHEAP_HESSIAN", 0)
    monkeypatch.setattr(landscape.ObjectiveCache, "get_optimum", get_optimum_after_release)
    driver.workspace.open_panel("landscape")
    driver.qtbot.waitUntil(
        lambda: driver.central_widget.panel_area.get_view("landscape") is not None
    )
    chart = driver.central_widget.panel_area.get_view("landscape").chart
    driver.qtbot.waitUntil(lambda: bool(chart.notes))
    assert chart.notes[0].startswith("A preview") and chart.is_stale
    preview_value = chart.landscape.center_value
    released.set()
    wait_for_view(driver)
    assert "fixed at the optimum" in chart.notes[0] and not chart.is_stale
    assert chart.landscape.center_value < preview_value


def test_slow_computation_hides_stale_minimum_runs_concurrently_and_cancels(
    create_driver, monkeypatch
):
    driver = create_driver()
    view = open_view(driver)
    get_optimum = landscape.ObjectiveCache.get_optimum
    released = threading.Event()
    results = []

    def get_optimum_after_release(objectives, progress=None):
        while progress and not released.wait(0.01):
            progress(0)
        return get_optimum(objectives)

    monkeypatch.setattr(landscape.ObjectiveCache, "get_optimum", get_optimum_after_release)
    driver.click_plot(4, 4)
    assert view.chart._legend.positioned_entries[0][1].label == "minimum: …"
    driver.session.jobs.submit(lambda _: 1, results.append, owner=view, queue=JobQueue.METRICS)
    driver.qtbot.waitUntil(lambda: results == [1])
    assert view.is_computing
    driver.trigger_action("theme_dark")
    view = driver.central_widget.panel_area.get_view("landscape")
    driver.open_tab("probe")
    driver.qtbot.waitUntil(lambda: not view.is_computing)
    released.set()
    legend_value = re.findall(
        r"[\d.]+", open_view(driver).chart._legend.positioned_entries[0][1].label
    )[0]
    driver.press_keys("S")
    assert float(legend_value) == pytest.approx(
        compute_objective(driver.scene, driver.weights), abs=1e-4
    )


def test_pinch_zooms_landscape(create_driver):
    driver = create_driver("overlap")
    view = open_view(driver)
    width = view.chart.transform.view.span[0]
    position = view.chart.plot_rect.center()
    device = QPointingDevice.primaryPointingDevice()
    pinch = Qt.ZoomNativeGesture
    driver.send_event(
        view.viewport(),
        QNativeGestureEvent(pinch, device, 2, position, position, position, 1.0, QPointF()),
    )
    driver.wait_until_idle()
    assert view.chart.transform.view.span[0] == pytest.approx(width / 2, rel=0.03)
