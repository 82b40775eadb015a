"""Test entering an exact problem, and comparing submitted weights and losses with it."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from scene_loading import open_scene
from window_driver import softmax

PROBLEM_ROWS = [
    (1, 2, "cat"),
    (-0.5, 3, "cat"),
    (2, -1, "dog"),
    (3, -2, "dog"),
    (-2, -2, "owl"),
    (0, 0, "owl"),
]
X = np.array([row[:2] for row in PROBLEM_ROWS], float).T
Y = np.eye(3)[[0, 0, 1, 1, 2, 2]].T


def open_table(driver):
    driver.trigger_action("explain_points")
    table = driver.central_widget.panel_area.get_view("points").table
    click_cell(driver, table, len(driver.points), 0)
    return table


def click_cell(driver, table, row, column):
    table.scrollTo(index := table.model().index(row, column))
    driver.click_widget(table.viewport(), table.visualRect(index).center())


def enter_cells(driver, *texts):
    for text in texts:
        driver.type_text(text[0])
        driver.type_text(text[1:])
        driver.press_keys("Tab")


def paste_text(driver, text):
    QApplication.clipboard().setText(text)
    driver.press_keys("Ctrl+V")


def get_rows(driver):
    dataset = driver.scene.dataset
    return [
        (*xy, dataset.class_names[label])
        for xy, label in zip(driver.points, dataset.labels, strict=True)
    ]


def run_gradient_descent(step_count, learning_rate=0.5):
    """Return the weights, shape (3, 3), after `step_count` steps, and the loss at every step."""
    w = np.zeros((3, 2))
    b = np.zeros((3, 1))
    losses = []
    for _ in range(step_count + 1):
        a = softmax(w @ X + b)
        losses.append(float(-np.log((a * Y).sum(axis=0)).mean()))
        weights = np.hstack([w, b])
        w = w - learning_rate * (a - Y) @ X.T / 6
        b = b - learning_rate * (a - Y).mean(axis=1, keepdims=True)
    return weights, losses


@pytest.fixture
def driver(create_driver):
    """Return a driver whose scene holds `PROBLEM_ROWS`, with gradient descent from zero weights."""
    driver = create_driver(size=(1920, 1080))
    driver.press_keys("Ctrl+N")
    open_table(driver)
    paste_text(
        driver, "x\ty\tanimal\n" + "".join(f"{x}\t{y}\t{name}\n" for x, y, name in PROBLEM_ROWS)
    )
    driver.press_keys("Esc")
    driver.configure(optimizer="gd", lr="1/2", start="zero")
    return driver


def test_points_table_supports_add_edit_delete_and_undo(create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    table = open_table(driver)
    enter_cells(driver, "1", "1/2", "cat", "－1。5", "3", "b")
    assert get_rows(driver) == [(1, 0.5, "cat"), (-1.5, 3, "B")]
    assert driver.scene.dataset.class_names == ["cat", "B", "C"]
    enter_cells(driver, "one")
    assert "one" in driver.status_text
    assert len(driver.points) == 2
    assert table.currentIndex().column() == 0
    click_cell(driver, table, 0, 1)
    enter_cells(driver, "40")
    assert get_rows(driver)[0] == (1, 40, "cat")
    assert driver.scene.display.view.y_max > 40
    driver.press_keys("Del")
    assert get_rows(driver) == [(-1.5, 3, "B")]
    driver.press_keys("Ctrl+Z", "Ctrl+Z")
    assert get_rows(driver) == [(1, 0.5, "cat"), (-1.5, 3, "B")]


def test_edited_class_updates_training_labels(driver):
    table = driver.central_widget.panel_area.get_view("points").table
    click_cell(driver, table, 5, 2)
    enter_cells(driver, "cat")
    assert driver.scene.run.points.labels.tolist() == [0, 0, 1, 1, 2, 0]


@pytest.mark.parametrize("text", ["(1, 2) A\n(3, 4) B", "1，2，A\n3，4，B", "1 2 A\r\n3 4 B\r\n"])
def test_paste_accepts_common_point_formats(text, create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    open_table(driver)
    paste_text(driver, text)
    assert get_rows(driver) == [(1, 2, "A"), (3, 4, "B")]
    paste_text(driver, "5\t6\tA\n7\tx\tB")
    assert "Point 2" in driver.status_text
    assert get_rows(driver) == [(1, 2, "A"), (3, 4, "B")]


def test_table_copies_exact_values_and_syncs_selection_with_plot(driver):
    table = driver.central_widget.panel_area.get_view("points").table
    driver.hover_plot(3, -2)
    assert table.currentIndex().row() == 3
    click_cell(driver, table, 1, 0)
    assert driver.session.render_state.highlighted_indices.tolist() == [1]
    driver.press_keys("Ctrl+A", "Ctrl+C")
    assert QApplication.clipboard().text() == "".join(
        f"{x}\t{y}\t{n}\n" for x, y, n in PROBLEM_ROWS
    )


def test_click_snaps_to_grid(create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N", "G")
    driver.click_plot(0.93, 2.08)
    driver.drag_plot((1, 2), (-3.1, 0.44))
    driver.click_plot(0.96, 2.01)
    assert driver.points == [[-3, 0.5], [1, 2]]


def test_layout_edits_are_saved_and_undone(driver, tmp_path):
    before = driver.scene.display
    driver.trigger_action("pin")
    for panel_id, fields_name, texts in (
        ("probe", "position_fields", ["1/4", "－2"]),
        ("points", "range_fields", ["7", "9", "-1", "3"]),
        ("points", "title_fields", ["mass", "age"]),
    ):
        panel = driver.open_tab(panel_id)
        for field, text in zip(getattr(panel, fields_name), texts, strict=True):
            driver.fill_field(field, text)
            driver.press_keys("Return")
    driver.click_widget(panel.numbers_check_box)
    transform = driver.central_widget.plot_view.chart.transform
    assert transform.view == (7, 9, -1, 3)
    assert transform.height == pytest.approx(2 * transform.width, 0.01)
    driver.click_widget(panel.equal_scales_check_box)
    driver.press_keys("Ctrl+S")
    driver.enter_file_name(tmp_path / "problem.json")
    saved_scene = open_scene(tmp_path / "problem.json").scene
    assert (saved_scene.dataset.axis_titles, saved_scene.dataset.equal_axes) == (
        ("mass", "age"),
        False,
    )
    assert saved_scene.display == driver.scene.display
    assert saved_scene.display.query_point == (0.25, -2)
    driver.press_keys(*["Ctrl+Z"] * 10)
    assert driver.scene.display.view == before.view
    assert not driver.scene.display.point_numbers
    assert (driver.scene.dataset.axis_titles, driver.scene.dataset.equal_axes) == (
        ("x₁", "x₂"),
        True,
    )


def test_take_steps_matches_reference_gradient_descent(driver):
    driver.take_steps(37)
    assert driver.scene.run.step == 37
    assert not driver.scene.is_playing
    assert driver.weights == pytest.approx(run_gradient_descent(37)[0], abs=1e-12)


def test_step_tab_shows_six_points_without_scrolling(driver):
    tab = driver.open_tab("step")
    assert ["point", "", *"123456"] in driver.read_table()
    assert tab.scroll_bar.isHidden()
    assert (
        tab.table_view.verticalScrollBar().maximum()
        == tab.table_view.horizontalScrollBar().maximum()
        == 0
    )


MATRICES = [
    "1\t2\t3\n4\t5\t6\n7\t8\t9.5",
    "[[1.  2.  3. ]\n [4.  5.  6. ]\n [7.  8.  9.5]]",
    "array([[1., 2., 3.],\n       [4., 5., 6.],\n       [7., 8., 9.5]], dtype=float32)",
    "W = [1 2 3; 4 5 6; 7 8 19/2];",
    "class,w1,w2,b\nowl,7,8,9.5\ncat,1,2,3\ndog,4,5,6",
    "b w1 w2\n3 1 2\n6 4 5\n9.5 7 8",
    "[(1, 2, 3), (4, 5, 6), (7, 8, 9.5)]",
    "W: [[1. 2.]\n [4. 5.]\n [7. 8.]]\nb: [[3. ]\n [6. ]\n [9.5]]",
    "[[1. 2.]\n [4. 5.]\n [7. 8.]] [3.  6.  9.5]",
    "b = [3, 6, 9.5]\nW = [[1, 4, 7], [2, 5, 8]]",
    "Parameter containing:\ntensor([[1., 2.],\n        [4., 5.],\n        [7., 8.]], "
    "requires_grad=True)\nParameter containing:\ntensor([3.0, 6.0, 9.5], requires_grad=True)",
    "W =\r\n\r\n   1.0e+02 *\r\n\r\n  0.01  0.02\r\n  0.04  0.05\r\n  0.07  0.08\r\n\r\n"
    "b =\r\n\r\n  3.0000\r\n  6.0000\r\n  9.5000\r\n",
    "step,loss\n0,1.1\n1,0.9\n\nw1,w2,b\n1,2,3\n4,5,6\n7,8,9.5\n",
]


def test_paste_accepts_common_weight_formats(driver):
    for text in MATRICES:
        QApplication.clipboard().setText(text)
        driver.trigger_action("paste_weights")
        assert driver.weights.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9.5]], text
        assert get_rows(driver) == PROBLEM_ROWS
        driver.press_keys("Ctrl+Z")
        assert not driver.weights.any()


def test_mismatched_weights_are_rejected(driver):
    for text, cause in (
        ("1 2\n3 4\n5 6", "W but not b"),
        ("cat 1 2 3\ndog 4 5 6\ncow 7 8 9", "cow"),
        ("W = [[1, 2], [4, 5], [7, 8]]\nb = [3, 6]", "8 numbers"),
        ("cat 1 2 3", "3 classes"),
    ):
        QApplication.clipboard().setText(text)
        driver.trigger_action("paste_weights")
        assert cause in driver.status_text
        assert not driver.weights.any()


def test_exported_weights_and_losses_round_trip(driver, tmp_path):
    driver.take_steps(5)
    weights = driver.weights.copy()
    for name in ("loss", "weights"):
        driver.trigger_action(f"csv_{name}")
        driver.enter_file_name(tmp_path / f"{name}.csv")
    driver.drop(tmp_path / "loss.csv")
    assert "match the key" in driver.dialog.message_label.text()
    driver.click_dialog_button("Close")
    driver.press_keys("R")
    driver.drop(tmp_path / "weights.csv")
    assert (driver.weights == weights).all()
    assert get_rows(driver) == PROBLEM_ROWS


LOSSES = run_gradient_descent(20)[1]


def grade_pasted_text(driver, text):
    """Paste `text` into the main window, and return the message of its grade."""
    paste_text(driver, text)
    message = driver.dialog.message_label.text()
    driver.click_dialog_button("Close")
    return message


def test_pasted_losses_are_graded(driver):
    driver.take_steps(20)
    scene = driver.scene
    fast_losses = run_gradient_descent(20, 1)[1]
    for text, expected_message in (
        (str(LOSSES), "match the key up to step 20."),
        ("\n".join(f"{loss:.3f}" for loss in LOSSES), "match the key up to step 20."),
        (str(LOSSES[1:]), "after each update"),
        (str(run_gradient_descent(30)[1]), "match the key up to step 30."),
        (str(LOSSES[:7] + run_gradient_descent(20, 0.51)[1][7:]), "mismatch is at step 7"),
        (str([6 * loss for loss in LOSSES]), "the sum over the points"),
        (str([5.0, *LOSSES]), "mismatch is at step 0"),
        ("".join(f"step {n}: loss {J:.3f}\n" for n, J in enumerate(fast_losses)), "rate 1;"),
    ):
        assert expected_message in grade_pasted_text(driver, text), text
    assert driver.scene is scene


def test_paste_accepts_common_loss_log_formats(driver):
    driver.take_steps(20)
    entries = list(enumerate(LOSSES))
    logs = [
        "Training…\n"
        + "".join(line.format(n=n, J=loss) + "\n" for n, loss in entries[::5])
        + f"Final loss: {LOSSES[-1]:.3f}"
        for line in (
            "step {n}: loss {J:.3f}",
            "Cost after iteration {n}: {J:f}",
            "Epoch [{n}/20], Loss: {J:.4f}",
            "iter={n} val_loss=9.9 train_loss={J:.3e} acc=0.5",
            "{n} loss = tensor({J:.4f}, grad_fn=<NllLossBackward0>)",
            "第{n}步 损失：{J:.4f}",
        )
    ]
    matlab_rows = ["".join(f"{J:10.4f}" for J in part) for part in (LOSSES[:11], LOSSES[11:])]
    driver.trigger_action("grade")
    driver.activate_top_window()
    for text in (
        *logs,
        str([np.float64(loss) for loss in LOSSES]),
        "[" + ", ".join(f"tensor({J:.4f}, grad_fn=<Mean>)" for J in LOSSES) + "]",
        "loss,epoch\n" + "".join(f"{J},{n}\n" for n, J in entries[::5]),
        "J =\n\n  Columns 1 through 11\n\n{}\n\n  Columns 12 through 21\n\n{}".format(*matlab_rows),
    ):
        paste_text(driver, text)
        assert "match the key up to step 20" in driver.dialog.message_label.text(), text


def test_step_count_accepts_full_width_digits(driver):
    driver.take_steps("１２")
    assert driver.scene.run.step == 12


def test_special_class_names_survive_copy_and_paste(driver):
    table = driver.central_widget.panel_area.get_view("points").table
    names = ["=1+1", "<b>", "big cat, old", "007", "NA", "#1"]
    for row, name in enumerate(names):
        click_cell(driver, table, row, 2)
        enter_cells(driver, name)
    before = get_rows(driver)
    assert [row[2] for row in before] == names
    driver.press_keys("Ctrl+A", "Ctrl+C")
    click_cell(driver, table, 6, 0)
    # Copying the empty row must leave the clipboard unchanged.
    driver.press_keys("Ctrl+C", "Ctrl+V")
    assert get_rows(driver) == before * 2
    click_cell(driver, table, 0, 2)
    paste_text(driver, "big cat, old\n")
    assert get_rows(driver)[0] == (1, 2, "big cat, old")


def test_incomplete_row_is_cleared_by_new_scene(driver):
    table = driver.central_widget.panel_area.get_view("points").table
    click_cell(driver, table, 6, 0)
    enter_cells(driver, "5")
    driver.trigger_action("new")
    assert table.points_model.get_cell_text(0, 0) == ""


def test_class_named_loss_is_not_parsed_as_log(driver):
    paste_text(driver, "win\t1\t2\nloss\t3\t4\nloss\t5\t6\nwin\t7\t9\n")
    assert len(driver.points) == 4
    assert driver.dialog is None


def test_unbound_key_does_not_read_every_row(driver, monkeypatch):
    table = driver.central_widget.panel_area.get_view("points").table
    click_cell(driver, table, 6, 0)
    paste_text(driver, "1\t2\tcat\n" * 1500)
    click_cell(driver, table, 0, 0)
    read_rows = set()
    get_cell_text = table.points_model.get_cell_text

    def record_row(row, column):
        read_rows.add(row)
        return get_cell_text(row, column)

    monkeypatch.setattr(table.points_model, "get_cell_text", record_row)
    driver.press_keys("Ctrl+Space")
    assert len(driver.points) == 1506
    assert len(read_rows) < 100


@pytest.mark.parametrize("action", ["theme_dark", "language_zh"])
def test_pending_cell_edit_survives_theme_or_language_change(action, driver):
    click_cell(driver, driver.central_widget.panel_area.get_view("points").table, 1, 0)
    driver.type_text("7")
    driver.trigger_action(action)
    assert get_rows(driver)[1] == (7, 3, "cat")
