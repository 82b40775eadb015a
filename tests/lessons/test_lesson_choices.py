"""Test multiple choice, headlines and formula warnings: reading, playing, printing and editing."""

import tomllib

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter
from test_lesson_editor import add_step, open_editor, read_pdf_pages, save_lesson_as
from window_driver import to_rgb_array

from visualizer.common.errors import InputError
from visualizer.export.handout import export_handout
from visualizer.lessons.formula import get_formula_warning, get_plain_text_warning
from visualizer.lessons.lesson import get_builtin_lessons, get_course_parts, load_lesson
from visualizer.rendering.formula import paint_formula
from visualizer.rendering.theme import DARK_THEME
from visualizer.scene.image_query import ImageQuery

LONG_RESULT = "It fell. " * 40
QUIZ = f"""
version = 3
title = "Quiz"
[[step]]
headline = "The loss"
before = "What will J do?"
text = "{LONG_RESULT}"
try = "Add a point."
data = "blobs3"
train = "next_step"
choice = [
    {{ text = "Rise", reply = "Steps go downhill." }},
    {{ text = "Fall", correct = true }},
    {{ text = "Stay", reply = "The gradient is not zero." }},
]
[[step]]
before = "Is <b>1</b> odd?"
text = "It is."
choice = [{{ text = "Yes", correct = true }}, {{ text = "<b>No</b>", reply = "Divide by 2." }}]
"""


@pytest.fixture
def quiz_path(tmp_path):
    (path := tmp_path / "quiz.toml").write_text(QUIZ)
    return path


@pytest.fixture
def driver(create_driver, quiz_path):
    driver = create_driver()
    driver.drop(quiz_path)
    return driver


def read_badges(driver):
    buttons = driver.central_widget.lesson_bar.choice_row.buttons
    return "".join(button.badge_label.text() for button in buttons if button.isVisible())


def read_geometry(driver):
    bar = driver.central_widget.lesson_bar
    buttons = [button.geometry() for button in bar.choice_row.buttons]
    return bar.geometry(), bar.choice_row.geometry(), buttons


def test_clicking_choice_trains_once_and_replies_without_moving_anything(driver):
    bar = driver.central_widget.lesson_bar
    assert (bar.headline_label.text(), bar.text_label.text()) == ("The loss", "What will J do?")
    assert read_badges(driver) == "123" and not bar.feedback_text
    geometry = read_geometry(driver)
    driver.click_widget(bar.choice_row.buttons[0])
    assert read_badges(driver) == "✕✓3" and bar.text_label.text() == LONG_RESULT.strip()
    assert "Steps go downhill." in bar.feedback_text and "Add a point." in bar.feedback_text
    driver.click_widget(bar.choice_row.buttons[2])
    assert read_badges(driver) == "1✓✕" and "not zero" in bar.feedback_text
    assert driver.scene.run.step == 1 and read_geometry(driver) == geometry
    driver.trigger_action("reset")
    assert read_badges(driver) == "123" and not bar.feedback_text
    driver.click_widget(bar.choice_row.buttons[1])
    assert read_badges(driver) == "1✓3" and driver.scene.run.step == 1


def test_digit_keys_select_choice_only_while_question_is_open(driver):
    driver.press_keys("3")
    assert read_badges(driver) == "1✓✕" and driver.workspace.interaction.active_label == 0
    driver.press_keys("2")
    assert read_badges(driver) == "1✓✕" and driver.workspace.interaction.active_label == 1
    driver.central_widget.lesson_bar.choice_row.buttons[0].setFocus()
    driver.press_keys("Space")
    assert read_badges(driver) == "✕✓3"
    driver.press_keys("PgDown")
    assert read_badges(driver) == "12"


