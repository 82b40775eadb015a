"""Fuzz the panels of an image dataset."""

from PySide6.QtCore import QPointF

from fuzz_actions.registry import register_action
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.panels import PANELS
from visualizer.ui.image_panels.prediction import ImagePredictionView

IMAGE_PANEL_IDS = [
    panel_id for panel_id, panel in PANELS.items() if panel.supports_dataset(DatasetKind.IMAGES)
]


@register_action(0.5)
def open_digits(fuzzer):
    fuzzer.trigger_action("data_digits")
    fuzzer.close_popups()
    fuzzer.driver.workspace.toggle_panel(fuzzer.log_detail(fuzzer.choose_random(IMAGE_PANEL_IDS)))


@register_action(2)
def use_drawing_pad(fuzzer):
    for view in fuzzer.find_enabled_widgets(ImagePredictionView):
        start = QPointF(view.chart.pad_rect.center()) * view.ui_style.scale
        positions = [fuzzer.choose_position(view, 0.2) for _ in range(fuzzer.choose_random([0, 3]))]
        fuzzer.driver.drag_mouse(view.viewport(), [start, *positions])
        view.setFocus()
        fuzzer.driver.press_keys(
            fuzzer.log_detail(fuzzer.choose_random(["Left", "Down", "Delete"]))
        )
