"""Test the command palette, the spotlight, the blank screen and presentation screen selection."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton
from window_driver import to_rgb_array

from visualizer.rendering import theme
from visualizer.ui.command_palette.lesson_entries import read_step_texts
from visualizer.ui.command_palette.palette import CommandPalette


def get_palette(driver):
    return driver.window.findChild(CommandPalette)


def search_palette(driver, query):
    driver.press_keys("Ctrl+K")
    driver.type_text(query)
    return get_palette(driver)


def run_palette_query(driver, query):
    search_palette(driver, query)
    driver.press_keys("Return")


def start_presentation(create_driver):
    driver = create_driver()
    driver.press_keys("F5")
    driver.activate()
    return driver


def get_toolbar_button(driver, name):
    buttons = driver.central_widget.toolbar.findChildren(QToolButton)
    return next(
        button
        for button in buttons
        if button.defaultAction() is driver.window.action_registry[name]
    )


def grab_window(driver):
    return to_rgb_array(driver.window.grab().toImage())


def test_palette_finds_every_command_by_text(create_driver):
    driver = create_driver()
    palette = search_palette(driver, "")
    for name, command in driver.window.action_registry.commands.items():
        if name != "palette":
            palette.search_field.setText(command.text)
            assert palette.result_list.item(0).text() == command.text, name


@pytest.mark.parametrize("language", ["en", "zh"])
def test_palette_parses_settings_in_both_languages(create_driver, monkeypatch, language):
    monkeypatch.setattr(theme, "has_glyph", lambda _: True)
    driver = create_driver(language=language)
    for query, name, value in [
        ("lr 0.3", "lr", 0.3),
        ("lr 0.1", "optimizer", "gd"),
        ("Learning rate = 0.25", "lr", 0.25),
        ("学习率０.７", "lr", 0.7),
        ("rate 2e-3", "lr", 0.002),
        ("degree 2", "degree", 2),
        ("l2 0.05", "l2", 0.05),
        ("optimizer sg", "optimizer", "sgd"),
        ("batch_size 5", "batch_size", 5),
        ("standardize off", "standardize", False),
        ("hidden 4, 3", "hidden", (4, 3)),
        ("hidden none", "hidden", ()),
    ]:
        run_palette_query(driver, query)
        assert getattr(driver.scene.settings, name) == value, query


def test_unavailable_palette_entry_shows_reason_and_changes_nothing(create_driver):
    driver = create_driver()
    scene = driver.scene
    for query, reason in [
        ("degree 9", "from 1 to 6"),
        ("undo", "Nothing to undo."),
        ("batch size 4", "Only SGD"),
        ("qqq", "Nothing matches."),
    ]:
        run_palette_query(driver, query)
        assert reason in get_palette(driver).description_label.text()
        assert driver.scene is scene
        driver.press_keys("Esc")
    assert get_palette(driver) is None
    assert QApplication.focusWidget() is driver.central_widget.plot_view


def test_palette_does_not_interrupt_presentation_or_training(create_driver):
    driver = start_presentation(create_driver)
    driver.press_keys("Space")
    driver.click_widget(get_toolbar_button(driver, "palette"))
    driver.type_text("probability contours")
    assert driver.scene.is_playing
    result_list = get_palette(driver).result_list
    driver.click_widget(
        result_list.viewport(), result_list.visualItemRect(result_list.item(0)).center()
    )
    assert driver.scene.display.show_contours
    assert driver.scene.is_playing
    assert get_palette(driver) is None
    search_palette(driver, "b.")
    driver.click_widget(
        driver.central_widget.plot_view, QPoint(60, driver.central_widget.plot_view.height() - 60)
    )
    assert get_palette(driver) is None
    assert len(driver.points) == 90
    assert driver.window.isFullScreen()


def test_spotlight_dims_and_draws_without_changing_scene(create_driver):
    driver = create_driver()
    spotlight = driver.window.spotlight
    scene = driver.scene
    before = grab_window(driver)
    driver.press_keys("I")
    for widget in (
        driver.central_widget.plot_view,
        driver.central_widget.loss_view,
        driver.central_widget.class_list,
    ):
        driver.click_widget(widget)
    driver.drag_mouse(spotlight, [QPointF(400, 300), QPointF(500, 300)])
    spotlight.fade_animation.pause()
    x = 450 + spotlight.x()
    y = 300 + spotlight.y()
    annotated_image = grab_window(driver)
    assert annotated_image[y, x].tolist() == [0xB3, 0x26, 0x1E]
    assert annotated_image[y + 20, x + 50].tolist() == before[y + 20, x + 50].tolist()
    assert annotated_image[y + 200, x] == pytest.approx(0.7 * before[y + 200, x], abs=2)
    spotlight.fade_animation.setCurrentTime(spotlight.fade_animation.duration())
    assert grab_window(driver)[y, x].tolist() == before[y, x].tolist()
    driver.press_keys("Shift+Right", "Return", "Delete")
    assert driver.scene is scene
    assert spotlight.spotlight_center == QPointF(516, 300)
    for phase in (Qt.ScrollUpdate, Qt.ScrollMomentum):
        center = spotlight.spotlight_center
        event = QWheelEvent(
            center, center, QPoint(0, 60), QPoint(0, 120), Qt.NoButton, Qt.NoModifier, phase, False
        )
        driver.send_event(spotlight, event)
    assert spotlight.radius == pytest.approx(70 * 1.15)  # one notch: momentum is ignored
    driver.press_keys("Right", "Right", "Esc")
    assert driver.scene.run.step == 1
    assert not spotlight.isVisible()
    driver.press_keys("I", "E")
    assert not spotlight.isVisible()
    assert driver.window.action_registry["tool_erase"].isChecked()


def test_presenter_remote_blanks_screen_and_any_input_restores_it(create_driver):
    driver = start_presentation(create_driver)
    scene = driver.scene
    for blank_key, wake_key in [
        (".", "."),
        ("B", "Space"),
        ("B", "Esc"),
        (".", "Tab"),
        ("B", None),
    ]:
        driver.press_keys(blank_key)
        assert grab_window(driver).max() == 0
        if wake_key:
            driver.press_keys(wake_key)
        else:
            driver.click_widget(driver.central_widget.plot_view)
        assert grab_window(driver).max() == 255
        assert driver.window.isFullScreen()
        assert driver.scene is scene
        assert driver.workspace.interaction.tool == "point"
    driver.press_keys(">", ">", "E", "Shift+B")
    assert driver.scene.run.step == 1
    assert driver.workspace.interaction.tool == "point"
    driver.press_keys("Esc")
    driver.activate()
    driver.press_keys(".", "E", "B")
    assert driver.scene.run.step == 2
    assert driver.workspace.interaction.tool == "point"


def test_presentation_shows_boundary_equation_only_with_pinned_query_point(create_driver):
    driver = start_presentation(create_driver)
    driver.press_keys("S")
    plot_view = driver.central_widget.plot_view
    for x1 in np.linspace(-6, 6, 241):
        driver.hover_plot(x1, -5)
        is_clear_of_points = (
            plot_view.chart.get_point_layer(driver.scene).find_nearest(
                plot_view.cursor_overlay.pixel
            )
            is None
        )
        if is_clear_of_points and plot_view.cursor_overlay.get_boundary_label(driver.scene):
            break
    assert plot_view.cursor_overlay.get_boundary_label(driver.scene)

    def is_label_visible():
        driver.hover_plot(x1, -5)
        hovered_image = driver.grab_plot()
        driver.send_event(plot_view, QEvent(QEvent.Leave))
        driver.wait_until_idle()
        return (hovered_image != driver.grab_plot()).any(axis=2).sum() > 1000

    assert not is_label_visible()
    driver.press_keys("P")
    assert is_label_visible()


def test_leaving_full_screen_externally_ends_presentation(create_driver):
    driver = start_presentation(create_driver)
    driver.press_keys("I", "B")
    driver.window.windowHandle().setWindowState(Qt.WindowNoState)
    driver.wait_until_idle()
    assert driver.window.menuBar().isVisible()
    assert grab_window(driver).max() == 255
    assert not driver.window.spotlight.isVisible()


def test_disconnected_screen_falls_back_and_stays_in_preferences(create_driver):
    create_driver().window.presentation.select_screen("Projector")
    driver = start_presentation(create_driver)
    assert driver.window.isFullScreen()
    assert driver.session.preferences.get("presentation_screen", "") == "Projector"
    checked_texts = [
        entry.text
        for entry, _ in search_palette(driver, "present on").matches
        if entry.name == "screen" and entry.is_checked()
    ]
    assert checked_texts == ["The Window's Screen"]


def test_double_click_in_palette_does_not_reach_plot(create_driver):
    driver = create_driver()
    result_list = search_palette(driver, "probability contours").result_list
    driver.click_widget(result_list.viewport(), QPoint(150, 10), click=QTest.mouseDClick)
    assert driver.scene.display.show_contours
    assert len(driver.points) == 90


def test_palette_finds_synonyms_and_lesson_text(create_driver):
    driver = create_driver()
    read_step_texts.cache_clear()
    palette = search_palette(driver, "lr")
    assert read_step_texts.cache_info().currsize == 0
    for query, name in [
        ("overflow", "lesson_code"),
        ("溢出", "lesson_code"),
        ("logits", "explain_planes"),
        ("decision boundary", "lesson_boundaries"),
        ("决策边界", "lesson_boundaries"),
        ("lesson editor", "make_lesson"),
        ("weight decay", "lesson_separable"),
    ]:
        palette.search_field.setText(query)
        assert name in [entry.command.name for entry in palette.matches], query
    palette.search_field.setText("convex")
    driver.press_keys("Return")
    player = driver.session.lesson_player
    assert player.lesson.name == "boundaries"
    assert "convex" in f"{player.step.headline} {player.step.text}"


def test_presentation_controls_appear_on_mouse_move_or_focus(create_driver):
    driver = start_presentation(create_driver)
    toolbar = driver.central_widget.toolbar
    plot_view = driver.central_widget.plot_view
    plot_geometry = plot_view.geometry()

    def are_controls_painted():
        driver.wait_until_idle()
        assert plot_view.geometry() == plot_geometry
        return np.ptp(to_rgb_array(toolbar.grab(toolbar.controls.geometry()).toImage())) > 100

    def expire_timer():
        toolbar.hide_timer.timeout.emit()

    QTest.mouseMove(driver.window.windowHandle(), QPoint(200, 300))
    assert are_controls_painted()
    expire_timer()
    assert not are_controls_painted()
    get_toolbar_button(driver, "palette").setFocus(Qt.TabFocusReason)
    expire_timer()
    assert are_controls_painted()
    plot_view.setFocus()
    expire_timer()
    assert not are_controls_painted()


def test_lesson_omits_explanatory_caption(create_driver):
    driver = create_driver()
    driver.press_keys("S")
    assert "straight lines" in driver.open_tab("planes").chart.get_caption()
    driver.trigger_action("lesson_planes")
    assert driver.central_widget.presentation_panels.get_panel("planes").chart.get_caption() == ""
