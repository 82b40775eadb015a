"""Test the training controls, degenerate datasets, the loss timeline and hidden layers."""

import math
import re

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from window_driver import TABLE_PANEL_IDS, parse_displayed_number, softmax, to_rgb_array

from visualizer.scene import cost_estimation


def compute_logits(driver):
    return driver.weights[:, :2] @ driver.scene.dataset.xy + driver.weights[:, 2:]


def compute_loss(driver, mask=slice(None)):
    labels = driver.scene.dataset.labels
    return -np.log(softmax(compute_logits(driver))[labels, np.arange(len(labels))])[mask].mean()


def read_metrics(driver):
    panel = driver.central_widget.metrics_bar
    return [label.text() for label in (panel.step_label, panel.loss_label, panel.accuracy_label)]


def get_step_position(driver, step):
    chart = driver.central_widget.loss_view.chart
    return chart.plot_rect.topLeft() + QPointF(chart.transform.map_to_pixel((step, 0)).x(), 20)


def read_legend(driver):
    return [
        entry.label for _, entry in driver.central_widget.loss_view.chart._legend.positioned_entries
    ]


def take_steps(driver, count):
    """Take `count` steps, with one extra trigger if the weights need initialization first."""
    for _ in range(count + driver.scene.run.needs_initialization):
        driver.window.action_registry["step"].trigger()
    driver.wait_until_idle()


def test_step_rewind_and_reset_update_metrics(create_driver):
    driver = create_driver()
    assert read_metrics(driver) == ["0", "–", "–"]
    driver.press_keys("Right", "Right", "Right")
    step_2_weights = driver.weights
    driver.press_keys("Right")
    accuracy = (compute_logits(driver).argmax(axis=0) == driver.scene.dataset.labels).mean()
    assert read_metrics(driver) == ["3", f"{compute_loss(driver):.3f}", f"{accuracy:.1%}"]
    driver.press_keys("Left")
    assert (driver.weights == step_2_weights).all()
    assert "Rewound to step 2 of 3" in driver.status_text
    driver.press_keys("Space", "R")
    assert read_metrics(driver) == ["0", "–", "–"]
    assert not driver.scene.is_playing
    assert not driver.weights.any()
    assert driver.get_color_at(5.5, 5.5).tolist() == [255, 255, 255]


def test_timer_stops_at_convergence_and_restarts_after_edit_unless_paused(create_driver, qtbot):
    driver = create_driver("overlap")
    timer = driver.session.training_controller.timer
    play = driver.window.action_registry["play"]
    driver.configure(speed="Fastest")
    assert not timer.isActive()
    assert play.text() == "Train"
    driver.press_keys("Space")
    assert play.text() == "Pause"
    qtbot.waitUntil(lambda: driver.status_text.startswith("Converged"), timeout=20_000)
    assert not timer.isActive()
    step = driver.scene.run.step
    driver.click_plot(5, -5)
    qtbot.waitUntil(lambda: driver.scene.run.step > step and not timer.isActive(), timeout=20_000)
    assert driver.scene.run.history.edit_steps == (step,)
    driver.press_keys("Shift+Space")
    driver.click_plot(-5, -5)
    assert not timer.isActive()
    assert driver.status_text.startswith("Paused")


def test_training_speed_starts_slow_and_follows_setting(create_driver):
    driver = create_driver("spiral")
    driver.workspace.on_change = lambda: None  # so that only this test's clock runs
    driver.session.training_controller.timer.blockSignals(True)
    driver.press_keys("Space")
    driver.advance_training(4)
    assert 50 <= driver.scene.run.step <= 70
    step = driver.scene.run.step
    driver.configure(speed="1 steps/s")
    driver.advance_training(3.5)
    assert driver.scene.run.step - step in (3, 4)


def test_solve_matches_scikit_learn_optimum(create_driver):
    from sklearn.linear_model import LogisticRegression

    driver = create_driver("iris")
    driver.configure(l2=0.01)
    driver.press_keys("S")
    dataset = driver.scene.dataset
    reference_model = LogisticRegression(alpha=0.01 * 150, tol=1e-10, max_iter=1000)
    expected = reference_model.fit(dataset.xy.T, dataset.labels).predict_proba(dataset.xy.T).T
    assert softmax(compute_logits(driver)) == pytest.approx(expected, abs=1e-5)
    assert driver.status_text.startswith("Converged")
    assert not driver.session.training_controller.timer.isActive()


