"""Test the five inspector tabs by comparing their displayed numbers with independent results."""

import math
import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from window_driver import TABLE_PANEL_IDS, parse_displayed_number, softmax

from visualizer.rendering.theme import LIGHT_THEME

ACCENT = list(bytes.fromhex(LIGHT_THEME.accent[1:]))


def approx_to_digits(values, digits=3):
    return pytest.approx(values, abs=0.51 * 10**-digits)


def find_highlighted_indices(driver):
    """Return the indices of the points drawn with a wide ring in the accent color."""
    is_accent = np.abs(driver.grab_plot() - ACCENT).sum(axis=2) < 45
    radii = (
        driver.central_widget.plot_view.editor.point_layer.radius + np.arange(3, 10, 0.5)[:, None]
    )
    circle = radii * np.exp(1j * np.linspace(0, 2 * np.pi, 24))
    indices = []
    for index, point in enumerate(driver.points):
        ring_pixels = complex(*driver.map_to_widget(*point).toTuple()) + circle
        if (
            is_accent[ring_pixels.imag.astype(int), ring_pixels.real.astype(int)].any(axis=0).mean()
            > 0.7
        ):
            indices.append(index)
    return indices


@pytest.fixture
def driver(create_driver):
    driver = create_driver()
    driver.workspace.update_interaction(show_math=True)
    driver.press_keys("Right", "Right", "Right")
    return driver


def test_query_point_follows_pointer(driver):
    driver.hover_plot(5, -5)
    z = driver.weights @ (5, -5, 1)
    assert driver.read_table()[0] == "Query point x = (5, −5)"
    assert driver.read_column("Logit z") == approx_to_digits(z)
    assert driver.read_column("Probability a") == approx_to_digits(softmax(z))
    assert driver.read_column("t = eᶻ") == pytest.approx(np.exp(z), rel=0.01)
    assert driver.read_column("hardmax") == (z == z.max()).tolist()
    formulas = [row.detail for row in driver.table_view.content[1].rows if row.detail]
    sums = [eval(text[4:].replace("×", "*").replace("−", "-")) for text in formulas]
    assert sums == pytest.approx(z, abs=0.01)


def test_hovering_data_point_shows_loss_and_gradient(driver):
    point = driver.points[40]
    y = np.eye(3)[driver.scene.dataset.labels[40]]
    driver.hover_plot(*point)
    a = softmax(driver.weights @ (*point, 1))
    assert driver.read_column("y") == y.tolist()
    assert driver.read_column("dz = a−y") == approx_to_digits(a - y)
    assert parse_displayed_number(driver.read_table()[0].split()[-1]) == approx_to_digits(
        -np.log(a @ y)
    )


def test_pinned_query_point_updates_during_training(driver):
    driver.hover_plot(5, 5)
    driver.press_keys("P")
    driver.hover_plot(-5, 5)
    driver.press_keys("Right")
    assert driver.read_column("Logit z") == approx_to_digits(driver.weights @ (5, 5, 1))


def test_two_classes_show_sigmoid_and_large_logits_stay_finite(create_driver):
    driver = create_driver("blobs2")
    driver.workspace.update_interaction(show_math=True)
    driver.press_keys("Right")
    driver.hover_plot(0.5, 5)
    first_logit, second_logit = driver.weights @ (0.5, 5, 1)
    assert parse_displayed_number(driver.read_table()[-1].split()[-1]) == approx_to_digits(
        1 / (1 + math.exp(first_logit - second_logit))
    )
    driver.open_tab("weights")
    driver.type_in_cell((0, 2), "5000")
    driver.open_tab("probe")
    assert driver.read_column("Probability a") == [1, 0]
    assert not re.search("inf|nan", str(driver.read_table()))


