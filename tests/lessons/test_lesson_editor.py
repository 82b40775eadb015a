"""Test the lesson editor through its widgets, and the export of handouts."""

import json
import re
import shutil
import subprocess
import tomllib
from argparse import Namespace
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QMessageBox, QScrollArea
from window_driver import to_rgb_array

from visualizer.cli import lesson_export
from visualizer.common.errors import InputError
from visualizer.export import formats
from visualizer.export.handout import export_handout
from visualizer.export.page import PageOptions
from visualizer.lessons.challenge_validation import iter_challenge_warnings
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.lesson import get_builtin_lessons, load_lesson
from visualizer.lessons.slides import create_slide
from visualizer.lessons.snapshot import capture_snapshot
from visualizer.rendering.panels import build_panel_table
from visualizer.rendering.table_content.layout import TableContentLayout
from visualizer.rendering.theme import BACKGROUNDS
from visualizer.scene.dataset import Dataset
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.ui.lesson_editor.dock import LessonEditorDock

QUIZ = """
version = 2
title = "Quiz"
[[step]]
before = "Guess."
text = "Now at step {step}."
data = "blobs3"
train = "next_step"
show = ["plane", "points"]
[[step]]
text = "What is its loss?"
formula = 'L = -\\ln a'
show = ["calculator"]
columns = ["z"]
calculator = { z = [1, 0], true_class = 2 }
challenge = { ask = "L", hint = "Second row.", answer = "Because.", solution.columns = ["a"] }
"""


def open_editor(driver):
    driver.trigger_action("make_lesson")
    driver.activate_top_window()
    return driver.window.findChild(LessonEditorDock).editor


def add_step(driver, editor, text):
    driver.click_widget(editor.buttons["add"])
    driver.type_text(text)
    driver.wait_until_idle()


def save_lesson_as(driver, editor, path):
    driver.click_widget(editor.buttons["save_as"])
    driver.enter_file_name(path)


def get_step_texts(driver):
    return [step["text"] for step in driver.session.draft.steps]


def test_lesson_is_created_saved_reopened_and_played(create_driver, tmp_path):
    driver = create_driver()
    driver.trigger_action("play")
    driver.advance_training(1)
    driver.trigger_action("play")
    driver.workspace.set_display_options(show_contours=True, query_point=(1.0, 2.0))
    scene = driver.scene
    editor = open_editor(driver)
    driver.fill_field(editor.title_edit, "Sets {foo}")
    add_step(driver, editor, 'Take {x, y}, {foo}, {{bar}} and "<b>" at step {step}.')
    driver.fill_field(editor.form.suggestion_edit, "拖动一个点")
    driver.fill_field(editor.form.formula_field, r"\frac{a}{b}")
    add_step(driver, editor, "How many?")
    driver.select_option(editor.form.panel_combos[0], "Weights")
    driver.select_option(editor.form.challenge_form.kind_combo, "Compute a number")
    driver.fill_field(editor.form.challenge_form.answer_field, "C")
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    assert str(tmp_path) not in path.read_text("utf-8")
    restored = LessonDraft.from_file(path)
    assert (restored.table, restored.path) == (driver.session.draft.table, path)

    student = create_driver("xor")
    student.drop(path)
    bar = student.central_widget.lesson_bar
    assert bar.title_label.text() == "Sets {foo}" and "拖动一个点" in bar.feedback_text
    expected_prefix = 'Take {x, y}, {foo}, {{bar}} and "<b>" at step '
    assert bar.text_label.text() == f"{expected_prefix}{scene.run.step}."
    assert np.array_equal(student.weights, scene.run.model.output_layer)
    curves = (compared_scene.run.history.curve for compared_scene in (scene, student.scene))
    assert np.array_equal(*curves, equal_nan=True)
    assert student.scene.display == scene.display
    student.press_keys("PgDown")
    assert student.session.presented_panels == ("plane", "weights", "loss")
    student.fill_field(bar.answer_field, "3")
    student.press_keys("Return")
    assert bar.feedback_text == "That is right."