def test_clicker_reveals_answer_and_then_each_reply(driver):
    driver.press_keys("F5")
    driver.activate()
    geometry = read_geometry(driver)
    for badges, feedback in (
        ("1✓3", "Try: Add a point."),
        ("✕✓3", "Steps go downhill."),
        ("1✓✕", "The gradient is not zero."),
    ):
        driver.press_keys("PgDown")
        assert read_badges(driver) == badges and read_geometry(driver) == geometry
        assert driver.central_widget.lesson_bar.feedback_text == feedback
    for badges in ("12", "✓2", "✓✕"):  # the last step does not train
        driver.press_keys("PgDown")
        assert read_badges(driver) == badges
    assert not driver.window.action_registry["next"].isEnabled()
    driver.press_keys("PgUp")
    assert read_badges(driver) == "123"
    driver.press_keys("1", "PgDown")  # the room's choice has had its reply
    assert read_badges(driver) == "12"


@pytest.mark.parametrize("answers", [False, True])
def test_handout_prints_choices_and_optionally_answers(qapp, quiz_path, answers):
    export_handout(
        load_lesson(str(quiz_path)), path := quiz_path.with_suffix(".pdf"), answers=answers
    )
    first, second = (" ".join(page.split()) for page in read_pdf_pages(path))
    for text in ("The loss", "What will J do?", "(1) Rise", "(2) Fall", "(3) Stay"):
        assert text in first
    for text in ("Fall — Correct", "Steps go downhill.", "It fell.", "step 1"):
        assert (text in first) is answers
    assert "(2) <b>No</b>" in second and ("It is." in second) is answers


@pytest.mark.parametrize(
    "old_text, new_text, expected_message",
    [
        ('"Fall", correct = true', '"Fall"', "step 1 > choice: exactly one choice"),
        ('"Rise",', '"Rise", correct = true,', "must be correct, not 2"),
        ('"Rise"', '" "', "choice 1 > text: a choice cannot be empty"),
        ('"Rise"', f'"{"x" * 61}"', "within 60 characters"),
        ('"The loss"', f'"{"x" * 61}"', "headline: keep it within 60"),
        ('before = "What will J do?"', "", "need a question in before"),
        ('try = "Add a point."', "challenge.ask = 1", "challenge: use either this or choice"),
        ('try = "Add a point."', 'code = [""]', "code 1: expected 1 to 12 lines"),
        ('try = "Add a point."', 'code = ["x"]\nshow = ["plane"]', "code: this needs a panel"),
    ],
)
def test_invalid_step_is_rejected_with_key_path(quiz_path, old_text, new_text, expected_message):
    quiz_path.write_text(QUIZ.replace(old_text, new_text))
    with pytest.raises(InputError, match=expected_message):
        load_lesson(str(quiz_path))


def test_editor_saves_headline_question_and_choices(create_driver, tmp_path):
    driver = create_driver()
    add_step(driver, editor := open_editor(driver), "Result")
    form = editor.form
    choices_form = form.choices_form
    driver.fill_field(form.headline_edit, "Heading")
    driver.fill_field(form.pre_training_edit, "Which?")
    for _ in range(2):
        driver.click_widget(choices_form.add_button)
    assert "a choice cannot be empty" in editor.error_label.text()
    for text_edit, text in zip(choices_form.choice_edits, "xyz", strict=False):
        driver.fill_field(text_edit, text)
    driver.fill_field(choices_form.reply_edits[1], "Not y.")
    choices_form.correct_check_boxes[2].click()
    driver.click_widget(choices_form.remove_buttons[0])
    assert not editor.error_label.text() and "Heading" in editor.step_list.item(0).text()
    assert choices_form.correct_check_boxes[1].isChecked()
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    step = tomllib.loads(path.read_text("utf-8"))["step"][0]
    assert (step["headline"], step["before"]) == ("Heading", "Which?")
    assert step["choice"] == [{"text": "y", "reply": "Not y."}, {"text": "z", "correct": True}]
    driver.click_widget(editor.buttons["try"])
    assert read_badges(driver) == "12"


def test_editor_previews_formula_and_reports_problems(create_driver):
    driver = create_driver()
    add_step(driver, editor := open_editor(driver), "Text")
    form = editor.form
    driver.fill_field(form.formula_field, r"$\alpha$")
    assert form.formula_preview.isVisible() and form.formula_preview.latex == r"\alpha"
    assert not editor.error_label.text()
    driver.type_text(r" + \sofmax")
    assert r"unknown command, \sofmax" in editor.error_label.text()
    driver.fill_field(form.formula_field, "")
    driver.fill_field(form.text_edit, r"Take \frac{1}{2}.")
    assert not form.formula_preview.isVisible() and "not typeset" in editor.error_label.text()


