"""Test pausing a lesson to explore another scene or panel, and resuming it."""

from itertools import pairwise

import pytest
from PySide6.QtGui import QFontInfo, QFontMetricsF
from PySide6.QtWidgets import QToolButton
from test_lesson_layout import start_presentation

from visualizer.lessons.lesson import load_lesson
from visualizer.rendering.panels.logit_planes import chart as logit_planes
from visualizer.rendering.panels.logit_planes import floor, query_line
from visualizer.rendering.panels.network import chart as network
from visualizer.rendering.theme import TEXT_SIZE, get_font
from visualizer.ui.plot_view import cursor_overlay


def open_step(driver, name, step_number):
    driver.session.lesson_player.open(load_lesson(name), step_number - 1)
    driver.wait_until_idle()
    return driver


def present_step(create_driver, name, step_number, size=(1366, 768)):
    driver = create_driver()
    start_presentation(driver, name, size)
    return open_step(driver, name, step_number)


def get_step_counter(driver):
    return driver.central_widget.lesson_bar.step_count_label.text()


def record_draw_calls(monkeypatch, module, name):
    """Patch `module.name`. Return a list of its calls, with the transform replacing the painter."""
    calls = []
    draw = getattr(module, name)

    def record_call(painter, *arguments, **options):
        calls.append((painter.transform(), *arguments))
        draw(painter, *arguments, **options)

    monkeypatch.setattr(module, name, record_call)
    return calls


def test_undo_restores_attempt_that_changed_only_a_setting(create_driver):
    driver = open_step(create_driver(), "rates", 5)
    bar = driver.central_widget.lesson_bar
    driver.fill_field(bar.step_controls.fields["lr"], "1.5")
    driver.press_keys("Return", "Space")
    driver.advance_training(2)
    driver.press_keys("Space")
    driver.click_widget(bar.check_button)
    run = driver.scene.run
    feedback = bar.feedback_text
    driver.press_keys("PgDown", "PgUp")
    assert driver.scene.settings.lr == 0.2 and "Undo restores" in driver.status_text
    driver.press_keys("Ctrl+Z")
    assert driver.scene.run is run and run.problem.settings.lr == 1.5 and not driver.status_text
    driver.click_widget(bar.check_button)
    assert bar.feedback_text == feedback


def test_undo_restores_current_step_edits_first(create_driver):
    driver = open_step(create_driver(), "limits", 1)
    driver.workspace.model_editor.update_settings(degree=2)
    driver.trigger_action("solve")
    solved = driver.scene.run
    open_step(driver, "boundaries", 1).click_plot(5, 5)
    open_step(driver, "limits", 1).press_keys("Ctrl+Z")
    assert driver.scene.run.last_step >= solved.last_step and driver.scene.settings.degree == 2


def test_undo_restores_calculator_edit_but_not_unedited_step(create_driver):
    driver = open_step(create_driver(), "boundaries", 1)
    driver.press_keys("PgDown")
    driver.advance_training(0.5)
    open_step(driver, "scores", 2)
    assert not driver.window.action_registry["undo"].isEnabled()
    driver.type_in_cell(find_first_editable_cell(driver), "-5")
    driver.press_keys("PgDown", "Ctrl+Z")
    assert (
        get_step_counter(driver) == "2 / 8" and driver.workspace.interaction.calculator.z[0] == -5
    )


def find_first_editable_cell(driver):
    return next(
        cell.key
        for _, cell in driver.table_view.content_layout.iter_cells()
        if cell.editable_number
    )


