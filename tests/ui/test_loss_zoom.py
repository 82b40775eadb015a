"""Test zooming and panning the loss curve with the mouse and the keyboard."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from visualizer.model.training.history import LOSS_COLUMN
from visualizer.ui.panels.loss_view import LossView


@pytest.fixture
def driver(create_driver):
    driver = create_driver()
    driver.take_steps(40)
    return driver


@pytest.fixture
def view(driver):
    return next(view for view in driver.window.findChildren(LossView) if view.isVisible())


def map_step_to_widget(view, step):
    chart = view.chart
    x = chart.transform.map_to_pixel((step, 0)).x() + chart.plot_rect.left()
    return QPointF(x, chart.plot_rect.center().y()) * view.ui_style.scale


def test_mouse_zooms_pans_rewinds_and_resets(driver, view):
    full_range = view.chart.transform.view
    position = map_step_to_widget(view, 30)
    wheel_arguments = Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    event = QWheelEvent(position, position, QPoint(), QPoint(0, 8 * 120), *wheel_arguments)
    driver.send_event(view.viewport(), event)
    zoomed_range = view.chart.transform.view
    assert zoomed_range.span[0] == pytest.approx(40 / 1.2**8)
    assert zoomed_range.x_min == pytest.approx(30 - 30 / 1.2**8)
    losses = driver.scene.run.history.curve[24:33, LOSS_COLUMN]
    assert zoomed_range.y_min < losses.min() < losses.max() < zoomed_range.y_max
    assert zoomed_range.span[1] < 2 * (losses.max() - losses.min())

    positions = [map_step_to_widget(view, step) for step in (26, 28, 31)]
    driver.drag_mouse(view.viewport(), positions, modifiers=Qt.ShiftModifier)
    assert view.chart.transform.view.x_min == pytest.approx(zoomed_range.x_min - 5)
    assert driver.scene.run.step == 40
    driver.drag_mouse(view.viewport(), [map_step_to_widget(view, 22)])
    assert driver.scene.run.step == 22

    driver.click_widget(view.reset_zoom_button)
    assert view.chart.transform.view == full_range
    assert not view.reset_zoom_button.isVisible()


def test_keyboard_zooms_only_the_focused_curve(driver, view):
    full_range = view.chart.transform.view
    plot_range = driver.scene.display.view
    view.setFocus()
    driver.press_keys("+", "+", "Shift+Left")
    assert view.chart.transform.view.x_max == pytest.approx(40 - 0.2 * 40 / 1.5**2)
    driver.press_keys("Left")
    assert driver.scene.run.step == 39
    driver.press_keys("0")
    assert view.chart.transform.view == full_range
    assert driver.scene.display.view == plot_range
    driver.press_keys(*["+"] * 8)
    assert view.chart.transform.view.span[0] == pytest.approx(4)
    driver.press_keys("R")
    assert view.chart.step_range is None


def test_diverged_reference_curve_does_not_flatten_next_run(driver, view):
    driver.session.training_controller.timer.blockSignals(True)
    driver.enter_learning_rate(10_000)
    driver.take_steps(10)
    assert view.chart.transform.view.y_max > 100
    driver.enter_learning_rate(0.1)
    driver.take_steps(10)
    assert view.chart.transform.view.y_max < 3