def test_calculator_reproduces_lecture_examples(create_driver):
    driver = create_driver("animals")
    tab = driver.open_tab("calculator")
    assert driver.read_column("t = eᶻ") == approx_to_digits([148.4, 7.4, 0.4, 20.1], 1)
    assert driver.read_column("Probability a") == [0.842, 0.042, 0.002, 0.114]
    assert driver.read_column("hardmax") == [1, 0, 0, 0]
    assert "176.3" in driver.read_table()[-1]
    driver.click_widget(tab.sigmoids_check_box, QPointF(6, tab.sigmoids_check_box.height() / 2))
    assert driver.read_column("σ(z)") == approx_to_digits(1 / (1 + np.exp([-5, -2, 1, -3])))
    driver.drag_cell(2, 30)
    assert driver.read_column("Logit z") == [5, 2, 2, 3]
    driver.select_option(tab.mode_combo, "Type a")
    driver.select_option(tab.true_class_combo, "y = cat")
    for row, probability in enumerate(["0.3", "0.2", "0.1", "0.4"]):
        driver.type_in_cell(row, probability)
    assert driver.read_column("dz = a−y") == [0.3, -0.8, 0.1, 0.4]
    assert driver.read_table()[-1].endswith("1.609")
    driver.type_in_cell(0, "0")
    assert "above 0" in driver.status_text
    assert driver.read_column("Input")[0] == 0.3
    driver.click_widget(tab.add_class_button)
    assert driver.read_column("Probability a") == approx_to_digits(
        np.array([0.3, 0.2, 0.1, 0.4, 0.1]) / 1.1
    )
    for _ in range(5):
        driver.click_widget(tab.remove_class_button)
    assert driver.read_column("Probability a") == [0.6, 0.4]


def test_temperature_changes_display_but_not_run(driver):
    driver.hover_plot(0.5, 5.5)
    run = driver.scene.run
    initial_color = driver.get_color_at(0.5, 5.5)
    driver.drag_slider(
        driver.central_widget.panel_area.get_view("probe").temperature_control.slider, 5
    )
    assert driver.read_column("T = 5") == approx_to_digits(
        softmax(driver.weights @ (0.5, 5.5, 1) / 5)
    )
    assert driver.get_color_at(0.5, 5.5).sum() > initial_color.sum()
    assert driver.scene.run is run


