"""Test opening, navigating and leaving lessons in the window."""

import pytest
from numpy.testing import assert_array_equal


def get_lesson_position(driver):
    player = driver.session.lesson_player
    return player.lesson.name, player.step_index + 1


def get_step_text(driver):
    return driver.central_widget.lesson_bar.text_label.text().replace("\xa0", " ")


def test_returning_to_step_restores_its_state(create_driver):
    driver = create_driver()
    driver.trigger_action("lesson_cross-entropy")
    driver.press_keys("PgDown")
    scene = driver.scene
    initial_text = get_step_text(driver)
    driver.drag_plot((0, 0), (0, 3))
    assert "1.609" in initial_text and "1.609" not in get_step_text(driver)
    driver.press_keys("Space")
    driver.advance_training(0.5)
    driver.press_keys("PgDown", "PgUp")
    assert get_step_text(driver) == initial_text
    assert_array_equal(driver.scene.dataset.xy, scene.dataset.xy)
    assert_array_equal(driver.scene.run.model.output_layer, scene.run.model.output_layer)
    assert not driver.scene.is_playing


def test_page_up_opens_previous_lesson_and_stops_at_first_step(create_driver):
    driver = create_driver()
    driver.trigger_action("lesson_hardmax")
    driver.press_keys("PgUp")
    assert get_lesson_position(driver) == ("scores", len(driver.session.lesson_player.lesson.steps))
    driver.press_keys(*["PgUp"] * 12)
    assert get_lesson_position(driver) == ("scores", 1)


def test_leaving_lesson_restores_scene_and_undo_stack(create_driver):
    driver = create_driver()
    driver.click_plot(5, 5)
    user_scene = driver.scene
    driver.trigger_action("lesson_boundaries")
    driver.press_keys("Ctrl+Z", "PgDown", "PgDown")
    driver.trigger_action("leave_lesson")
    assert driver.scene is user_scene and not driver.central_widget.lesson_bar.isVisible()
    driver.press_keys("Ctrl+Z")
    assert len(driver.scene.dataset) == len(user_scene.dataset) - 1


def test_page_down_advances_after_manually_started_training(create_driver):
    driver = create_driver()
    driver.trigger_action("lesson_boundaries")
    driver.press_keys("Space", "PgDown")
    assert get_lesson_position(driver) == ("boundaries", 2)


def test_arrow_keys_change_step_only_while_presenting(create_driver):
    driver = create_driver()
    driver.trigger_action("lesson_scores")
    driver.press_keys("Right")
    assert get_lesson_position(driver) == ("scores", 1) and driver.scene.run.step == 1
    driver.press_keys("F5")
    driver.activate()
    driver.press_keys("Right", "Down")
    assert get_lesson_position(driver) == ("scores", 3) and driver.scene.run.step == 0
    driver.press_keys("Left")
    assert get_lesson_position(driver) == ("scores", 2)
    driver.press_keys("Up")
    assert get_lesson_position(driver) == ("scores", 1)


def test_language_change_updates_title_and_class_names(create_driver):
    driver = create_driver()
    driver.trigger_action("lesson_cross-entropy")
    driver.press_keys("PgDown")
    driver.window.appearance.set_language("zh")
    driver.wait_until_idle()
    assert driver.central_widget.lesson_bar.title_label.text() == "交叉熵"
    assert driver.scene.dataset.class_names == ["其他", "猫", "狗", "小鸡"]


@pytest.mark.parametrize("name", ["cross-entropy", "gradient", "hidden"])
def test_step_text_stays_valid_after_clearing_points(create_driver, name):
    driver = create_driver()
    driver.trigger_action(f"lesson_{name}")
    while get_lesson_position(driver)[0] == name:
        if "points" not in driver.workspace.interaction.locks:
            driver.trigger_action("clear")
        driver.wait_until_idle()
        assert (
            get_step_text(driver)
            and "nan" not in get_step_text(driver)
            and "{" not in get_step_text(driver)
        )
        if not driver.session.lesson_player.has_next:
            break
        driver.press_keys("PgDown")
