"""Fuzz mouse, trackpad and keyboard gestures on the plot."""

from functools import wraps

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice
from window_driver import LEFT, MIDDLE, RIGHT

from fuzz_actions.registry import register_action
from visualizer.model.regions.linear import LinearRegions
from visualizer.scene.dataset import DatasetKind


def register_plot_action(weight):
    """Return a decorator that registers an action, which is skipped for an image dataset."""

    def register(action):
        @wraps(action)
        def run_on_points(fuzzer):
            if fuzzer.driver.scene.dataset.kind is DatasetKind.POINTS:
                action(fuzzer)

        return register_action(weight)(run_on_points)

    return register


def choose_plot_position(fuzzer):
    """Return a pixel position, often on a point or the query point, where gestures differ."""
    dataset = fuzzer.driver.scene.dataset
    query_point = fuzzer.driver.scene.display.query_point
    if query_point and fuzzer.random.random() < 0.1:
        return fuzzer.driver.map_to_widget(*query_point)
    if len(dataset) and fuzzer.random.random() < 0.4:
        return fuzzer.driver.map_to_widget(*dataset.xy[:, fuzzer.random.randrange(len(dataset))])
    return fuzzer.choose_position(fuzzer.driver.central_widget.plot_view)


@register_plot_action(14)
def click_plot(fuzzer):
    button = fuzzer.choose_random([LEFT, LEFT, LEFT, RIGHT])
    fuzzer.driver.drag_mouse(
        fuzzer.driver.central_widget.plot_view.viewport(), [choose_plot_position(fuzzer)], button
    )


@register_plot_action(7)
def drag_plot(fuzzer):
    viewport = fuzzer.driver.central_widget.plot_view.viewport()
    positions = [
        choose_plot_position(fuzzer),
        fuzzer.choose_position(viewport, 0.2),
        fuzzer.choose_position(viewport, 0.2),
    ]
    button = fuzzer.choose_random([LEFT, LEFT, RIGHT, MIDDLE])
    modifiers = [Qt.NoModifier] * 4
    fuzzer.driver.drag_mouse(
        viewport, positions, button, fuzzer.choose_random([*modifiers, Qt.ShiftModifier])
    )


@register_plot_action(1.5)
def interrupt_drag(fuzzer):
    driver = fuzzer.driver
    viewport = fuzzer.driver.central_widget.plot_view.viewport()
    driver.send_mouse_event(QEvent.MouseButtonPress, viewport, choose_plot_position(fuzzer))
    driver.send_mouse_event(
        QEvent.MouseMove, viewport, fuzzer.choose_position(viewport), Qt.NoButton, LEFT
    )
    fuzzer.trigger_action(
        fuzzer.choose_random(["undo", "new", "reset", "clear", "remove_class", "data_iris", "fit"])
    )
    viewport = driver.central_widget.plot_view.viewport()
    driver.send_mouse_event(
        QEvent.MouseMove, viewport, fuzzer.choose_position(viewport), Qt.NoButton, LEFT
    )
    driver.send_mouse_event(
        QEvent.MouseButtonRelease, viewport, fuzzer.choose_position(viewport), LEFT, Qt.NoButton
    )


@register_plot_action(6)
def hover_plot(fuzzer):
    viewport = fuzzer.driver.central_widget.plot_view.viewport()
    fuzzer.driver.send_mouse_event(
        QEvent.MouseMove, viewport, choose_plot_position(fuzzer), Qt.NoButton
    )


@register_plot_action(3)
def zoom_with_wheel(fuzzer):
    notches = fuzzer.choose_random([1, -1, 10, -10])
    for _ in range(fuzzer.choose_random([1] * 30 + [20])):
        fuzzer.driver.scroll_plot(*fuzzer.driver.scene.display.view.center, notches)


@register_plot_action(3)
def drag_boundary(fuzzer):
    driver = fuzzer.driver
    plot_view = fuzzer.driver.central_widget.plot_view
    fuzzer.trigger_action("tool_point")
    regions = (
        plot_view.chart.get_partition(driver.scene.at_displayed_step)
        if plot_view.isVisible()
        else None
    )
    if isinstance(regions, LinearRegions) and regions.boundaries:
        start, end = fuzzer.choose_random(regions.boundaries).line
        pixel = QPointF(*start + fuzzer.random.random() * (end - start))
        drag_start = (pixel + plot_view.chart.plot_rect.topLeft()) * plot_view.ui_style.scale
        driver.drag_mouse(
            plot_view.viewport(),
            [drag_start, fuzzer.choose_position(plot_view), fuzzer.choose_position(plot_view, 0.2)],
        )


@register_plot_action(1)
def pin_query_point(fuzzer):
    viewport = fuzzer.driver.central_widget.plot_view.viewport()
    fuzzer.driver.drag_mouse(viewport, [choose_plot_position(fuzzer)], modifiers=Qt.ControlModifier)


@register_plot_action(2)
def zoom_with_pinch(fuzzer):
    position = choose_plot_position(fuzzer)
    device = QPointingDevice.primaryPointingDevice()
    zoom_delta = fuzzer.log_detail(fuzzer.choose_random([0, 0.05, -0.05, 3, -1, -3]))
    event = QNativeGestureEvent(
        Qt.ZoomNativeGesture, device, 2, position, position, position, zoom_delta, QPointF()
    )
    fuzzer.driver.send_event(fuzzer.driver.central_widget.plot_view.viewport(), event)


@register_plot_action(2)
def scroll_plot(fuzzer):
    fuzzer.scroll(fuzzer.driver.central_widget.plot_view.viewport())


@register_plot_action(1)
def send_double_click_and_leave(fuzzer):
    driver = fuzzer.driver
    viewport = fuzzer.driver.central_widget.plot_view.viewport()
    position = choose_plot_position(fuzzer)
    driver.drag_mouse(viewport, [position])
    driver.send_mouse_event(QEvent.MouseButtonDblClick, viewport, position)
    driver.send_mouse_event(QEvent.MouseButtonRelease, viewport, position, LEFT, Qt.NoButton)
    driver.send_event(driver.central_widget.plot_view, QEvent(QEvent.Leave))


@register_plot_action(1)
def edit_points_with_keyboard(fuzzer):
    hover_plot(fuzzer)
    fuzzer.driver.window.setFocus()
    fuzzer.driver.press_keys(*fuzzer.choose_random([["Delete"], ["Shift+Right", "Return"]]))
