"""Fuzz the lesson player and the lesson editor."""

from PySide6.QtWidgets import QLineEdit

from fuzz_actions.registry import register_action
from fuzz_actions.samples import INVALID_NUMBERS, NUMBERS, STRINGS
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.lesson import get_builtin_lessons, load_lesson
from visualizer.ui.lesson_editor.dock import LessonEditorDock
from visualizer.ui.lesson_editor.localized_text_edit import LocalizedTextEdit

SENTENCES = [*STRINGS, "{J} {a2} {each_L} {winner}", "{{J}} {best_J} {8*8}", "long " * 200]
FORMULAS = [r"\frac{a}{b}", r"\frac{", r"\sum_j e^{z_j}", "猫", " "]
ANSWERS = ["J", "a2", "L", "accuracy", "80%", "1/4", *NUMBERS, *INVALID_NUMBERS]


@register_action(1)
def open_lesson(fuzzer):
    """Open a lesson, often at its first or last step, where navigation enters another lesson."""
    lesson = load_lesson(fuzzer.log_detail(fuzzer.choose_random(get_builtin_lessons())))
    index = fuzzer.choose_random([0, -1, fuzzer.random.randrange(len(lesson.steps))])
    fuzzer.driver.session.lesson_player.open(lesson, index)


@register_action(1)
def open_challenge(fuzzer):
    """Open a challenge step, whose locks must reject other actions with a message."""
    lesson = load_lesson(fuzzer.log_detail(fuzzer.choose_random(get_builtin_lessons())))
    if challenge_indices := [index for index, step in enumerate(lesson.steps) if step.challenge]:
        fuzzer.driver.session.lesson_player.open(lesson, fuzzer.choose_random(challenge_indices))


@register_action(3)
def navigate_lesson(fuzzer):
    if fuzzer.driver.session.lesson_player.lesson:
        fuzzer.trigger_action(fuzzer.choose_random(["next", "next", "previous", "hint", "answer"]))


@register_action(1)
def select_choice(fuzzer):
    """Answer a multiple-choice question, opening one if none is displayed."""
    player = fuzzer.driver.session.lesson_player
    if not (player.step and player.step.choices):
        player.open(load_lesson(fuzzer.choose_random(["boundaries", "gradient"])), 4)
        fuzzer.driver.wait_until_idle()
    index = fuzzer.log_detail(fuzzer.random.randrange(3))
    button = fuzzer.driver.central_widget.lesson_bar.choice_row.buttons[index]
    if button.isVisible():
        button.click()


@register_action(2)
def submit_challenge_answer(fuzzer):
    lesson_bar = fuzzer.driver.central_widget.lesson_bar
    if lesson_bar.answer_field.isVisible():
        fuzzer.driver.fill_field(
            lesson_bar.answer_field, fuzzer.log_detail(fuzzer.choose_random(ANSWERS))
        )
    if lesson_bar.check_button.isVisible():
        lesson_bar.check_button.click()


@register_action(0.1)
def export_handout(fuzzer):
    if fuzzer.driver.session.lesson_player.lesson:
        fuzzer.trigger_action(fuzzer.choose_random(["handout", "handout_answers"]))


def open_editor(fuzzer):
    """Open and return the lesson editor, which stays open during subsequent actions."""
    is_playing = fuzzer.driver.session.lesson_player.lesson and fuzzer.random.random() < 0.2
    fuzzer.trigger_action("edit_lesson" if is_playing else "make_lesson")
    fuzzer.close_popups()
    fuzzer.trigger_action("make_lesson")
    fuzzer.driver.activate_top_window()
    editor = fuzzer.driver.window.findChild(LessonEditorDock).editor
    if step_count := editor.step_list.count():
        editor.step_list.setCurrentRow(
            fuzzer.choose_random([editor.step_index, fuzzer.random.randrange(step_count)])
        )
    else:
        editor.buttons["add"].click()
    fuzzer.driver.wait_until_idle()
    return editor


@register_action(2)
def click_editor_button(fuzzer):
    buttons = open_editor(fuzzer).buttons
    buttons[
        fuzzer.log_detail(fuzzer.choose_random([*buttons, "add", "try", "close", "close"]))
    ].click()


@register_action(2)
def edit_lesson_step(fuzzer):
    editor = open_editor(fuzzer)
    for _ in range(3):
        fuzzer.choose_random(
            [fuzzer.edit_random_combo, fuzzer.edit_random_combo, fuzzer.toggle_random_check_box]
        )(editor)
        field = fuzzer.choose_random(
            fuzzer.find_enabled_widgets(LocalizedTextEdit, editor)
            + fuzzer.find_enabled_widgets(QLineEdit, editor)
        )
        field.setFocus()
        if isinstance(field, LocalizedTextEdit):
            fuzzer.paste_random_text(SENTENCES)
        else:
            fuzzer.paste_random_text(FORMULAS if field is editor.form.formula_field else ANSWERS)
    choices_form = editor.form.choices_form
    button = fuzzer.choose_random([choices_form.add_button, *choices_form.remove_buttons])
    if button.isVisible():
        button.click()
    if editor.form.challenge_form.solution_button.isVisible():
        editor.form.challenge_form.solution_button.click()


@register_action(0.3)
def check_draft_round_trip(fuzzer):
    """Check that the draft, whatever its content, is unchanged by saving and loading."""
    if (draft := fuzzer.driver.session.draft.copy()).steps:
        draft.save(path := fuzzer.directory / "draft.toml", force=True)
        assert LessonDraft.from_file(path).path == path, (
            "the lesson changed in a save and load round trip"
        )
