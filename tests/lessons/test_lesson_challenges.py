"""Test presentation panels and challenges with lessons that the tests define."""

import math

import pytest
from PySide6.QtWidgets import QApplication, QLabel

THREE_POINTS = """
points = [[3, 1, 1], [-2, 2, 2], [-1, -3, 3]]
settings = { optimizer = "gd", lr = 0.1, start = "zero" }
"""
GOAL = 'challenge.goal = [{ number = "m", at_least = 4 }]\n'


@pytest.fixture
def open_lesson(create_driver, tmp_path):
    def open_steps(*steps):
        text = 'version = 2\ntitle = "T"' + "".join(
            f'\n[[step]]\ntext = "Words"\n{step_keys}' for step_keys in steps
        )
        (tmp_path / "lesson.toml").write_text(text, "utf-8")
        driver = create_driver()
        driver.drop(tmp_path / "lesson.toml")
        return driver

    return open_steps


def submit_answer(driver, text):
    driver.fill_field(driver.central_widget.lesson_bar.answer_field, str(text))
    driver.press_keys("Return")
    return driver.central_widget.lesson_bar.feedback_text.replace("\xa0", " ")


def test_step_shows_only_configured_panels_and_columns(open_lesson):
    driver = open_lesson(
        'show = ["calculator"]\ncolumns = ["z", "a"]\nhighlight = ["a2"]\nformula = "e^z"'
    )
    assert (
        driver.read_table()[0] == ["", "Logit z", "Probability a"]
        and not driver.central_widget.plot_view.isVisible()
    )
    assert [
        cell.text for _, cell in driver.table_view.content_layout.iter_cells() if cell.background
    ] == ["0.042"]
    assert (
        driver.central_widget.presentation_panels.formula_view.isVisible()
        and driver.table_view.scale > 1.5
    )
    driver.trigger_action("panel_plane")
    driver.trigger_action("explain_network")
    assert (
        driver.central_widget.plot_view.isVisible()
        and driver.central_widget.presentation_panels.get_panel("network").isVisible()
    )


def test_deferred_step_shows_pre_training_text_initially_and_after_reset(open_lesson):
    driver = open_lesson(THREE_POINTS + 'train = "next"\nbefore = "Where?"\ncontrols = ["lr"]')
    bar = driver.central_widget.lesson_bar
    assert bar.text_label.text() == "Where?"
    driver.fill_field(bar.step_controls.fields["lr"], "1/4")
    driver.press_keys("Return", "PgDown")
    driver.advance_training(0.5)
    assert bar.text_label.text() == "Words" and driver.scene.settings.lr == 0.25
    driver.press_keys("R")
    assert bar.text_label.text() == "Where?"


@pytest.mark.parametrize("formula", ["$a$", "$$a$$", r"\(a\)", r"\[a\]"])
def test_formula_delimiters_are_stripped(open_lesson, formula):
    assert (
        open_lesson(f"formula = '{formula}'").central_widget.presentation_panels.formula_view.latex
        == "a"
    )


def test_failing_solution_does_not_show_explanation(open_lesson):
    driver = open_lesson(
        THREE_POINTS + GOAL + 'challenge.solution.steps = 1\nchallenge.answer = "Done!"'
    )
    driver.click_widget(driver.central_widget.lesson_bar.show_answer_button)
    expected_feedback = (
        "This does not meet the goal. The number of points is 3, and must be at least 4."
    )
    assert (
        driver.central_widget.lesson_bar.feedback_text == expected_feedback
        and driver.session.lesson_player.feedback.is_correct is False
    )


def test_incorrect_answer_gets_specific_feedback(open_lesson):
    known_error = 'slips = [{ value = 0.3333, say = "That is a." }]'
    driver = open_lesson(THREE_POINTS + f'challenge = {{ ask = "J", {known_error} }}')
    correct_loss = math.log(3)
    for answer, expected_feedback in (
        (math.log10(3), "log₁₀"),
        (3 * correct_loss, "sum"),
        (-correct_loss, "sign"),
        ("1/3", "That is a."),
        (1.13, "Nearly"),
        ("ln 3", "Type a number"),
        ("1。1", "That is right."),
        ("1,1", "That is right."),
        ("1,099", "without a comma"),
        ("1, 1", "without a comma"),
    ):
        assert expected_feedback in submit_answer(driver, answer)


def test_goal_is_reachable_manually_and_locks_are_enforced(open_lesson):
    goal = 'goal = [{ number = "accuracy", at_least = 1 }], lock = ["points", "training"]'
    driver = open_lesson(THREE_POINTS + f'show = ["plane", "weights"]\nchallenge = {{ {goal} }}')
    bar = driver.central_widget.lesson_bar
    for locked_action in (
        lambda: driver.press_keys("S"),
        lambda: driver.press_keys("Space"),
        lambda: driver.click_plot(1, 1),
    ):
        locked_action()
        assert (
            "locks points" in driver.status_text
            and len(driver.points) == 3
            and not driver.weights.any()
        )
    driver.type_in_cell((0, 0), "1")
    driver.click_widget(bar.check_button)
    assert "66.7%" in bar.feedback_text
    driver.type_in_cell((2, 1), "-1")
    assert not bar.feedback_text
    driver.click_widget(bar.check_button)
    assert bar.feedback_text == "You have done it."


