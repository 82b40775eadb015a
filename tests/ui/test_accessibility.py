"""Test presentation mode, UI scale, themes, languages and keyboard-only use."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QListWidget,
    QSlider,
    QTextBrowser,
    QToolButton,
)
from window_driver import TABLE_PANEL_IDS, to_rgb_array

from visualizer.common.i18n import get_language
from visualizer.rendering import theme
from visualizer.ui.widgets.table_content_view import TableContentView

CONTROL_TYPES = (QAbstractButton, QComboBox, QSlider, QListWidget, TableContentView)


def compute_luminance(color):
    channels = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


def find_enabled_controls(parent):
    controls = [
        control for control_type in CONTROL_TYPES for control in parent.findChildren(control_type)
    ]
    return {control for control in controls if control.isVisible() and control.isEnabled()}


@pytest.mark.parametrize("tokens", theme.THEMES.values(), ids=theme.THEMES)
def test_text_contrast_meets_wcag_aa(tokens):
    backgrounds = (tokens.background, tokens.panel, tokens.control, tokens.hover, tokens.selection)
    foregrounds = (tokens.foreground, tokens.muted, tokens.accent, tokens.warning)
    for pair in [(tokens.on_accent, tokens.accent), *product(foregrounds, backgrounds)]:
        darker, lighter = sorted(map(compute_luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_every_control_has_tab_stop_accessible_name_and_tooltip(create_driver):
    driver = create_driver()
    driver.configure(test_fraction=0.2, optimizer="sgd")
    driver.press_keys("Right")
    for name in TABLE_PANEL_IDS:
        driver.open_tab(name)
        focused_widgets = set()
        controls = find_enabled_controls(driver.central_widget)
        for _ in range(len(controls) + 4):
            QApplication.focusWidget().focusNextChild()
            focused_widgets.add(QApplication.focusWidget())
        # These two buttons have keys instead: the context menu key and P.
        pointer_only = {control for control in controls if control.focusPolicy() == Qt.NoFocus}
        assert len(pointer_only) <= 2
        assert controls - pointer_only | {driver.central_widget.plot_view} <= focused_widgets
        for control in controls:
            interface = QAccessible.queryAccessibleInterface(control)
            assert interface.text(QAccessible.Name)
            assert "<qt>" not in interface.text(QAccessible.Description)
            # A tooltip on a table would cover its numbers.
            assert control.toolTip() or isinstance(control, TableContentView)


def test_focused_control_consumes_keys_until_escape(create_driver):
    driver = create_driver()
    driver.press_keys("Tab")
    assert QApplication.focusWidget() is not driver.central_widget.plot_view
    driver.open_tab("calculator").temperature_control.slider.setFocus()
    driver.press_keys("Right")
    assert driver.scene.display.temperature == 1.5
    assert driver.scene.run.step == 0
    driver.central_widget.class_list.setFocus()
    driver.press_keys("Right")
    assert driver.workspace.interaction.active_label == 1
    driver.press_keys("Esc", "Right", "Right")
    assert driver.scene.run.step == 1


def test_shortcut_help_is_complete_and_shortcuts_are_unique(create_driver):
    driver = create_driver()
    actions = driver.window.action_registry.list_actions()
    keys = Counter(key.toString() for action in actions for key in action.shortcuts())
    assert max(keys.values()) == 1
    driver.press_keys("F1")
    help_text = driver.dialog.findChild(QTextBrowser).toPlainText()
    for action in actions:
        key = action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
        if key and not key.isdigit():
            assert f"{key} \n{action.text().removesuffix('…')}" in help_text
    assert "1 … 9, 0" in help_text


def test_presentation_mode_hides_sidebars_and_keeps_editing(create_driver):
    driver = create_driver()
    driver.press_keys("F5")
    driver.activate()
    central_widget = driver.central_widget
    assert driver.window.isFullScreen()
    assert not driver.window.menuBar().isVisible()
    assert all(
        widget.isVisible()
        for widget in (
            central_widget.plot_view,
            central_widget.presentation_panels,
            central_widget.toolbar.legend,
        )
    )
    assert not any(
        widget.isVisible()
        for widget in (
            central_widget.class_list,
            central_widget.sidebar,
            central_widget.status_bar,
        )
    )
    buttons = {
        button.defaultAction(): button
        for button in central_widget.toolbar.findChildren(QToolButton)
    }
    driver.select_option(central_widget.toolbar.class_combo, "C")
    driver.send_mouse_event(
        QEvent.MouseButtonPress, central_widget.plot_view.viewport(), driver.map_to_widget(5, 5)
    )
    assert len(central_widget.plot_view.cursor_overlay.ripples) == 1
    driver.send_mouse_event(
        QEvent.MouseButtonRelease,
        central_widget.plot_view.viewport(),
        driver.map_to_widget(5, 5),
        buttons=Qt.NoButton,
    )
    assert driver.points[-1] == [5, 5]
    assert driver.scene.dataset.labels[-1] == 2
    for name in ("step", "step", "pin"):
        driver.click_widget(buttons[driver.window.action_registry[name]])
    assert driver.scene.run.step == 1
    assert central_widget.presentation_panels.get_panel("probe").isVisible()
    driver.press_keys("Esc")
    assert not driver.window.isFullScreen()
    assert driver.window.size() == QSize(1280, 800)
    assert driver.central_widget.class_list.isVisible()
    assert len(driver.points) == 91


def test_ui_scale_resizes_fonts_and_preserves_click_mapping(create_driver):
    driver = create_driver()
    height = driver.central_widget.metrics_bar.loss_label.fontMetrics().height()
    driver.press_keys("Ctrl+=", "Ctrl++", "Ctrl+=")
    assert driver.central_widget.metrics_bar.loss_label.fontMetrics().height() == pytest.approx(
        1.5 * height, abs=2
    )
    driver.click_plot(5, 5)
    assert driver.points[-1] == [5, 5]
    assert driver.get_color_at(5, 5).tolist() == [0x37, 0x63, 0xEA]
    driver.press_keys("Ctrl+-")
    assert driver.window.ui_style.scale == 1.25
    driver.press_keys("Ctrl+0", "Ctrl+Z")
    assert driver.window.ui_style.scale == 1
    assert len(driver.points) == 90


def test_ui_scale_is_limited_by_window_size(create_driver):
    driver = create_driver()
    driver.press_keys(*["Ctrl+="] * 5)
    assert driver.window.ui_style.scale == 1.75
    assert "no room" in driver.status_text
    for size, scale in (((1024, 700), 1.25), ((1280, 800), 1.75)):
        driver.window.resize(*size)
        driver.wait_until_idle()
        central_widget = driver.central_widget
        assert driver.window.ui_style.scale == scale
        assert central_widget.toolbar.layout().sizeHint().width() <= central_widget.width()
        assert central_widget.sidebar.rect().contains(central_widget.sidebar_splitter.geometry())
        assert central_widget.panel_area.height() > 100 * scale


def test_preferences_persist_across_launches(create_driver):
    first_driver = create_driver(theme=None)
    first_driver.trigger_action("theme_dark")
    first_driver.press_keys("Ctrl+-", "F9", "Ctrl+Q")
    driver = create_driver(theme=None)
    assert driver.window.ui_style.scale == 0.9
    assert not driver.central_widget.class_list.isVisible()
    assert np.median(to_rgb_array(driver.window.grab().toImage())) < 50


def test_invalid_preferences_fall_back_to_defaults(create_driver, home):
    names = ("scale", "theme", "language", "geometry", "recent_files", "folder", "left_panel")
    lines = [f"{name}=@Size(1 2)" for name in names] + ["[export]", "width=x", "preset=x"]
    (home / "preferences.ini").write_text("\n".join(["[General]", *lines]))
    driver = create_driver(theme=None)
    driver.press_keys("Ctrl+E")
    assert driver.window.ui_style.scale == 1
    assert driver.dialog.form.page.size == (1920, 1080)


def test_language_switch_preserves_scene(create_driver, monkeypatch):
    monkeypatch.setattr(theme, "has_glyph", lambda _: True)
    driver = create_driver()
    driver.click_plot(5, 5)
    driver.press_keys("Right")

    def get_ui_texts():
        labels = driver.central_widget.findChildren(QLabel) + driver.central_widget.findChildren(
            QToolButton
        )
        return [
            driver.window.windowTitle(),
            driver.status_text,
            *(label.text() for label in labels),
        ]

    english_texts = get_ui_texts()
    scene = driver.scene
    driver.trigger_action("language_zh")
    assert get_language() == "zh"
    assert driver.scene is scene
    assert "学习率" in get_ui_texts()
    assert get_ui_texts()[0] != english_texts[0]
    assert get_ui_texts()[1] != english_texts[1]
    driver.press_keys("Ctrl+Q")
    assert "取消" in [button.text() for button in driver.dialog.buttons()]
    driver.click_dialog_button("Cancel")
    driver.trigger_action("language_en")
    assert get_ui_texts() == english_texts


def test_missing_chinese_font_is_reported(create_driver, monkeypatch):
    monkeypatch.setattr(theme, "has_glyph", lambda _: False)
    driver = create_driver(language="zh")
    assert get_language() == "en"
    assert "Noto Sans CJK" in driver.status_text
    for request_chinese_text in (
        lambda: driver.trigger_action("language_zh"),
        lambda: driver.drop(text="1,2,猫\n3,4,狗\n5,5,狗\n"),
    ):
        driver.session.clear_status()
        request_chinese_text()
        assert get_language() == "en"
        assert "Noto Sans CJK" in driver.status_text
    assert not driver.window.action_registry["language_zh"].isChecked()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_labels_are_not_clipped_in_small_window(create_driver, language):
    driver = create_driver(size=(1024, 700), language=language)
    driver.enter_learning_rate(0.3)
    for name in TABLE_PANEL_IDS:
        driver.open_tab(name)
        for widget in driver.central_widget.findChildren(
            QLabel
        ) + driver.central_widget.findChildren(QToolButton):
            is_button = isinstance(widget, QToolButton)
            if (
                widget.isVisible()
                and widget.text()
                and not (is_button and widget.toolButtonStyle() == Qt.ToolButtonIconOnly)
            ):
                text_width = widget.fontMetrics().horizontalAdvance(widget.text())
                assert text_width <= widget.width() or (not is_button and widget.wordWrap()), (
                    widget.text()
                )