@pytest.mark.parametrize("keys", [["PgDown"], ["PgUp"], ["Right"], ["Ctrl+Z", "Ctrl+Z"]])
def test_new_scene_pauses_lesson_at_current_step(create_driver, keys):
    driver = create_driver()
    driver.click_plot(5, 5)
    user_scene = driver.scene
    start_presentation(driver, "scores", (1366, 768))
    step_scene = open_step(driver, "scores", 4).scene
    bar = driver.central_widget.lesson_bar
    driver.press_keys("Ctrl+N")
    assert (
        "Undo" not in driver.status_text and bar.prompt_label.text() == "Next returns to the lesson"
    )
    driver.click_plot(1, 1)
    assert len(driver.points) == 1 and not bar.text_label.isVisible()
    driver.press_keys(*keys)
    assert (
        driver.scene is step_scene
        and get_step_counter(driver) == "4 / 8"
        and bar.text_label.isVisible()
    )
    assert driver.session.presented_panels == ("probe",)
    driver.trigger_action("leave_lesson")
    assert driver.scene is user_scene


def test_new_scene_persists_after_resuming_and_leaving_lesson(create_driver):
    driver = open_step(create_driver(), "scores", 4)
    driver.press_keys("Ctrl+N")
    driver.click_plot(1, 1)
    drawn_points = driver.points
    driver.press_keys("PgDown", "PgDown", "Ctrl+Z")
    assert (
        driver.points == drawn_points
        and not driver.central_widget.lesson_bar.text_label.isVisible()
    )
    driver.trigger_action("leave_lesson")
    assert driver.points == drawn_points and not driver.central_widget.lesson_bar.isVisible()


def test_opening_dataset_shows_points_and_hides_step_text(create_driver):
    driver = present_step(create_driver, "rates", 2)
    step_panels = driver.session.presented_panels
    bar = driver.central_widget.lesson_bar
    driver.trigger_action("data_iris")
    assert driver.central_widget.plot_view.isVisible() and len(driver.points) == 150
    assert not (bar.text_label.isVisible() or bar.feedback_text or bar.step_controls.isVisible())
    driver.press_keys("PgDown")
    assert (
        driver.session.presented_panels == step_panels
        and get_step_counter(driver) == "2 / 6"
        and len(driver.points) != 150
    )


@pytest.mark.parametrize("close_key", ["Ctrl+2", "Esc"])
@pytest.mark.parametrize("name, step_number", [("cross-entropy", 4), ("rates", 2), ("scores", 4)])
def test_secondary_view_temporarily_replaces_step_panels(
    create_driver, name, step_number, close_key
):
    driver = present_step(create_driver, name, step_number)
    step_panels = driver.session.presented_panels
    panels = driver.central_widget.presentation_panels
    driver.press_keys("Ctrl+1", "Ctrl+2")
    assert driver.session.presented_panels == ("plane", "planes")
    assert panels.get_panel("planes").height() > 0.85 * panels.height()
    driver.press_keys(close_key)
    assert driver.session.presented_panels == step_panels and driver.window.ui_style.is_presenting


def test_step_enables_only_applicable_controls(create_driver):
    driver = present_step(create_driver, "scores", 3)
    toolbar = driver.central_widget.toolbar
    actions = driver.window.action_registry

    def count_visible_buttons():
        return sum(button.isVisible() for button in toolbar.findChildren(QToolButton))

    driver.press_keys("Ctrl+1")
    assert driver.session.presented_panels == ("calculator",)
    assert "no points" in actions["explain_network"].toolTip()
    assert count_visible_buttons() == 3 and not toolbar.class_combo.isVisible()
    driver.press_keys("PgDown", "Ctrl+3")
    assert driver.session.presented_panels == ("probe",) and toolbar.panels_button.isVisible()
    driver.press_keys("Ctrl+1")
    assert count_visible_buttons() == 10 and toolbar.class_combo.isVisible()


def test_goal_without_answer_hides_show_answer(create_driver, tmp_path):
    step = '[[step]]\ntext = "Words"\nchallenge.goal = [{ number = "m", at_least = 4 }]\n'
    (tmp_path / "l.toml").write_text(f'title = "T"\n{step}{step}challenge.answer = "So."', "utf-8")
    driver = create_driver()
    driver.drop(tmp_path / "l.toml")
    driver.press_keys("F5")
    driver.activate()
    assert not (
        driver.central_widget.lesson_bar.show_answer_button.isVisible()
        or driver.window.action_registry["answer"].isEnabled()
    )
    driver.press_keys("PgDown")
    assert (
        get_step_counter(driver) == "2 / 2"
        and driver.central_widget.lesson_bar.show_answer_button.isVisible()
    )