def test_steps_can_be_moved_replaced_deleted_and_restored(create_driver):
    driver = create_driver()
    editor = open_editor(driver)
    for text in "abc":
        add_step(driver, editor, text)
    driver.click_widget(editor.buttons["up"])
    driver.click_widget(editor.buttons["delete"])
    driver.fill_field(editor.form.text_edit, "B")
    assert get_step_texts(driver) == ["a", "B"]
    driver.click_widget(editor.buttons["undo"])
    assert get_step_texts(driver) == ["a", "c", "B"]
    driver.workspace.set_display_options(show_contours=True)
    for button, has_contours in (("replace", True), ("undo", False)):
        driver.click_widget(editor.buttons[button])
        driver.click_widget(editor.buttons["try"])
        assert driver.central_widget.lesson_bar.text_label.text() == "c"
        assert driver.scene.display.show_contours is has_contours


def test_editor_opens_at_current_step(create_driver):
    driver = create_driver()
    driver.session.lesson_player.open(load_lesson("scores"), 2)
    driver.wait_until_idle()
    driver.trigger_action("edit_lesson")
    assert open_editor(driver).step_index == 2


def test_editor_state_persists_across_presentation_mode(create_driver):
    driver = create_driver()
    add_step(driver, open_editor(driver), "Kept")
    for is_visible in (False, True):  # the dock is hidden during a presentation
        driver.window.toggle_presentation()
        driver.wait_until_idle()
        dock = driver.window.findChild(LessonEditorDock)
        assert dock.isVisible() is is_visible and dock.editor.form.text_edit.toPlainText() == "Kept"


def test_incomplete_fields_are_saved_but_not_played(create_driver, tmp_path):
    driver = create_driver()
    editor = open_editor(driver)
    add_step(driver, editor, "Look.")
    driver.fill_field(editor.form.formula_field, r"\frac{")
    driver.select_option(editor.form.challenge_form.kind_combo, "Compute a number")
    driver.fill_field(editor.form.challenge_form.answer_field, "nonsense")
    assert "LaTeX" in editor.error_label.text() and "nonsense" in editor.error_label.text()
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    (step,) = load_lesson(str(path)).steps
    assert (step.formula, step.challenge) == ("", None)
    assert LessonDraft.from_file(path).steps == driver.session.draft.steps


def test_recorded_solution_meets_goal(create_driver):
    driver = create_driver()
    editor = open_editor(driver)
    add_step(driver, editor, "Reach it.")
    form = editor.form.challenge_form
    driver.select_option(form.kind_combo, "Reach a goal")
    assert form.threshold_field.hasFocus()
    driver.fill_field(form.threshold_field, "80%")
    driver.trigger_action("solve")
    driver.click_widget(form.solution_button)
    driver.click_widget(editor.buttons["try"])
    player = driver.session.lesson_player
    player.check_answer()
    assert player.feedback.is_correct is False
    driver.trigger_action("answer")
    player.check_answer()
    assert player.feedback.is_correct


# A linear boundary classifies at most three of these four points correctly.
XOR_CSV = "x,y,class\n0,0,a\n2,2,a\n0,2,b\n1.5,0,b\n"


@pytest.fixture
def teacher(create_driver, tmp_path):
    (path := tmp_path / "crossed.csv").write_text(XOR_CSV)
    return create_driver(path)


def start_challenge(driver, kind):
    add_step(driver, editor := open_editor(driver), "Go.")
    driver.select_option(editor.form.challenge_form.kind_combo, kind)
    return editor, editor.form.challenge_form


def test_docked_editor_overlaps_no_widget_on_small_screen(create_driver):
    driver = create_driver()
    driver.window.resize(1350, 720)
    editor, form = start_challenge(driver, "Reach a goal")
    central_widget = driver.central_widget
    widgets = (
        editor,
        central_widget.toolbar,
        central_widget.class_list,
        central_widget.plot_view,
        central_widget.sidebar,
    )
    editor_rect, *other_rects = (
        QRect(widget.mapToGlobal(widget.rect().topLeft()), widget.size()) for widget in widgets
    )
    assert all(widget.isVisible() for widget in widgets) and not any(
        map(editor_rect.intersects, other_rects)
    )
    assert driver.window.width() == 1350 and not form.solution_button.visibleRegion().isEmpty()


