"""Fuzz the controls around the plot, and advance the training clock."""

import math

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QScrollBar

from fuzz_actions.registry import register_action
from fuzz_actions.samples import INVALID_NUMBERS, NUMBERS, STRINGS
from visualizer.scene import cost_estimation
from visualizer.scene.panels import get_table_ids
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.widgets.controls import DiscreteSlider, ValueComboBox
from visualizer.ui.widgets.table_content_view import TableContentView
from visualizer.ui.widgets.text_field import TextField

MAX_POINT_COUNT = 10_000


@register_action(2)
def restore_side_panels(fuzzer):
    """Show the side panels, which lessons and presentations hide."""
    session = fuzzer.driver.session
    fuzzer.trigger_action("leave_lesson")
    if session.workspace.interaction.panels.is_presenting:
        fuzzer.trigger_action("present")
    for side, is_visible in session.side_panels.items():
        if not is_visible:
            fuzzer.trigger_action(f"{side}_panel")
    fuzzer.trigger_action("usual_size")


@register_action(6)
def click_button(fuzzer):
    fuzzer.click_random_button(fuzzer.driver.central_widget)


@register_action(6)
def edit_combo_box(fuzzer):
    fuzzer.edit_random_combo(fuzzer.driver.central_widget)


@register_action(3)
def use_tab_controls(fuzzer):
    if not fuzzer.driver.session.is_panel_visible(name := fuzzer.choose_random(get_table_ids())):
        fuzzer.trigger_action(f"panel_{name}")
    if tabs := fuzzer.find_enabled_widgets(TablePanel):
        fuzzer.choose_random([fuzzer.click_random_button, fuzzer.edit_random_combo])(
            fuzzer.choose_random(tabs).parent()
        )


@register_action(1)
def edit_training_setting(fuzzer):
    restore_side_panels(fuzzer)
    settings_panel = fuzzer.driver.open_settings()
    fuzzer.edit_random_combo(settings_panel)
    fuzzer.toggle_random_check_box(settings_panel)


@register_action(2)
def use_dataset_gallery(fuzzer):
    restore_side_panels(fuzzer)
    gallery = fuzzer.driver.open_gallery()
    if fuzzer.random.random() < 0.5:
        fuzzer.click_random_button(gallery)
    else:
        drag_slider(fuzzer)


@register_action(0.5)
def highlight_sgd_batch(fuzzer):
    fuzzer.driver.press_keys("Ctrl+K")
    fuzzer.driver.type_text("optimizer sgd")
    fuzzer.driver.press_keys("Return")
    fuzzer.close_popups()
    fuzzer.trigger_action("batch")


@register_action(0.7)
def add_reference_curve(fuzzer):
    for name in ("step", "keep_curve", "edit_curves"):
        fuzzer.trigger_action(name)


@register_action(4)
def open_tab(fuzzer):
    if (chooser := fuzzer.driver.central_widget.panel_area.chooser).isVisible():
        title = chooser.itemText(fuzzer.random.randrange(chooser.count()))
        fuzzer.driver.select_option(chooser, fuzzer.log_detail(title))


@register_action(3)
def drag_slider(fuzzer):
    if sliders := fuzzer.find_enabled_widgets(DiscreteSlider):
        slider = fuzzer.choose_random(sliders)
        slider_values = [
            value for value in slider.values if value <= MAX_POINT_COUNT or value == math.inf
        ]
        fuzzer.driver.drag_slider(
            slider,
            fuzzer.choose_random(slider_values),
            fuzzer.log_detail(fuzzer.choose_random(slider_values)),
        )


@register_action(1)
def move_scroll_bar(fuzzer):
    if bars := fuzzer.find_enabled_widgets(QScrollBar):
        bar = fuzzer.choose_random(bars)
        bar.setValue(fuzzer.random.randint(0, bar.maximum()))


@register_action(0.5)
def scroll_over_control(fuzzer):
    if controls := fuzzer.find_enabled_widgets(DiscreteSlider) + fuzzer.find_enabled_widgets(
        ValueComboBox
    ):
        before = fuzzer.driver.scene.settings, fuzzer.get_point_state()
        fuzzer.scroll(fuzzer.choose_random(controls))
        assert (fuzzer.driver.scene.settings, fuzzer.get_point_state()) == before, (
            "scrolling over a control changed the settings or the points"
        )


