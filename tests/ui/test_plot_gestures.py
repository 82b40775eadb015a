"""Test mouse and keyboard gestures on the plot, and undoing them."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QSlider
from window_driver import LEFT, MIDDLE, RIGHT

from visualizer.scene import dataset
from visualizer.scene.editing import document
from visualizer.scene.interaction_state import Tool


def approx_points(*points):
    return [pytest.approx(point, abs=0.03) for point in points]


@pytest.fixture
def driver(create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    return driver


def test_clicked_points_are_learned(driver):
    driver.click_plot(-3, 0)
    driver.press_keys("2")
    driver.click_plot(3, 0)
    assert driver.points == approx_points([-3, 0], [3, 0])
    assert driver.get_color_at(-4.5, 0.5).tolist() == [255, 255, 255]
    driver.press_keys("Space")
    driver.advance_training(10)
    assert driver.central_widget.metrics_bar.accuracy_label.text() == "100%"
    left_red, _, left_blue = driver.get_color_at(-4.5, 0.5)
    right_red, _, right_blue = driver.get_color_at(4.5, 0.5)
    assert left_blue > left_red
    assert right_red > right_blue
    assert driver.get_color_at(-3, 0).tolist() == [0x37, 0x63, 0xEA]


def test_each_rapid_click_at_same_position_adds_point(driver):
    viewport = driver.central_widget.plot_view.viewport()
    pixel = driver.map_to_widget(1, 2)
    for event_type in (QEvent.MouseButtonPress, QEvent.MouseButtonDblClick) * 3:
        driver.send_mouse_event(event_type, viewport, pixel)
        driver.send_mouse_event(QEvent.MouseButtonRelease, viewport, pixel, LEFT, Qt.NoButton)
    assert driver.points == approx_points([1, 2]) * 6
    driver.press_keys("Ctrl+Z")
    assert len(driver.points) == 5


@pytest.mark.parametrize(("pixels", "is_click"), [(5, True), (7, False)])
def test_movement_below_drag_threshold_is_click(driver, pixels, is_click):
    driver.click_plot(1, 2)
    pixel = driver.map_to_widget(1, 2)
    driver.drag_mouse(
        driver.central_widget.plot_view.viewport(), [pixel, pixel + QPointF(pixels, 0)]
    )
    assert len(driver.points) == (2 if is_click else 1)
    assert (driver.points[0] == [1, 2]) == is_click


def test_drag_moves_point_or_sprays_in_one_undo_step(driver):
    driver.click_plot(0, 0)
    driver.drag_plot((0, 0), (3, -2))
    assert driver.points == approx_points([3, -2])
    driver.drag_plot((-4, 3), (4, 3))
    sprayed_points = np.array(driver.points[1:])
    assert len(sprayed_points) > 20
    assert np.abs(sprayed_points[:, 1] - 3).max() < 1
    assert np.ptp(sprayed_points[:, 0]) > 6
    driver.press_keys("Ctrl+Z")
    assert driver.points == approx_points([3, -2])
    driver.press_keys("Ctrl+Z")
    assert driver.points == approx_points([0, 0])
    driver.press_keys("Ctrl+Shift+Z", "Ctrl+Y")
    assert driver.points[1:] == sprayed_points.tolist()


def test_right_button_erases_points(driver):
    for point in [(-2, 0), (0, 0), (2, 0), (0, 3), (0, 3)]:
        driver.click_plot(*point)
    driver.click_plot(0, 3, RIGHT)
    assert driver.points == approx_points([-2, 0], [0, 0], [2, 0], [0, 3])
    driver.click_plot(5, 5, RIGHT)  # hits no point, so adds no undo step
    driver.drag_plot((-3, 0), (1, 0), RIGHT)
    assert driver.points == approx_points([2, 0], [0, 3])
    driver.press_keys("Ctrl+Z", "Ctrl+Z")
    assert len(driver.points) == 5


def test_wheel_zooms_around_pointer_and_f_fits_view(driver):
    driver.click_plot(2, 1)
    driver.click_plot(4, 3)
    anchor_pixel = driver.map_to_widget(2, 1)
    reference_pixel = driver.map_to_widget(4, 1)
    driver.scroll_plot(2, 1, 3)
    # Wider tick labels may shift the plot area.
    assert (driver.map_to_widget(2, 1) - anchor_pixel).manhattanLength() < 15
    assert (driver.map_to_widget(4, 1) - driver.map_to_widget(2, 1)).x() / (
        reference_pixel - anchor_pixel
    ).x() == pytest.approx(1.2**3, rel=0.03)
    driver.press_keys("F")
    view = driver.scene.display.view
    assert view.center == pytest.approx((3, 2))
    assert (view.span > 2).all()
    assert (view.span < 3).all()
    x_unit = driver.map_to_widget(4, 2) - driver.map_to_widget(3, 2)
    y_unit = driver.map_to_widget(3, 2) - driver.map_to_widget(3, 3)
    assert x_unit.x() == pytest.approx(y_unit.y())


@pytest.mark.parametrize("drag_options", [{"button": MIDDLE}, {"modifiers": Qt.ShiftModifier}])
def test_pan_follows_pointer(driver, drag_options):
    driver.drag_plot((0, 0), (2, 1), **drag_options)
    assert driver.scene.display.view.center == pytest.approx((-2, -1))
    assert driver.points == []


def test_every_tool_works_with_left_button(driver):
    def select_tool(tool):
        action = driver.window.action_registry[f"tool_{tool}"]
        buttons = driver.central_widget.toolbar.findChildren(QAbstractButton)
        driver.click_widget(next(button for button in buttons if button.defaultAction() is action))
        assert driver.workspace.interaction.tool is tool
        assert action.isChecked()

    select_tool(Tool.POINT)
    driver.drag_plot((-0.5, 0), (0.5, 0))
    assert len(driver.points) >= 3
    select_tool(Tool.ERASE)
    for height in np.arange(-1, 1, 0.3):
        driver.drag_plot((-2, height), (2, height))
    assert driver.points == []
    select_tool(Tool.PAN)
    driver.drag_plot((0, 0), (1, 0))
    assert driver.scene.display.view.center == pytest.approx((-1, 0))
    assert driver.points == []


def test_spray_key_adds_points_around_pointer(driver):
    driver.hover_plot(2, 1)
    driver.press_keys("E", "B", "B")
    assert driver.points == [pytest.approx([2, 1], abs=1)] * 6
    assert driver.workspace.interaction.tool is Tool.POINT


def test_query_point_is_pinned_dragged_and_unpinned(driver):
    driver.click_plot(1, 1)
    driver.press_keys("P")
    assert driver.scene.display.query_point == (1, 1)
    driver.drag_plot((1, 1), (2, -1))
    assert driver.scene.display.query_point == (2, -1)
    driver.click_plot(2, -1)
    assert driver.points == [[1, 1], [2, -1]]
    driver.press_keys("P")
    assert driver.scene.display.query_point is None
    viewport = driver.central_widget.plot_view.viewport()
    driver.drag_mouse(viewport, [driver.map_to_widget(-3, 2)], modifiers=Qt.ControlModifier)
    assert driver.scene.display.query_point == (-3, 2)
    assert len(driver.points) == 2


def test_hovered_point_changes_only_the_cursor(driver):
    driver.click_plot(1, 1)
    viewport = driver.central_widget.plot_view.viewport()
    driver.hover_plot(4, 4)
    image = driver.grab_plot()
    assert viewport.cursor().shape() == Qt.CrossCursor
    driver.hover_plot(1, 1)
    assert (driver.grab_plot() == image).all()
    assert viewport.cursor().shape() == Qt.SizeAllCursor


@pytest.mark.parametrize(("locks", "offset"), [((), 30), (("points", "weights"), 150)])
def test_near_miss_in_lesson_moves_query_point(driver, locks, offset):
    driver.trigger_action("lesson_scores")
    driver.workspace.update_interaction(locks=frozenset(locks))
    points = driver.points
    pixel = driver.map_to_widget(*driver.scene.display.query_point) + QPointF(offset, 0)
    driver.drag_mouse(driver.central_widget.plot_view.viewport(), [pixel])
    assert driver.points == points
    assert (driver.map_to_widget(*driver.scene.display.query_point) - pixel).manhattanLength() < 15


def test_keyboard_adds_and_erases_points(driver):
    driver.press_keys("Shift+Right", "Return", "2", "Shift+Up", "Shift+Up", "Return")
    (x1, y1), (x2, y2) = driver.points
    assert x1 == x2 > 0
    assert y1 == 0
    assert y2 == pytest.approx(2 * x1, abs=0.02)
    assert driver.scene.dataset.labels.tolist() == [0, 1]
    driver.press_keys("Delete")
    assert driver.points == [[x1, y1]]


def test_shortcuts_work_after_clicking_any_control(create_driver):
    driver = create_driver()
    driver.open_tab("calculator")
    central_widget = driver.central_widget
    controls = [
        *central_widget.toolbar.findChildren(QAbstractButton)[:3],
        *central_widget.findChildren(QSlider),
        central_widget.class_list,
        central_widget.loss_view,
        central_widget.status_bar,
        driver.table_view,
        central_widget.training_controls.settings_button,
        central_widget.panel_area.get_view("calculator").sigmoids_check_box,
        central_widget.panel_area.chooser,
    ]
    for control in filter(lambda widget: widget.isVisible(), controls):
        driver.click_widget(central_widget.training_controls.rate_field)
        driver.click_widget(control, QPointF(4, 4))
        if QApplication.activePopupWidget():
            QApplication.activePopupWidget().close()
            driver.activate_top_window()
        was_playing = driver.scene.is_playing
        driver.press_keys("Space")
        assert driver.scene.is_playing != was_playing, control


def test_shortcuts_are_inactive_in_text_fields(create_driver):
    driver = create_driver()
    scene = driver.scene
    initial_interaction = driver.workspace.interaction
    driver.open_tab("weights")
    driver.click_cell((0, 0))
    for enter_field in (
        lambda: None,
        lambda: driver.click_widget(driver.central_widget.training_controls.rate_field),
    ):
        enter_field()
        driver.type_text("r s2fke.,")
        driver.press_keys("Right", "Left", "Ctrl+Z", "Ctrl+V", "Esc")
    driver.press_keys("F2")
    driver.type_text("r s2fke.,")
    driver.press_keys("Right", "Esc")
    assert driver.scene is scene
    assert (driver.workspace.interaction.active_label, driver.workspace.interaction.tool) == (
        initial_interaction.active_label,
        initial_interaction.tool,
    )
    driver.press_keys("Space")
    assert driver.scene.is_playing


def test_undoing_point_preserves_trained_weights(create_driver):
    driver = create_driver()
    points = driver.points
    driver.click_plot(5, 5)
    driver.press_keys(*["Right"] * 6)
    weights = driver.weights
    driver.press_keys("Ctrl+Z")
    assert driver.points == points
    assert (driver.weights == weights).all()
    assert driver.scene.run.step == 5


@pytest.mark.parametrize("action", ["reset", "solve", "randomise", "remove_class"])
def test_undoing_model_command_restores_weights(create_driver, action):
    driver = create_driver()
    driver.press_keys("Right", "Right")
    points = driver.points
    weights = driver.weights.tolist()
    driver.trigger_action(action)
    changed_weights = driver.weights.tolist()
    driver.press_keys("Ctrl+Z")
    assert changed_weights != weights == driver.weights.tolist()
    assert driver.points == points
    driver.press_keys("Ctrl+Y")
    assert driver.weights.tolist() == changed_weights


def test_undoing_new_restores_path_and_modified_flag(create_driver, tmp_path):
    driver = create_driver()
    driver.press_keys("Right", "Ctrl+S")
    driver.enter_file_name(tmp_path / "mine.json")
    driver.click_plot(5, 5)
    scene = driver.scene
    driver.press_keys("Ctrl+N")
    assert driver.workspace.document.path is None
    assert not driver.window.isWindowModified()
    assert "Undo brings it back" in driver.status_text
    driver.press_keys("Ctrl+Z")
    assert driver.scene.run is scene.run
    assert driver.workspace.document.path == tmp_path / "mine.json"
    assert driver.window.isWindowModified()
    driver.press_keys("Ctrl+Z")
    assert not driver.window.isWindowModified()


def test_undo_evicts_oldest_edits_above_memory_limit(create_driver, monkeypatch):
    driver = create_driver()
    monkeypatch.setattr(document, "MAX_UNDO_BYTES", 3.5 * driver.scene.dataset.nbytes)
    for x in range(-3, 3):
        driver.click_plot(x, 5.5)
    driver.press_keys(*["Ctrl+Z"] * 6)
    assert len(driver.points) == 90 + 3


def test_drag_ends_when_scene_is_replaced(create_driver):
    driver = create_driver()
    viewport = driver.central_widget.plot_view.viewport()
    start = driver.map_to_widget(*driver.points[0])
    driver.send_mouse_event(QEvent.MouseButtonPress, viewport, start)
    driver.trigger_action("data_xor")
    points = driver.points
    driver.send_mouse_event(
        QEvent.MouseMove, viewport, driver.map_to_widget(0, 0), Qt.NoButton, LEFT
    )
    driver.send_mouse_event(
        QEvent.MouseButtonRelease, viewport, driver.map_to_widget(0, 0), LEFT, Qt.NoButton
    )
    assert driver.points == points


def test_point_above_count_limit_is_rejected(create_driver, monkeypatch):
    driver = create_driver()
    monkeypatch.setattr(dataset, "MAX_POINTS", 91)
    driver.click_plot(5, 5)
    driver.click_widget(driver.central_widget.plot_view.viewport(), driver.map_to_widget(-5, 5))
    assert len(driver.points) == 91
    assert driver.status_text == "A scene holds at most 91 points."


def test_trackpad_pinch_zooms_and_momentum_is_ignored(create_driver):
    driver = create_driver()
    plot_view = driver.central_widget.plot_view
    position = driver.map_to_widget(1, 1)
    width = plot_view.chart.transform.view.span[0]
    device = QPointingDevice.primaryPointingDevice()
    pinch = Qt.ZoomNativeGesture
    driver.send_event(
        plot_view.viewport(),
        QNativeGestureEvent(pinch, device, 2, position, position, position, 1.0, QPointF()),
    )
    for phase in (Qt.ScrollUpdate, *[Qt.ScrollMomentum] * 20):
        event = QWheelEvent(
            position,
            position,
            QPoint(0, 60),
            QPoint(0, 480),
            Qt.NoButton,
            Qt.NoModifier,
            phase,
            False,
        )
        driver.send_event(plot_view.viewport(), event)
    driver.wait_until_idle()
    assert plot_view.chart.transform.view.span[0] == pytest.approx(width / 2 / 1.2, rel=0.03)