def test_editor_floats_beside_plot_in_small_window(create_driver):
    driver = create_driver()
    driver.window.resize(1000, 700)
    dock = open_editor(driver).window()
    plot_view = driver.central_widget.plot_view
    assert dock is not driver.window and driver.central_widget.width() == 1000
    assert dock.x() > plot_view.mapToGlobal(plot_view.rect().center()).x()
    dock.activateWindow()
    driver.wait_until_idle()
    driver.press_keys("Space")  # on its first button
    assert get_step_texts(driver) == [""] and not driver.scene.is_playing


def test_closing_editor_restores_keyboard_focus(create_driver):
    driver = create_driver()
    driver.click_widget(open_editor(driver).buttons["close"])
    driver.press_keys("Space")
    assert driver.scene.is_playing


def test_save_shortcut_saves_lesson_while_editing(create_driver, tmp_path):
    driver = create_driver()
    add_step(driver, open_editor(driver), "Mine")
    driver.press_keys("Ctrl+S")
    driver.enter_file_name(path := tmp_path / "mine.toml")
    assert str(load_lesson(str(path)).steps[0].text) == "Mine"


def test_failing_solution_is_never_reported_as_correct(teacher, tmp_path):
    editor, form = start_challenge(teacher, "Reach a goal")
    teacher.fill_field(form.threshold_field, "80%")
    teacher.trigger_action("solve")
    teacher.click_widget(form.solution_button)
    assert "The solution does not meet the goal. The accuracy is" in editor.error_label.text()
    teacher.click_widget(editor.buttons["try"])
    teacher.trigger_action("answer")
    assert teacher.central_widget.lesson_bar.feedback_text.startswith(
        "This does not meet the goal."
    )
    export_handout(teacher.session.lesson_player.lesson, path := tmp_path / "key.pdf", answers=True)
    assert "does not meet" in read_pdf_pages(path)[0] and "one way" not in read_pdf_pages(path)[0]


def test_loss_goal_is_upper_bound_and_already_met_goal_warns(teacher):
    teacher.trigger_action("solve")
    editor, form = start_challenge(teacher, "Reach a goal")
    teacher.select_option(form.metric_combo, "J")
    assert editor.error_label.text() == "“Challenge” is left out for now: give the number to reach."
    teacher.fill_field(form.threshold_field, "0,2")
    assert form.challenge["goal"] == [{"number": "J", "at_most": 0.2}]
    assert not editor.error_label.isVisible()
    (step,) = teacher.session.draft.to_lesson().steps
    assert (
        create_slide(step, True, lambda _: None).answer
        == "Whatever meets this goal is right: J ≤ 0.2."
    )
    teacher.fill_field(form.threshold_field, "0.7")  # the best J is below ln 2
    assert "already meets its goal" in editor.error_label.text()


def test_numeric_challenge_hides_answer_and_locks_scene(teacher):
    teacher.workspace.model_editor.set_weights(
        np.array([[1.0, 0, -1.75], [0, 0, 0]]), np.ones(2, bool)
    )
    editor, form = start_challenge(teacher, "Compute a number")
    teacher.fill_field(form.answer_field, "{accuracy}")
    assert not editor.error_label.isVisible()
    teacher.click_widget(editor.buttons["try"])
    assert teacher.session.presented_panels == ("plane",)
    teacher.click_plot(1, 1)
    teacher.fill_field(teacher.central_widget.lesson_bar.answer_field, "0,75")
    teacher.press_keys("Return")
    assert (
        len(teacher.points) == 4
        and teacher.central_widget.lesson_bar.feedback_text == "That is right."
    )
    teacher.select_option(editor.form.panel_combos[0], "Metrics")
    assert editor.error_label.text() == "The panel “Metrics” shows the answer."
    teacher.select_option(editor.form.training_combo, "Next starts training")
    assert "locks training" in editor.error_label.text()
    teacher.select_option(form.kind_combo, "Reach a goal")
    assert "lock" not in form.challenge