@register_action(3)
def fill_text_field(fuzzer):
    if fields := fuzzer.find_enabled_widgets(TextField) + fuzzer.find_enabled_widgets(
        QLineEdit, fuzzer.driver.central_widget.lesson_bar
    ):
        fuzzer.choose_random(fields).setFocus()
        fuzzer.type_random_text(NUMBERS + INVALID_NUMBERS + STRINGS)


@register_action(6)
def edit_table_cell(fuzzer):
    for view in fuzzer.find_enabled_widgets(TableContentView)[:1]:
        if keys := [
            cell.key for _, cell in view.content_layout.iter_cells() if cell.key is not None
        ]:
            start = view.get_cell_rect(fuzzer.choose_random(keys)).center()
            offset = fuzzer.choose_random([0, 0, 40, -300])
            fuzzer.driver.drag_mouse(view.viewport(), [start, start + QPointF(offset, 0)])
            if view.editor.isVisible():
                fuzzer.type_random_text(NUMBERS + INVALID_NUMBERS)


@register_action(2)
def use_class_menu(fuzzer):
    restore_side_panels(fuzzer)
    class_list = fuzzer.driver.central_widget.class_list
    if class_list.isVisible():
        class_list.scrollToItem(
            item := class_list.item(fuzzer.random.randrange(class_list.count()))
        )
        class_list.setCurrentItem(item)
        chip_rect = class_list.visualItemRect(item)
        menu_position = QPointF(chip_rect.right() - 12, chip_rect.center().y())
        fuzzer.driver.drag_mouse(class_list.viewport(), [menu_position])
        menu = QApplication.activePopupWidget()
        action = fuzzer.choose_random(
            item for item in menu.actions() if item.text() and item.isEnabled()
        )
        menu.close()
        (fuzzer.choose_random(action.menu().actions()) if action.menu() else action).trigger()
        fuzzer.driver.activate_top_window()
        if fuzzer.find_enabled_widgets(QLineEdit, class_list):
            fuzzer.type_random_text(STRINGS)


@register_action(0.2)
def add_many_classes(fuzzer):
    for _ in range(30):
        fuzzer.driver.window.action_registry["add_class"].trigger()
        with fuzzer.driver.session.handle_input_errors():
            fuzzer.driver.workspace.dataset_editor.add_points(
                np.array([fuzzer.driver.scene.display.view.center]).T
            )


@register_action(3)
def scrub_loss_curve(fuzzer):
    viewport = fuzzer.driver.central_widget.loss_view.viewport()
    if viewport.isVisible():
        fuzzer.driver.drag_mouse(
            viewport,
            [fuzzer.choose_position(viewport), fuzzer.choose_position(viewport, 0.3)],
            modifiers=fuzzer.choose_random([Qt.NoModifier, Qt.ShiftModifier]),
        )
        fuzzer.scroll(viewport)


@register_action(12)
def advance_training(fuzzer):
    for _ in range(fuzzer.choose_random([1, 1, 3])):
        fuzzer.driver.session.training_controller.advance_clock(
            fuzzer.choose_random([0.02, 0.1, 1])
        )


@register_action(0.3)
def set_expensive_work_threshold(fuzzer):
    fuzzer.monkeypatch.setattr(
        cost_estimation, "EXPENSIVE_WORK_THRESHOLD", fuzzer.choose_random([0, 5_000_000, 5_000_000])
    )


@register_action(1)
def edit_table_with_keyboard(fuzzer):
    for view in fuzzer.find_enabled_widgets(TableContentView)[:1]:
        view.setFocus(Qt.TabFocusReason)
        fuzzer.driver.press_keys(
            *(fuzzer.choose_random(["Down", "Right", "Up", "Left"]) for _ in range(3))
        )
        fuzzer.driver.press_keys(
            fuzzer.log_detail(fuzzer.choose_random(["Return", "Space", "+", "-", "5"]))
        )
