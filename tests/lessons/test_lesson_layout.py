"""Every built-in lesson step is legible on a projector, and its challenge is solvable."""

import re

import pytest
from PySide6.QtCore import QSize

from visualizer.lessons.lesson import get_builtin_lessons, load_lesson
from visualizer.rendering.theme import SMALL_TEXT_SIZE
from visualizer.ui.widgets.table_content_view import TableContentView


def start_presentation(driver, name, size):
    """Present lesson `name` on a simulated screen of `size`, not the offscreen one."""
    screen_size = QSize(*size)
    create_style = driver.window.appearance.create_style
    driver.window.appearance.create_style = lambda window, screen: create_style(window, screen_size)
    driver.window.showFullScreen = lambda: driver.window.resize(screen_size)
    driver.trigger_action(f"lesson_{name}")
    driver.press_keys("F5")
    driver.activate()


@pytest.mark.parametrize("language, size", [("en", (1024, 768)), ("zh", (1920, 1080))])
@pytest.mark.parametrize("name", get_builtin_lessons())
def test_presented_tables_meet_minimum_font_size(create_driver, name, language, size):
    driver = create_driver(language=language)
    start_presentation(driver, name, size)
    player = driver.session.lesson_player
    while player.lesson.name == name:
        assert driver.central_widget.lesson_bar.height() < 0.36 * size[1], (
            f"step {player.step_index + 1} has too much text"
        )
        for view in driver.central_widget.presentation_panels.findChildren(TableContentView):
            if not view.isVisible():
                continue
            assert view.scale * SMALL_TEXT_SIZE >= size[1] / 36 - 0.01, (
                f"step {player.step_index + 1}"
            )
        if not driver.window.action_registry["next"].isEnabled():
            break
        driver.press_keys("PgDown")


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_stored_answer_passes_and_initial_state_fails(create_driver, name):
    driver = create_driver()
    lesson = load_lesson(name)
    player = driver.session.lesson_player
    bar = driver.central_widget.lesson_bar
    assert lesson.steps[-1].challenge
    for index in (index for index, step in enumerate(lesson.steps) if step.challenge):
        player.open(lesson, index)
        driver.wait_until_idle()
        driver.click_widget(bar.check_button)
        assert player.feedback.is_correct is False
        driver.click_widget(bar.hint_button)
        assert player.feedback.text
        driver.click_widget(bar.show_answer_button)
        if bar.answer_field.isVisible():
            answer = re.match(r"The answer is (\S+)\.( |$)", player.feedback.text)[1]
            player.open(lesson, index)
            driver.wait_until_idle()
            driver.fill_field(bar.answer_field, answer.replace(",", ""))
        driver.click_widget(bar.check_button)
        assert player.feedback.text in ("That is right.", "You have done it.")