def test_training_continues_during_point_drag(create_driver):
    driver = create_driver()
    driver.press_keys("S")
    weights = driver.weights
    viewport = driver.central_widget.plot_view.viewport()
    driver.send_mouse_event(
        QEvent.MouseButtonPress, viewport, driver.map_to_widget(*driver.points[0])
    )
    for x in (1, 3, 5):
        driver.send_mouse_event(
            QEvent.MouseMove, viewport, driver.map_to_widget(x, -5), Qt.NoButton, Qt.LeftButton
        )
        driver.advance_training(0.3)
        assert (driver.weights != weights).any()
        weights = driver.weights


DEGENERATE_DATASETS = {
    "no points": ([], "Click the plot to add points"),
    "one point": ([(0, 1, 1)], "Only A has points"),
    "one class": ([(1, 1, 1), (1, -2, 0)], "Only B has points"),
    "an empty class": ([(0, -2, 0), (1, 2, 0), (1, 2, 2)], "C has no points yet"),
    "separable": ([(0, -2, 0), (1, 2, 0), (2, 0, 3)], "every point is classified correctly"),
    "coincident points": ([(0, 1, 1), (1, 1, 1)], "coincide"),
    "collinear points": ([(0, -2, -2), (1, 0, 0), (2, 2, 2)], "are collinear"),
    "never predicted": (
        [(1, 0, 0.1), *[(0, x, y) for x in (-2, 2) for y in (-2, 2)]],
        "B is predicted at none of its points",
    ),
}


@pytest.mark.parametrize(
    ("points", "expected_message"), DEGENERATE_DATASETS.values(), ids=DEGENERATE_DATASETS
)
def test_degenerate_dataset_is_explained(create_driver, points, expected_message):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    for label, x1, x2 in points:
        driver.press_keys(str(label + 1))
        driver.click_plot(x1, x2)
    driver.press_keys("Space")
    driver.advance_training(20)
    assert expected_message in driver.status_text
    assert not driver.session.training_controller.timer.isActive()
    for tab in TABLE_PANEL_IDS:
        driver.open_tab(tab)
        assert "nan" not in str([driver.read_table(), read_metrics(driver)])
    driver.press_keys("Right")
    assert ("at least two classes" in driver.status_text) == (
        len({point[0] for point in points}) < 2
    )


def test_status_reports_that_linear_model_cannot_separate_xor(create_driver):
    driver = create_driver("xor")
    driver.press_keys("S")
    assert "Linear boundaries cannot" in driver.status_text


def test_high_learning_rate_is_reported_and_divergence_pauses_with_finite_weights(create_driver):
    driver = create_driver("overlap")
    driver.configure(optimizer="gd", lr=30)
    driver.press_keys("Space")
    driver.advance_training(6)
    assert "rate is too high" in driver.status_text
    assert driver.scene.is_training
    driver.configure(l2=100)
    driver.advance_training(5)
    assert driver.status_text.startswith("Diverged")
    assert "Standardize" in driver.status_text
    assert not driver.scene.is_playing
    assert np.isfinite(driver.weights).all()
    assert math.isfinite(parse_displayed_number(read_metrics(driver)[1]))
    driver.configure(lr=0.1, l2=0)
    driver.press_keys("R", "Space")
    driver.advance_training(5)
    assert compute_loss(driver) < 1.5


def test_invalid_setting_is_rejected_and_field_restored(create_driver):
    driver = create_driver()
    for input_text in ("fast", "-1", "nan", ""):
        driver.configure(lr=input_text)
        assert f"cannot be “{input_text}”" in driver.status_text
        assert driver.open_settings().fields["lr"].currentText() == "0.1"
    driver.select_option(driver.open_settings().fields["lr"], "0.3")
    driver.close_popup()
    driver.press_keys("Space")
    assert driver.scene.settings.lr == 0.3
    assert driver.scene.is_playing