def test_manual_goal_has_editable_weights(teacher):
    editor, form = start_challenge(teacher, "Reach a goal")
    teacher.click_widget(form.manual_check_box)
    assert teacher.scene.run.needs_initialization and not editor.error_label.isVisible()
    teacher.click_widget(editor.buttons["try"])
    teacher.click_widget(teacher.central_widget.lesson_bar.check_button)
    assert teacher.weights.any() and re.search(
        r"is \d+.0%", teacher.central_widget.lesson_bar.feedback_text
    )
    teacher.trigger_action("leave_lesson")
    teacher.configure(start="zero")
    teacher.click_widget(editor.buttons["replace"])
    assert "no boundary to drag" in editor.error_label.text()
    teacher.select_option(editor.form.panel_combos[0], "Weights")
    assert not editor.error_label.isVisible()
    teacher.click_widget(editor.buttons["try"])
    teacher.click_widget(teacher.central_widget.lesson_bar.check_button)
    assert (
        teacher.central_widget.lesson_bar.feedback_text == "Not yet. The accuracy has no value yet."
    )


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_builtin_lessons_have_no_challenge_warnings(name):
    assert not [
        warning for step in load_lesson(name).steps for warning in iter_challenge_warnings(step)
    ]


def test_editing_goal_preserves_and_shows_other_conditions(create_driver, tmp_path):
    (path := tmp_path / "goal.toml").write_text(
        'title = "T"\n[[step]]\ntext = "Go."\nchallenge.goal = ['
        '{ number = "m", at_least = 4, at_most = 6, say = "Four to six." },'
        '{ number = "accuracy", below = 0.9 }]'
    )
    driver = create_driver()
    driver.drop(path)
    driver.trigger_action("edit_lesson")
    editor = open_editor(driver)
    form = editor.form.challenge_form
    assert form.other_conditions_label.text() == "The number of points ≤ 6\nThe accuracy < 90%"
    assert (
        form.other_conditions_label.isVisible()
        and form.failure_message_edit.toPlainText() == "Four to six."
    )
    editor.findChild(QScrollArea).ensureWidgetVisible(form.failure_message_edit)
    driver.select_option(form.comparison_combo, "≤")
    driver.select_option(form.metric_combo, "J")
    driver.fill_field(form.threshold_field, "0.25")
    driver.fill_field(form.failure_message_edit, "Lower.")
    for kind in ("None", "Reach a goal"):
        driver.select_option(form.kind_combo, kind)
        assert (
            form.other_conditions_label.isVisible()
            is form.failure_message_edit.isVisible()
            is (kind != "None")
        )
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    assert tomllib.loads(path.read_text("utf-8"))["step"][0]["challenge"]["goal"] == [
        {"number": "J", "at_most": 0.25, "say": "Lower."},
        {"number": "m", "at_most": 6, "say": "Four to six."},
        {"number": "accuracy", "below": 0.9},
    ]


def test_saved_lesson_omits_erased_point(create_driver, tmp_path):
    driver = create_driver()
    driver.trigger_action("play")
    driver.workspace.dataset_editor.add_points(np.array([[1.234567], [0.5]]))
    driver.advance_training(1)
    driver.click_plot(1.234567, 0.5, Qt.RightButton)
    assert 1.234567 in driver.scene.run.history.point_log.changes["x"]
    add_step(driver, editor := open_editor(driver), "Look.")
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    assert "1.234567" not in path.read_text("utf-8")


def test_externally_changed_file_is_not_overwritten(create_driver, tmp_path):
    driver = create_driver()
    add_step(driver, editor := open_editor(driver), "Mine")
    save_lesson_as(driver, editor, path := tmp_path / "mine.toml")
    path.write_text("external edit")
    driver.click_widget(editor.buttons["save"])
    driver.click_dialog_button("Save")
    assert path.read_text("utf-8") == "external edit"
    assert tomllib.loads((tmp_path / "mine-2.toml").read_text("utf-8"))["step"][0]["text"] == "Mine"


@pytest.mark.parametrize("action", ["close", "new"])
def test_unsaved_lesson_prompts_before_discard(create_driver, action):
    driver = create_driver()
    add_step(driver, editor := open_editor(driver), "Mine")
    if action == "new":
        driver.click_widget(editor.buttons["new"])
    else:
        driver.window.close()
    assert isinstance(driver.dialog, QMessageBox) and "the lesson" in driver.dialog.text()
    driver.click_dialog_button("Cancel")
    assert driver.window.isVisible() and get_step_texts(driver) == ["Mine"]