def test_edited_weights_draw_regions_without_points(create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    driver.open_tab("weights")
    driver.type_in_cell((0, 0), "-2")
    assert not driver.table_view.editor.isVisible()
    driver.type_in_cell((1, 0), "2")
    driver.type_in_cell((2, 2), "-100")
    assert driver.weights.tolist() == [[-2, 0, 0], [2, 0, 0], [0, 0, -100]]
    assert ["A", "B", "−4.000 x₁ + 0.000 x₂ + 0.000 = 0"] in driver.read_table()
    driver.drag_cell((1, 2), -100)
    assert driver.weights[1, 2] == -2
    left_red, _, left_blue = driver.get_color_at(0.3, 2.5)
    right_red, _, right_blue = driver.get_color_at(0.7, 2.5)
    assert left_blue > left_red
    assert right_red > right_blue
    driver.hover_plot(0.5, 1)
    assert driver.central_widget.plot_view.cursor_overlay.get_boundary_label(driver.scene).endswith(
        "x₂ + 2.000 = 0"
    )
    for input_text in ("abc", "nan", "1e999"):
        driver.type_in_cell((0, 0), input_text)
        assert input_text in driver.status_text
        assert driver.weights[0, 0] == -2
    driver.press_keys("Ctrl+Z")
    assert driver.weights.tolist() == [[-2, 0, 0], [2, 0, 0], [0, 0, -100]]


def test_weights_are_editable_by_keyboard(driver):
    driver.open_tab("weights")
    driver.table_view.setFocus()
    driver.press_keys("Right", "Right", "Return")
    driver.type_text("7")
    driver.press_keys("Return", "Right", "Return")
    driver.type_text("8")
    driver.press_keys("Tab")
    driver.type_text("9")
    driver.press_keys("Return")
    assert driver.weights.ravel()[1:4].tolist() == [7, 8, 9]


def test_each_overlay_toggles_plot_pixels(driver):
    base_image = driver.grab_plot()
    run = driver.scene.run
    for name in ("arrows", "extended_lines", "contours", "heat", "shading"):
        assert driver.window.action_registry[name].isChecked() == (name == "shading")
        driver.trigger_action(name)
        assert (driver.grab_plot() != base_image).any(axis=2).sum() > 100, name
        driver.trigger_action(name)
        assert (driver.grab_plot() == base_image).all()
        assert driver.scene.run is run


def test_step_tab_matches_gradient_descent_formulas(driver):
    driver.configure(optimizer="gd", lr=0.5, l2=0.1)
    driver.open_tab("step")
    x = np.vstack([driver.scene.dataset.xy, np.ones(90)])
    before = driver.weights
    y = np.eye(3)[driver.scene.dataset.labels].T
    a = softmax(before @ x)
    losses = -np.log((a * y).sum(axis=0))
    gradient = (a - y) @ x.T / 90 + 0.1 * before * (1, 1, 0)

    def read_matrix(title, row_count=3):
        lines = [line for line in driver.read_table() if isinstance(line, list)]
        start = [line[0] for line in lines].index(title)
        return np.array(
            [
                list(map(parse_displayed_number, line[2:]))
                for line in lines[start : start + row_count]
            ]
        )

    driver.central_widget.panel_area.get_view("step").scroll_bar.setValue(50)
    driver.wait_until_idle()
    indices = read_matrix("point", 1)[0].astype(int) - 1
    assert indices[0] == 50
    assert len(indices) > 1
    assert (read_matrix("Y") == y[:, indices]).all()
    assert read_matrix("Ŷ") == approx_to_digits(a[:, indices])
    assert read_matrix("dZ") == approx_to_digits((a - y)[:, indices])
    assert read_matrix("L", 1)[0] == approx_to_digits(losses[indices])
    assert f"ΣL = {losses.sum():.3f}      J = ΣL / 90 = {losses.mean():.3f}" in driver.read_table()
    assert read_matrix("dW, db") == pytest.approx(gradient, rel=1e-3)
    assert read_matrix("before") == approx_to_digits(before)
    assert read_matrix("after") == approx_to_digits(before - 0.5 * gradient)
    driver.press_keys("Right")
    assert driver.weights == pytest.approx(before - 0.5 * gradient, abs=1e-12)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("optimizer", ["auto", "gd", "sgd", "adam", "newton"])
def test_step_tab_numbers_are_self_consistent(create_driver, optimizer, standardize):
    driver = create_driver("iris", size=(1920, 1080))
    driver.workspace.dataset_editor.erase_points(np.flatnonzero(np.arange(150) % 40))
    driver.workspace.model_editor.update_settings(
        optimizer=optimizer, standardize=standardize, batch_size=3, l2=0.1
    )
    driver.open_tab("step")
    driver.press_keys("Right", "Right", "Right")
    lines = [line for line in driver.read_table() if isinstance(line, list)]
    titles = [line[0] for line in lines]

    def read_matrix(title, row_count=3):
        return np.array(
            [
                list(map(parse_displayed_number, line[2:]))
                for line in lines[titles.index(title) :][:row_count]
            ]
        )

    def approx_loosely(values):
        return pytest.approx(values, rel=3e-3, abs=6e-3)

    is_scaled = standardize and optimizer in ("gd", "sgd", "adam")
    x = read_matrix("U" if is_scaled else "X", 2)
    x = np.vstack([x, np.ones(x.shape[1])])
    before = read_matrix("before")
    gradient = read_matrix("dW, db")
    l2 = np.append(0.1 / (driver.scene.dataset.xy.var(axis=1) if is_scaled else np.ones(2)), 0)
    assert x.shape[1] == (3 if optimizer == "sgd" else 4)
    assert read_matrix("Z") == approx_loosely(before @ x)
    assert read_matrix("dZ") == approx_loosely(softmax(read_matrix("Z")) - read_matrix("Y"))
    assert gradient == approx_loosely(read_matrix("dZ") @ x.T / x.shape[1] + l2 * before)
    assert read_matrix("after") == pytest.approx(before + read_matrix("change"), abs=2e-3)
    if optimizer in ("gd", "sgd"):
        assert read_matrix("change") == pytest.approx(-0.1 * gradient, rel=1e-3)
    if optimizer == "adam":
        assert read_matrix("change") == pytest.approx(
            -0.1 * read_matrix("m") / read_matrix("v") ** 0.5, rel=2e-3
        )
    after = read_matrix("after") @ x
    displayed_inputs = read_matrix("X", 2)
    driver.press_keys("Right")
    assert driver.weights[:, :2] @ displayed_inputs + driver.weights[:, 2:] == approx_loosely(after)


def test_step_tab_selection_is_synchronized_with_plot(driver):
    driver.open_tab("step")
    driver.click_cell(1)
    assert find_highlighted_indices(driver) == [1]
    driver.hover_plot(*driver.points[70])
    header_cells = driver.table_view.content[1].rows[0].cells
    assert [cell.text for cell in header_cells if cell.is_selected] == ["71"]


def test_highlighted_batch_matches_sgd_batch(driver):
    assert "Only SGD" in driver.window.action_registry["batch"].toolTip()
    driver.configure(optimizer="sgd", batch_size=4)
    driver.trigger_action("batch")
    for _ in range(2):
        assert find_highlighted_indices(driver) == driver.scene.run.batch_indices.tolist()
        driver.press_keys("Right")


def test_confusion_matrix_counts_and_highlights_points(driver):
    driver.open_tab("results")
    dataset = driver.scene.dataset
    predicted = (driver.weights[:, :2] @ dataset.xy + driver.weights[:, 2:]).argmax(axis=0)
    counts = np.bincount(3 * dataset.labels + predicted, minlength=9).reshape(3, 3)
    assert [list(map(int, row[1:-1])) for row in driver.read_table()[3:6]] == counts.tolist()
    assert driver.read_table()[1][1] == f"{np.trace(counts)} / 90"
    true_label, predicted_label = map(int, np.argwhere(counts == counts[counts > 0].min())[0])
    driver.click_cell((true_label, predicted_label))
    assert (
        find_highlighted_indices(driver)
        == np.flatnonzero((dataset.labels == true_label) & (predicted == predicted_label)).tolist()
    )
    driver.click_cell((true_label, predicted_label))
    assert find_highlighted_indices(driver) == []


@pytest.mark.parametrize("class_count", [2, 6, 32])
def test_every_cell_is_reachable_by_scrolling_in_small_window(create_driver, class_count):
    driver = create_driver("blobs2", size=(1024, 700))
    for label in range(2, class_count):
        driver.workspace.dataset_editor.add_class()
        driver.workspace.dataset_editor.add_points(
            5.5 * np.array([[math.cos(label)], [math.sin(label)]])
        )
    driver.press_keys("S")
    driver.hover_plot(0.3, 5.9)
    for name in TABLE_PANEL_IDS:
        driver.open_tab(name)
        view = driver.table_view
        layout = driver.table_view.content_layout
        horizontal_bar = view.horizontalScrollBar()
        vertical_bar = view.verticalScrollBar()
        assert view.height() > 120  # a header and three editable rows
        assert view.scale >= 0.8
        assert layout.width * view.scale <= view.viewport().width() + horizontal_bar.maximum()
        assert layout.height * view.scale <= view.viewport().height() + vertical_bar.maximum()
        assert class_count == 32 or horizontal_bar.maximum() == 0, name
    accuracy = driver.central_widget.metrics_bar.accuracy_label.text()
    rect = next(rect for rect, cell in layout.iter_cells() if cell.text == accuracy)
    assert rect.right() * view.scale < view.width()


def test_displayed_loss_matches_displayed_probability(create_driver):
    driver = create_driver("overlap")
    driver.workspace.update_interaction(show_math=True)
    driver.workspace.model_editor.set_weight(0, 0, 4.0)
    for x1, x2 in driver.scene.dataset.xy.T[:40].tolist():
        driver.hover_plot(x1, x2)
        a, loss = re.search(r"L = −ln (\S+) = (\S+)", driver.read_table()[0]).groups()
        assert -math.log(parse_displayed_number(a)) == pytest.approx(float(loss), abs=1.1e-3)


def test_prediction_tab_lists_coincident_points(create_driver):
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    for key in "1121":
        driver.press_keys(key)
        driver.click_plot(1, 1)
    driver.workspace.update_interaction(show_math=True)
    driver.press_keys("S")
    driver.hover_plot(1, 1)
    expected = [
        ["4 points here", "points", "Loss L"],
        ["A", "3", f"{math.log(4 / 3):.3f}"],
        ["B", "1", "1.386"],
    ]
    lines = driver.read_table()
    assert lines[lines.index(expected[0]) :][:3] == expected