@pytest.mark.parametrize("optimizer", ["auto", "gd", "sgd", "adam", "newton"])
def test_resuming_after_rewind_reproduces_run(create_driver, optimizer):
    driver = create_driver("overlap")
    driver.configure(optimizer=optimizer)
    take_steps(driver, 3)
    driver.click_plot(5, 5)
    take_steps(driver, 3)
    step_6_weights = driver.weights
    image = driver.grab_plot()
    points = driver.points
    take_steps(driver, 14)
    final_weights = driver.weights
    curve = driver.scene.run.history.curve
    driver.drag_mouse(
        driver.central_widget.loss_view.viewport(),
        [get_step_position(driver, step) for step in (18, 1, 6)],
    )
    assert read_metrics(driver)[0] == "6"
    assert (driver.weights == step_6_weights).all()
    assert driver.points == points
    assert (driver.grab_plot() == image).all()
    take_steps(driver, 14)
    assert (driver.weights == final_weights).all()
    assert np.array_equal(driver.scene.run.history.curve, curve, equal_nan=True)


def test_hovering_loss_curve_shows_value_without_rewinding(create_driver):
    driver = create_driver()
    take_steps(driver, 4)
    loss = compute_loss(driver)
    take_steps(driver, 6)
    driver.send_mouse_event(
        QEvent.MouseMove,
        driver.central_widget.loss_view.viewport(),
        get_step_position(driver, 4),
        Qt.NoButton,
    )
    assert driver.central_widget.loss_view.chart.get_hover_readout(driver.session.render_state)[
        1
    ].startswith(f"step 4   loss {loss:.3f}")
    assert driver.scene.run.step == 10


def test_reference_curve_survives_reset(create_driver):
    driver = create_driver()
    driver.configure(optimizer="gd", lr=0.3)
    take_steps(driver, 10)
    loss = compute_loss(driver)
    driver.press_keys("K", "R")
    assert driver.scene.reference_curves[0].losses[-1] == pytest.approx(loss)
    image_with_curve = to_rgb_array(driver.central_widget.loss_view.grab().toImage())
    driver.trigger_action("forget_curves")
    assert (
        to_rgb_array(driver.central_widget.loss_view.grab().toImage()) != image_with_curve
    ).any()


def test_reference_curves_label_differences_and_can_be_renamed_and_removed(create_driver):
    driver = create_driver()
    driver.configure(optimizer="sgd")
    for change in ({"batch_size": 4}, {"seed": 1}):
        take_steps(driver, 5)
        driver.press_keys("K", "R")
        driver.configure(**change)
    assert read_legend(driver) == ["batch=4 seed=1", "batch=16 seed=0", "batch=4 seed=0"]
    second_curve = driver.scene.reference_curves[1]
    driver.trigger_action("edit_curves")
    driver.activate_top_window()
    driver.fill_field(driver.dialog.name_fields[1], "<b>mine")
    driver.click_widget(driver.dialog.remove_buttons[0])
    (remaining_curve,) = driver.scene.reference_curves
    assert read_legend(driver) == ["seed=1", "<b>mine"]
    assert driver.dialog.name_fields[0].text() == "<b>mine"
    assert remaining_curve.losses is second_curve.losses
    assert remaining_curve.color_index == second_curve.color_index
    driver.click_widget(driver.dialog.remove_buttons[0])
    assert driver.dialog is None
    assert read_legend(driver) == []


@pytest.mark.parametrize("optimizer", ["auto", "gd"])
def test_random_initialization_shows_no_numbers_until_first_step(create_driver, optimizer):
    driver = create_driver()
    driver.configure(optimizer=optimizer)
    take_steps(driver, 2)
    driver.press_keys("R")
    driver.hover_plot(1, 1)
    for tab in ("probe", "weights", "step", "results"):
        driver.open_tab(tab)
        assert not re.search("[0-9]", str(driver.read_table())), tab
    driver.open_tab("step")
    driver.press_keys("Right")
    initial_loss = compute_loss(driver)
    assert read_metrics(driver)[:2] == ["0", f"{initial_loss:.3f}"]
    assert driver.weights.all()
    assert any(f"/ 90 = {initial_loss:.3f}" in line for line in driver.read_table())
    driver.press_keys("Right")
    assert driver.scene.run.step == 1
    assert compute_loss(driver) < initial_loss