def test_next_key_shows_answer_before_advancing_without_plot(open_lesson):
    driver = open_lesson("", 'show = ["calculator"]\nchallenge.ask = "a1"', "")
    driver.press_keys("F5")
    driver.activate()
    driver.press_keys("Right", "Right")
    assert (
        "0.8420" in driver.central_widget.lesson_bar.feedback_text
        and QApplication.focusWidget() is driver.central_widget.presentation_panels
    )
    driver.press_keys("Right")
    assert driver.session.lesson_player.step_index == 2


@pytest.mark.parametrize(
    "keys, key_path",
    [
        ("challenge.ask = 'os.system'", "challenge > ask"),
        ("challenge.ask = 'L'", "challenge > ask"),
        ("challenge.goal = [{ number = 'J' }]", "goal 1"),
        ("challenge = { ask = 1, solution.show = ['film'] }", "solution > show"),
        ("show = ['probe', 'step', 'loss']", "show"),
        ("formula = 'x^^'", "formula"),
    ],
)
def test_invalid_step_reports_key_path(open_lesson, keys, key_path):
    driver = open_lesson(keys)
    assert key_path in driver.status_text and driver.session.lesson_player.lesson is None


def test_undo_restores_edited_step_with_its_text_and_locks(open_lesson):
    driver = open_lesson(THREE_POINTS, THREE_POINTS + GOAL + 'challenge.lock = ["points"]')
    driver.click_plot(1, 1)
    driver.press_keys("PgDown", "Ctrl+Z")
    assert len(driver.points) == 4 and not driver.central_widget.lesson_bar.check_button.isVisible()
    driver.click_plot(0, -1)
    assert len(driver.points) == 5
    driver.press_keys("PgDown", "Ctrl+Z", "Ctrl+Y")
    driver.click_plot(1, 1)
    driver.click_widget(driver.central_widget.lesson_bar.check_button)
    assert len(driver.points) == 3 and "Not yet" in driver.central_widget.lesson_bar.feedback_text


def test_undo_after_show_answer_restores_attempt(open_lesson):
    driver = open_lesson(THREE_POINTS + GOAL + 'challenge.solution.train = "solve"')
    driver.click_plot(1, 1)
    driver.click_widget(driver.central_widget.lesson_bar.show_answer_button)
    driver.press_keys("Ctrl+Z")
    assert len(driver.points) == 4 and not driver.central_widget.lesson_bar.feedback_text


def test_moving_query_point_clears_feedback_but_not_hint(open_lesson):
    driver = open_lesson(
        THREE_POINTS + 'display.probe = [0, 0]\nchallenge = { ask = 1, hint = "Look." }'
    )
    assert submit_answer(driver, 1) == "That is right."
    driver.drag_plot((0, 0), (1, -1))
    assert not driver.central_widget.lesson_bar.feedback_text
    driver.click_widget(driver.central_widget.lesson_bar.hint_button)
    driver.click_plot(-1, 0)
    assert driver.central_widget.lesson_bar.feedback_text == "Look."


def test_attempt_persists_across_language_change_and_presentation(open_lesson):
    driver = open_lesson(THREE_POINTS + "challenge.ask = 1", "")
    driver.press_keys("S", "S")
    driver.fill_field(driver.central_widget.lesson_bar.answer_field, "0.7")
    driver.trigger_action("language_zh")
    driver.press_keys("F5")
    driver.activate()
    assert (
        driver.scene.run.step == 2 and driver.central_widget.lesson_bar.answer_field.text() == "0.7"
    )


def test_page_down_advances_from_answer_field(open_lesson):
    driver = open_lesson("challenge.ask = 1", "")
    driver.fill_field(driver.central_widget.lesson_bar.answer_field, "2")
    driver.press_keys("PgDown")
    assert driver.session.lesson_player.step_index == 1


def test_copied_table_is_from_presented_panel(create_driver):
    driver = create_driver()
    driver.open_tab("weights")
    driver.session.workspace.set_display_options(query_point=(1.0, 1.0))
    driver.press_keys("F5")
    state = driver.session.render_state
    assert driver.central_widget.build_table_content(state) == list(
        driver.central_widget.presentation_panels.get_panel("probe").build_table_content(state)
    )


def test_step_control_labels_are_not_clipped(open_lesson):
    driver = open_lesson(
        THREE_POINTS + 'challenge.ask = 1\ncontrols = ["lr", "standardize", "l2"]', ""
    )
    driver.window.resize(800, 600)
    driver.wait_until_idle()
    labels = [
        label
        for label in driver.central_widget.lesson_bar.step_controls.findChildren(QLabel)
        if label.isVisible()
    ]
    assert len(labels) == 3 and all(label.width() >= label.sizeHint().width() for label in labels)


def test_new_scene_or_opened_table_clears_step_locks(open_lesson, tmp_path):
    (tmp_path / "two.csv").write_text("x,y,class\n0,0,a\n1,1,b\n", "utf-8")
    driver = open_lesson(THREE_POINTS + GOAL + 'challenge.lock = ["points"]')
    for table_path, point_count in ((tmp_path / "two.csv", 2), (None, 0)):
        if table_path:
            driver.drop(table_path)
        else:
            driver.press_keys("Ctrl+N")
        assert (
            driver.session.lesson_player.step is None
            and not driver.session.workspace.interaction.locks
        )
        assert len(driver.points) == point_count
        driver.drop(tmp_path / "lesson.toml")


def test_hiding_all_panels_keeps_plot_visible(open_lesson):
    driver = open_lesson('show = ["calculator"]')
    driver.trigger_action("panel_calculator")
    driver.trigger_action("panel_plane")
    assert driver.central_widget.plot_view.isVisible()