def test_cell_editor_keeps_font_size(create_driver):
    driver = present_step(create_driver, "scores", 2)
    driver.click_cell(find_first_editable_cell(driver))
    size = QFontInfo(driver.table_view.editor.font()).pixelSize()
    assert size == pytest.approx(TEXT_SIZE * driver.table_view.scale, abs=1)


def test_empty_plot_hint_fits_plot_width(create_driver, monkeypatch):
    driver = present_step(create_driver, "scores", 1)
    driver.press_keys("Ctrl+N")
    texts = record_draw_calls(monkeypatch, cursor_overlay, "draw_text")
    driver.grab_plot()
    lines = [call[3] for call in texts[1:]]
    available_width = driver.central_widget.plot_view.chart.transform.width
    assert " ".join(lines) == "Add points of two or more classes, then press Train"
    assert max(map(QFontMetricsF(get_font(13)).horizontalAdvance, lines)) < available_width


def test_network_caption_contains_complete_sentences(create_driver, monkeypatch):
    driver = create_driver()
    driver.press_keys("S", "F5")
    driver.activate()
    texts = record_draw_calls(monkeypatch, network, "draw_text")
    driver.press_keys("Ctrl+1")
    driver.central_widget.presentation_panels.grab()
    assert "Values at the first point." in [call[3] for call in texts]


def test_network_class_names_fit_between_nodes(create_driver):
    outputs = (
        present_step(create_driver, "scores", 5)
        .central_widget.presentation_panels.get_panel("network")
        .chart.layout.outputs
    )
    gaps = [below.top() - above.bottom() for above, below in pairwise(outputs.rects)]
    assert outputs.has_names_above and min(gaps) > 1.5 * TEXT_SIZE


def test_logit_plane_captions_do_not_overlap_axis_title(create_driver, monkeypatch):
    driver = present_step(create_driver, "rivals", 2)
    driver.trigger_action("panel_loss")
    titles, captions = (
        record_draw_calls(monkeypatch, module, "draw_text") for module in (floor, logit_planes)
    )
    driver.workspace.set_display_options(camera_angles=(0, 1))
    driver.wait_until_idle()
    driver.central_widget.presentation_panels.grab()

    def map_y(transform, x, y, *_):
        return transform.map(float(x), float(y))[1] / transform.m22()

    title_y = max(map_y(*call) for call in titles if call[3] == "x₁")
    assert min(map_y(*call) for call in captions) - title_y >= TEXT_SIZE


def test_logit_plane_labels_are_beside_surfaces(create_driver, monkeypatch):
    driver = present_step(create_driver, "scores", 4)
    label_backgrounds = record_draw_calls(monkeypatch, query_line, "fill_rounded_rect")
    driver.press_keys("Ctrl+2")
    driver.central_widget.presentation_panels.grab()
    chart = driver.central_widget.presentation_panels.get_panel("planes").chart
    corner_x = chart.camera.project(chart.floor.corners)[:, 0]
    left = corner_x.min()
    right = corner_x.max()
    assert label_backgrounds[-1][1].left() > right - 0.25 * (right - left)


def test_data_fill_a_lesson_plot_on_a_wide_screen(create_driver):
    driver = present_step(create_driver, "boundaries", 1)
    transform = driver.central_widget.plot_view.chart.transform
    x1 = driver.scene.dataset.xy[0]
    assert (x1.max() - x1.min()) / transform.view.span[0] > 0.55
    assert transform.view.span[0] / transform.width == pytest.approx(
        transform.view.span[1] / transform.height, rel=0.01
    )