def test_zero_initialization_starts_at_chance_loss(create_driver):
    driver = create_driver()
    driver.press_keys("Right")
    driver.configure(optimizer="gd", start="zero")
    assert read_metrics(driver)[:2] == ["0", f"{math.log(3):.3f}"]
    driver.press_keys("Right")
    assert driver.scene.run.step == 1
    assert compute_loss(driver) < math.log(3)


def test_rewind_displays_historical_points_and_preserves_current_points(create_driver):
    driver = create_driver()
    take_steps(driver, 3)
    driver.press_keys("Left")
    driver.hover_plot(0, 5)  # the query point stays where the pointer leaves the plot
    driver.central_widget.plot_view.leaveEvent(None)
    image = driver.grab_plot()
    metrics = read_metrics(driver)
    take_steps(driver, 3)
    driver.click_plot(5, -5)
    driver.click_plot(*driver.points[0], Qt.RightButton)
    driver.hover_plot(0, 5)
    driver.central_widget.plot_view.leaveEvent(None)
    take_steps(driver, 5)
    latest_points = driver.points
    driver.drag_mouse(driver.central_widget.loss_view.viewport(), [get_step_position(driver, 2)])
    assert (driver.grab_plot() == image).all()
    assert read_metrics(driver) == metrics
    assert "as they were" in driver.status_text
    assert driver.points == latest_points
    driver.click_plot(*latest_points[5], Qt.RightButton)  # the seventh displayed point
    assert (
        driver.session.render_state.scene.dataset.xy.T.tolist()
        == latest_points[:5] + latest_points[6:]
    )


@pytest.mark.parametrize("interruption", ["reset", "typed weight"])
@pytest.mark.parametrize("step_count", [0, 3])
def test_stale_solve_result_does_not_overwrite_user_weights(
    create_driver, monkeypatch, interruption, step_count
):
    driver = create_driver()
    if step_count:
        take_steps(driver, step_count)
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    driver.window.action_registry["solve"].trigger()  # its result waits for the event loop
    if interruption == "reset":
        driver.window.action_registry["reset"].trigger()
    else:
        driver.workspace.model_editor.set_weight(0, 0, 7)
    weights = driver.weights
    driver.wait_until_idle()
    assert (driver.weights == weights).all()
    assert "changed during training" in driver.status_text


def test_standardization_makes_gradient_descent_monotonic(create_driver):
    driver = create_driver("penguins")
    check_box = driver.open_settings().standardize_check_box
    assert not check_box.isEnabled()
    driver.configure(optimizer="gd")
    take_steps(driver, 30)
    driver.press_keys("Space")
    driver.open_settings()
    assert not check_box.isChecked()
    assert "turn on Standardize inputs" in driver.status_text
    driver.click_widget(check_box, QPointF(8, check_box.height() / 2))
    driver.close_popup()
    driver.press_keys("R")
    take_steps(driver, 60)
    assert (np.diff(driver.scene.run.history.curve[:, 1]) < 0).all()


def test_curve_label_uses_settings_at_training_time(create_driver):
    driver = create_driver()
    driver.configure(optimizer="gd")
    take_steps(driver, 3)
    driver.configure(optimizer="adam")
    driver.press_keys("K", "R")
    assert read_legend(driver) == ["Adam α=0.1", "GD α=0.1"]


def test_held_out_points_are_hollow_and_split_is_stable(create_driver):
    driver = create_driver("overlap")
    driver.configure(test_fraction=0.3)
    initial_mask = driver.scene.run.points.test_mask
    assert initial_mask.mean() == pytest.approx(0.3, abs=0.03)
    for x in (-5, -4, -3, -2, -1):
        driver.click_plot(x, 5.5)
    test_mask = driver.scene.run.points.test_mask
    assert (test_mask[:-5] == initial_mask).all()
    assert [driver.get_color_at(x, 5.5).min() > 200 for x in range(-5, 0)] == test_mask[
        -5:
    ].tolist()
    driver.press_keys("S")
    driver.open_tab("results")
    _, training, test, *_ = driver.read_table()
    assert [training[3], test[3]] == [
        f"{compute_loss(driver, mask):.3f}" for mask in (~test_mask, test_mask)
    ]


