"""Fuzz the secondary views beside the plot."""

from PySide6.QtCore import QEvent, QLineF, Qt
from PySide6.QtWidgets import QApplication

from fuzz_actions.registry import register_action
from fuzz_actions.samples import INVALID_NUMBERS, MATRICES, NUMBERS, STRINGS, TABLES
from visualizer.scene.panels import get_model_view_ids, get_secondary_view_ids
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.secondary_views.loss_landscape import LandscapeView
from visualizer.ui.secondary_views.network import NetworkView
from visualizer.ui.secondary_views.points_table import PointsTable

CHART_KEYS = ["Left", "Up", "Shift+Right", "Shift+Up", "Space", "Delete", "+", "-", "Home"]
TABLE_KEYS = [
    "Down",
    "Shift+Down",
    "Right",
    "Ctrl+A",
    "Ctrl+C",
    "Ctrl+V",
    "Ctrl+End",
    "Return",
    "Delete",
]


@register_action(2)
def toggle_secondary_view(fuzzer):
    fuzzer.trigger_action(f"explain_{fuzzer.choose_random(get_secondary_view_ids())}")


def choose_secondary_view(fuzzer):
    """Return a visible secondary chart view, opening one if needed, or None if none opens."""
    if not fuzzer.find_enabled_widgets(SecondaryChartView):
        fuzzer.trigger_action(f"explain_{fuzzer.choose_random(get_model_view_ids())}")
    views = fuzzer.find_enabled_widgets(SecondaryChartView)
    for view in fuzzer.driver.central_widget.findChildren(LandscapeView):
        fuzzer.driver.qtbot.waitUntil(lambda view=view: not view.is_computing)
    fuzzer.driver.wait_until_idle()
    return fuzzer.choose_random(views) if views else None


def choose_drag_start(fuzzer, view):
    if isinstance(view, NetworkView) and len(endpoints := view.chart.edges.endpoints):
        midpoint = QLineF(*fuzzer.choose_random(endpoints)).center()
        return (midpoint + view.chart.plot_rect.topLeft()) * view.ui_style.scale
    return fuzzer.choose_position(view)


@register_action(5)
def drag_in_secondary_view(fuzzer):
    """Drag a network edge, the landscape's current point or the logit planes' camera."""
    driver = fuzzer.driver
    if (view := choose_secondary_view(fuzzer)) is not None:
        fuzzer.log_detail(type(view).__name__)
        positions = [
            choose_drag_start(fuzzer, view),
            fuzzer.choose_position(view, 0.2),
            fuzzer.choose_position(view, 0.2),
        ]
        driver.send_mouse_event(
            QEvent.MouseMove, view.viewport(), fuzzer.choose_position(view), Qt.NoButton
        )
        driver.drag_mouse(view.viewport(), positions)
        fuzzer.scroll(view.viewport())
        view.setFocus()
        for _ in range(3):
            driver.press_keys(fuzzer.log_detail(fuzzer.choose_random(CHART_KEYS)))


@register_action(2)
def use_secondary_view_controls(fuzzer):
    if choose_secondary_view(fuzzer) is not None:
        central_widget = fuzzer.driver.central_widget
        container = (
            central_widget.presentation_panels
            if central_widget.presentation_panels.isVisible()
            else central_widget.panel_area
        )
        fuzzer.choose_random([fuzzer.click_random_button, fuzzer.edit_random_combo])(container)


@register_action(3)
def edit_points_table(fuzzer):
    if not fuzzer.find_enabled_widgets(PointsTable):
        fuzzer.trigger_action("explain_points")
    for table in fuzzer.find_enabled_widgets(PointsTable):
        fuzzer.driver.click_widget(table.viewport(), fuzzer.choose_position(table.viewport()))
        QApplication.clipboard().setText(
            fuzzer.choose_random([*TABLES.values(), *MATRICES, *STRINGS])
        )
        fuzzer.driver.press_keys(
            fuzzer.log_detail(fuzzer.choose_random(TABLE_KEYS)), fuzzer.choose_random(TABLE_KEYS)
        )
        for _ in range(fuzzer.choose_random([0, 1, 3])):
            fuzzer.record_undo_state()
            fuzzer.driver.type_text(
                fuzzer.log_detail(fuzzer.choose_random(NUMBERS + INVALID_NUMBERS + STRINGS[2:]))
            )
            fuzzer.driver.press_keys(fuzzer.choose_random(["Return", "Tab", "Esc"]))
