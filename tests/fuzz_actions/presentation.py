"""Fuzz the spotlight and the blank screen of presentation mode."""

from PySide6.QtCore import QEvent, Qt
from window_driver import LEFT, RIGHT

from fuzz_actions.registry import register_action


@register_action(1.5)
def draw_with_spotlight(fuzzer):
    driver = fuzzer.driver
    spotlight = fuzzer.driver.window.spotlight
    if not spotlight.is_active:
        fuzzer.trigger_action("pointer")
    before = fuzzer.get_point_state()
    driver.send_mouse_event(
        QEvent.MouseMove, spotlight, fuzzer.choose_position(spotlight), Qt.NoButton
    )
    driver.click_widget(spotlight, fuzzer.choose_position(spotlight))
    positions = [fuzzer.choose_position(spotlight, 0.2) for _ in range(3)]
    driver.drag_mouse(spotlight, positions, fuzzer.choose_random([LEFT, LEFT, RIGHT]))
    fuzzer.scroll(spotlight)
    driver.press_keys(fuzzer.choose_random(["Shift+Left", "Shift+Down"]))
    spotlight.fade_animation.setCurrentTime(
        fuzzer.random.randint(0, 2 * spotlight.fade_animation.duration())
    )
    driver.send_event(spotlight, QEvent(QEvent.Leave))
    assert fuzzer.get_point_state() == before, "input to the spotlight changed the points"
    if fuzzer.random.random() < 0.8:
        driver.press_keys("Esc")


@register_action(0.4)
def toggle_blank_screen(fuzzer):
    driver = fuzzer.driver
    presentation = fuzzer.driver.window.presentation
    if not presentation.is_active:
        fuzzer.trigger_action("present")
        driver.activate()
    fuzzer.trigger_action("blank")
    assert presentation.blank_screen.isVisible()
    before = fuzzer.get_point_state(), driver.session.lesson_player.step
    if key := fuzzer.log_detail(
        fuzzer.choose_random(["B", "Esc", "PgDown", "Ctrl+Z", "Tab", None])
    ):
        driver.press_keys(key)
    else:
        driver.click_widget(driver.window, fuzzer.choose_position(driver.window))
    assert presentation.is_active and presentation.blank_screen.isHidden(), (
        "the input did not dismiss the blank screen, or it ended the presentation"
    )
    assert (fuzzer.get_point_state(), driver.session.lesson_player.step) == before, (
        "dismissing the blank screen changed the points or the lesson step"
    )
    if fuzzer.random.random() < 0.7:
        fuzzer.trigger_action("present")