def test_saving_on_close_closes_window_and_deletes_recovery_file(
    create_driver, tmp_path, home, qtbot
):
    driver = create_driver()
    add_step(driver, open_editor(driver), "Mine")
    qtbot.waitUntil(lambda: any(home.rglob("*.lesson")))
    driver.window.close()
    driver.click_dialog_button("Save")
    driver.enter_file_name(path := tmp_path / "mine.toml")
    qtbot.waitUntil(driver.window.isHidden)
    assert str(load_lesson(str(path)).steps[0].text) == "Mine"
    assert not any(home.rglob("*.lesson"))


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_snapshot_of_builtin_step_restores_same_state(name):
    for step in load_lesson(name).steps:
        state = step.scene_config.create_render_state(skip_training=True)
        draft = LessonDraft()
        draft.insert_step(
            0, {"text": ""} | capture_snapshot(state, state.interaction.panels.staged_ids)
        )
        restored = draft.to_lesson().steps[0].create_render_state()
        assert restored.interaction.calculator.z == pytest.approx(state.interaction.calculator.z)
        assert (
            replace(restored.interaction, calculator=state.interaction.calculator)
            == state.interaction
        )
        assert restored.scene.display == state.scene.display
        assert restored.scene.run.needs_initialization == state.scene.run.needs_initialization
        assert np.array_equal(
            restored.scene.run.model.output_layer, state.scene.run.model.output_layer
        )


def test_unsaved_lesson_is_recoverable_after_crash(create_driver, home, qtbot, tmp_path):
    driver = create_driver()
    add_step(driver, open_editor(driver), "Mine")

    def list_recovery_files():
        return [path for path in home.rglob("*.lesson") if "Mine" in path.read_text("utf-8")]

    qtbot.waitUntil(lambda: bool(list_recovery_files()))
    crashed_path = shutil.copy(
        list_recovery_files()[0], list_recovery_files()[0].with_stem("crashed")
    )
    relaunched = create_driver()
    relaunched.window.autosave.restore_at_launch(is_default_launch=True)
    relaunched.window.autosave.notify_recoverable_work()
    relaunched.wait_until_idle()
    assert "unsaved work" in relaunched.status_text
    relaunched.trigger_action("recover")
    assert relaunched.dialog.entry_list.count() == 1
    relaunched.click_dialog_button("Open")
    assert get_step_texts(relaunched) == ["Mine"] and relaunched.session.draft.is_modified
    assert not crashed_path.exists() and len(list_recovery_files()) == 2


@pytest.mark.parametrize("name", get_builtin_lessons())
def test_builtin_lesson_round_trips_through_draft(name, tmp_path):
    lesson = load_lesson(name)
    LessonDraft.from_lesson(lesson).save(path := tmp_path / "copy.toml")
    copy = load_lesson(str(path))
    assert copy.title == lesson.title
    for old, new in zip(lesson.steps, copy.steps, strict=True):
        assert (old.text, old.pre_training_text, old.challenge) == (
            new.text,
            new.pre_training_text,
            new.challenge,
        )
        states = [step.scene_config.create_render_state(skip_training=True) for step in (old, new)]
        assert states[0].interaction == states[1].interaction
        assert states[0].scene.display == states[1].scene.display
        assert old.format_text_and_suggestion(states[0]) == new.format_text_and_suggestion(
            states[1]
        )


def test_referenced_table_is_embedded_on_save(tmp_path):
    (table := tmp_path / "private.csv").write_text("x,y,class\n0,1,a\n2,3,b\n4,7,b\n")
    path = tmp_path / "old.toml"
    path.write_text(
        f'# Notes\ntitle = "T"\n[[step]]\ntext = "{{J}}"\ndata = {json.dumps(str(table))}'
    )
    draft = LessonDraft.from_file(path)
    assert draft.path is None
    table.unlink()
    draft.save(path)
    (step,) = load_lesson(str(path)).steps
    assert "private" not in path.read_text("utf-8")
    assert step.create_render_state().scene.dataset.xy.tolist() == [[0, 2, 4], [1, 3, 7]]
    assert step.format_text_and_suggestion(step.create_render_state())[0] == f"{np.log(2):.3f}"