def test_background_steps_match_synchronous_steps(create_driver, monkeypatch, qtbot):
    driver = create_driver()
    take_steps(driver, 3)
    expected = driver.weights
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    driver.press_keys("R", "Right")
    for step in (1, 2, 3):
        driver.press_keys("Right")
        qtbot.waitUntil(lambda step=step: driver.scene.run.step == step)
    assert (driver.weights == expected).all()
    driver.open_tab("step")
    qtbot.waitUntil(lambda: driver.read_table()[0].startswith("Step 3 → 4"))
    driver.press_keys("Space")
    driver.session.training_controller.advance_clock(1)
    step = driver.scene.run.step
    driver.trigger_action("step")  # while the timer's step is still running
    qtbot.waitUntil(lambda: driver.scene.run.step == step + 1)
    driver.press_keys("S")
    qtbot.waitUntil(lambda: driver.status_text.startswith("Converged"))


@pytest.mark.parametrize("interruption", ["cancel", "edit"])
def test_background_solve_is_discarded_on_cancel_or_edit(create_driver, monkeypatch, interruption):
    monkeypatch.setattr(cost_estimation, "EXPENSIVE_WORK_THRESHOLD", 0)
    driver = create_driver()
    driver.window.action_registry["solve"].trigger()  # its result waits for the event loop
    if interruption == "cancel":
        driver.press_keys("Esc")
    else:
        driver.click_plot(5, 5)
    assert not driver.weights.any()
    assert (
        "Canceled" if interruption == "cancel" else "changed during training"
    ) in driver.status_text


def test_model_switch_keeps_points_adds_reference_curve_and_is_undoable(create_driver):
    driver = create_driver("rings")
    take_steps(driver, 5)
    points = driver.points
    weights = driver.weights
    commands = driver.window.action_registry
    driver.configure(model="Neural network")
    assert driver.points == points
    assert read_legend(driver) == [
        "Adam [25,25] α=0.01",
        "Automatic linear",
    ]
    optimizer = driver.open_settings().fields["optimizer"]
    assert optimizer.currentText() == "Adam"
    newton = optimizer.model().item(optimizer.findText("Newton's method"))
    driver.close_popup()
    for control in (newton, *(commands[name] for name in ("solve", "randomise", "extended_lines"))):
        assert not control.isEnabled()
        assert "linear model" in control.toolTip()
    driver.open_tab("weights")
    assert "Choose the linear model" in driver.read_table()[0]
    driver.configure(hidden="8,4")
    assert [len(layer) for layer in driver.scene.run.model.layers] == [8, 4, 3]
    driver.press_keys("Ctrl+Z", "Ctrl+Z")
    assert (driver.weights == weights).all()
    assert not driver.scene.reference_curves
    assert driver.open_settings().fields["model"].currentText() == "Linear (softmax regression)"
    assert commands["solve"].isEnabled()


@pytest.mark.parametrize("name", ["xor", "rings", "spiral"])
def test_hidden_layers_learn_nonlinear_datasets_within_five_simulated_seconds(create_driver, name):
    driver = create_driver(name)
    driver.configure(model="Neural network")
    for seed in range(5):
        driver.configure(seed=seed)
        driver.press_keys("R")
        driver.workspace.model_editor.start_training()
        for _ in range(5 * 60):
            driver.session.training_controller.advance_clock(1 / 60)
        driver.workspace.model_editor.pause_training()
        driver.wait_until_idle()
        assert driver.scene.run.step <= 301
        assert parse_displayed_number(read_metrics(driver)[2]) >= 98


@pytest.mark.parametrize("fraction", ["0.1", "0.045"], ids=["suggested", "any other"])
def test_tab_key_commits_setting_and_focuses_next_field(create_driver, fraction):
    driver = create_driver()
    panel = driver.open_settings()
    driver.fill_field(panel.fields["test_fraction"], fraction)
    driver.press_keys("Tab")
    driver.type_text("4")
    driver.press_keys("Return")
    assert (driver.scene.settings.test_fraction, driver.scene.settings.seed) == (float(fraction), 4)
    assert driver.central_widget.training_controls.settings_button.property("isCustomized")