@pytest.mark.parametrize(
    "get_warning, text, expected_fragment",
    [
        (get_formula_warning, r"\mathrm{\foo} x", r"\foo"),
        (get_formula_warning, r"a_{\text{猫}}", "猫"),
        (get_formula_warning, r"\begin{array}{l} a \\ b \end{array} \backslash x", None),
        (get_plain_text_warning, "Take $e^z$ first.", "$e^z$"),
        (get_plain_text_warning, "Take e^{z} first.", "e^{z}"),
        (get_plain_text_warning, "It costs $5, or $6 at J = {J}, with from_logits=True.", None),
    ],
)
def test_latex_warning_names_the_cause(get_warning, text, expected_fragment):
    warning = get_warning(text)
    assert expected_fragment in warning if expected_fragment else not warning


def test_overline_is_visible_on_dark_theme(qapp):
    row_widths = []
    for latex in (r"\overline{xxxx}", r"\underline{xxxx}", "xxxx"):
        image = QImage(80, 60, QImage.Format_RGB32)
        image.fill(QColor(DARK_THEME.background))
        with QPainter(image) as painter:
            paint_formula(painter, latex, image.rect().toRectF(), DARK_THEME)
        row_widths.append(np.count_nonzero(to_rgb_array(image).min(2) > 128, axis=1).max())
    *lined_widths, plain_width = row_widths
    assert min(lined_widths) > 40 > plain_width


@pytest.mark.parametrize(
    "source, offered_title, omitted_title",
    [("digits", "Samples", "Points"), ("blobs3", "Points", "Samples")],
)
def test_editor_offers_only_panels_that_support_the_dataset(
    create_driver, tmp_path, source, offered_title, omitted_title
):
    driver = create_driver(source)
    add_step(driver, editor := open_editor(driver), "Look.")
    combo = editor.form.panel_combos[0]
    assert combo.findText(omitted_title) < 0 and editor.form.plot_check_box.isChecked()
    driver.select_option(combo, offered_title)
    lesson = driver.session.draft.to_lesson()
    restored_dataset = lesson.steps[0].create_render_state().scene.dataset
    assert np.array_equal(restored_dataset.xy, driver.scene.dataset.xy)
    export_handout(lesson, path := tmp_path / "handout.pdf")
    assert "Look." in read_pdf_pages(path)[0]


def test_step_keeps_the_class_names_of_the_calculator(create_driver):
    driver = create_driver()
    driver.open_tab("calculator")
    table = driver.read_table()
    add_step(driver, editor := open_editor(driver), "Look.")
    driver.click_widget(editor.buttons["try"])
    assert driver.session.lesson_player.step and driver.read_table() == table


def test_step_keeps_the_prediction_panel_of_an_image(create_driver):
    driver = create_driver("digits")
    driver.workspace.set_display_options(image_query=ImageQuery(0, (((0.5, 0.1), (0.5, 0.9)),)))
    query = driver.scene.display.image_query
    add_step(driver, editor := open_editor(driver), "Look.")
    driver.click_widget(editor.buttons["try"])
    assert "probe" in driver.workspace.interaction.panels.lesson_ids
    assert driver.scene.display.image_query == query


def test_course_parts_list_every_lesson_in_order():
    parts = get_course_parts()
    assert [name for names in parts.values() for name in names] == list(get_builtin_lessons())
    assert parts["The Loss"][0] == "cross-entropy"


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_builtin_steps_have_headlines_replies_and_valid_latex(name):
    for step in load_lesson(name).steps:
        replies = [choice.reply for choice in step.choices if not choice.is_correct]
        for text in (step.headline, *replies, *(choice.text for choice in step.choices)):
            assert text.by_language.keys() == {"en", "zh"}
        assert not (step.formula and get_formula_warning(step.formula))
        assert not get_plain_text_warning(" ".join(map(str, step.texts)))