def read_pdf_pages(path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    return subprocess.check_output(["pdftotext", path, "-"], text=True).split("\f")[:-1]


@pytest.mark.parametrize("answers", [False, True])
def test_handout_has_one_page_per_step_and_optional_answers(qapp, tmp_path, answers):
    (lesson := tmp_path / "quiz.toml").write_text(QUIZ)
    options = Namespace(lesson=str(lesson), answers=answers, lang="en", background="light")
    options.output = tmp_path / "quiz.pdf"
    options.monochrome = None
    lesson_export.export_lesson(options)
    first, second = read_pdf_pages(options.output)
    assert "Guess." in first and "Now at step 1." in first and "What is its loss?" in second
    for answer_text in (f"{np.log(1 + np.e):.3f}", f"{1 / (1 + np.e):.3f}"[:4], "Because."):
        assert (answer_text in second) is answers
    options.output = tmp_path / "quiz.png"
    with pytest.raises(InputError, match=r"\.pdf"):
        lesson_export.export_lesson(options)


def test_learning_rate_slides_show_training_before_convergence():
    slow, _, fast = (
        create_slide(step, True, lambda _: None) for step in load_lesson("rates").steps[:3]
    )
    # The loss is less than halfway from its initial value to the minimum.
    assert slow.render_state.scene.run.train_evaluation.loss > (np.log(2) + 0.525) / 2
    assert fast.render_state.scene.run.step == 50


@pytest.mark.parametrize("monochrome", [False, True])
def test_handout_supports_monochrome(qapp, tmp_path, monochrome):
    if not shutil.which("pdftoppm"):
        pytest.skip("needs pdftoppm")
    (lesson := tmp_path / "quiz.toml").write_text(QUIZ)
    options = Namespace(lesson=str(lesson), answers=True, background=None, monochrome=monochrome)
    options.output = tmp_path / "quiz.pdf"
    lesson_export.export_lesson(options)
    page = subprocess.check_output(["pdftoppm", "-png", "-r", "40", "-l", "1", options.output])
    assert (np.ptp(to_rgb_array(QImage.fromData(page)), axis=2).max() == 0) == monochrome


def test_handout_matches_figure_points_and_query_point(qapp, tmp_path):
    (path := tmp_path / "quiz.toml").write_text(
        'title = "T"\n[[step]]\ntext = ""\nshow = ["points", "probe"]\n'
        "points = [[1.234567, 2, 1], [-3, 0, 2]]\nweights = [[1, 0, 0], [0, 1, 0]]"
    )
    lesson = load_lesson(str(path))
    export_handout(lesson, tmp_path / "handout.pdf")
    scene = lesson.steps[0].create_render_state().scene
    page = PageOptions(panels=("points", "probe"))
    formats.export_figure([scene], page, tmp_path / "figure.pdf")
    (handout_text,) = read_pdf_pages(tmp_path / "handout.pdf")
    (figure_text,) = read_pdf_pages(tmp_path / "figure.pdf")
    assert "1.234567" in handout_text and re.search(r"x = \(.+\)", figure_text)[0] in handout_text


def test_split_points_tables_have_aligned_columns(qapp):
    xy = np.array([[1.0] * 15 + [-0.001234567891], [-0.001234567891] + [2.0] * 15])
    state = RenderState(
        Scene.from_dataset(
            Dataset.from_arrays(xy, np.array([0] * 15 + [1]), ["A", "A much longer name"])
        )
    )
    layout = TableContentLayout(build_panel_table("points", state), 100, BACKGROUNDS["light"])
    left_edges = np.reshape([rect.left() for rect, _ in layout.iter_cells()], (18, 5))
    assert (left_edges == left_edges[0]).all()


def test_handout_action_exports_open_lesson(create_driver, tmp_path):
    driver = create_driver()
    driver.trigger_action("lesson_scores")
    driver.trigger_action("handout")
    driver.enter_file_name(path := tmp_path / "scores.pdf")
    assert len(read_pdf_pages(path)) == len(load_lesson("scores").steps)
