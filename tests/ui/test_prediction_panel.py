"""Test the probability bars, Show math, Sample 100 and the calculator's classes."""

from dataclasses import replace

import numpy as np
import pytest
from window_driver import softmax

from visualizer.rendering.table_content.probability_bars import build_probability_bars
from visualizer.rendering.table_content.softmax_table import draw_sample_counts
from visualizer.scene.class_styles import CLASS_COLORS, MARKERS
from visualizer.scene.dataset import Dataset, PointClass
from visualizer.scene.interaction_state import InteractionState, RenderState
from visualizer.scene.scene import Scene


def test_bars_show_default_query_point_then_follow_pointer(create_driver):
    driver = create_driver()
    driver.press_keys("Right", "Right")
    (_, title), *rows = driver.read_table()
    assert [row[0] for row in rows] == ["A", "B", "C"]
    coordinates = title.partition("=")[2].strip(" ()").replace("−", "-")
    default_position = [float(text) for text in coordinates.split(",")]
    expected = 100 * softmax(driver.weights @ (*default_position, 1))
    assert driver.read_column(title) == pytest.approx(expected, abs=0.101)
    driver.hover_plot(-5, 5)
    expected = 100 * softmax(driver.weights @ (-5, 5, 1))
    assert driver.read_column("Probability at x = (−5, 5)") == pytest.approx(expected, abs=0.101)
    driver.press_keys("Ctrl+N")
    assert driver.read_table()[2:] == [["A", "–"], ["B", "–"], ["C", "–"]]


def test_sample_button_is_visible_at_first_and_reveals_temperature(create_driver):
    driver = create_driver(size=(1024, 700))
    driver.press_keys("Right")
    tab = driver.open_tab("probe")
    assert not tab.temperature_control.isVisible()
    driver.click_widget(tab.sample_button)
    assert sum(driver.read_column("Draws")) == 100
    assert tab.temperature_control.isVisible() and tab.pin_button.isVisible()
    tab.math_button.setFocus()
    driver.press_keys("Shift+Tab")
    assert tab.sample_button.hasFocus()


def test_math_and_samples_fit_small_window_at_full_size(create_driver):
    driver = create_driver("iris", size=(1024, 768))
    driver.press_keys("Right")
    tab = driver.open_tab("probe")
    driver.click_widget(tab.math_button)
    driver.click_widget(tab.sample_button)
    driver.hover_plot(*driver.points[106])
    assert sum(driver.read_column("Draws")) == 100
    assert "dz = a−y" in driver.read_table()[1]
    assert driver.table_view.scale == 1
    assert driver.table_view.horizontalScrollBar().maximum() == 0
    driver.click_widget(tab.math_button)
    assert driver.read_table()[0] == ["", "Probability at x = (4.5, 1.7)", "Draws"]
    driver.workspace.set_display_options(temperature=5)
    tallies = set()
    for _ in range(3):
        tallies.add(tuple(driver.read_column("Draws")))
        driver.click_widget(tab.sample_button)
        driver.click_widget(tab.sample_button)
    assert len(tallies) > 1


@pytest.mark.parametrize("temperature", [0.1, 1, 5])
def test_sample_counts_are_seeded_and_follow_temperature(temperature):
    z = np.array([2.0, 1, -1])
    scene = Scene.from_dataset(Dataset.create_empty()).with_display_options(temperature=temperature)
    interaction = InteractionState(columns=("samples",))
    states = [RenderState(scene, replace(interaction, sample_seed=seed)) for seed in range(200)]
    counts = np.array([draw_sample_counts(z, state) for state in states])
    assert (counts.sum(axis=1) == 100).all()
    assert counts.mean(axis=0) == pytest.approx(100 * softmax(z / temperature), abs=1.5)
    assert draw_sample_counts(z, states[7]).tolist() == counts[7].tolist()


def test_bars_of_many_classes_keep_most_probable_and_sum_rest():
    classes = list(map(PointClass, map(str, range(32)), CLASS_COLORS, MARKERS, strict=True))
    probabilities = np.full(32, 0.01)
    probabilities[[20, 9]] = 0.5, 0.2
    rows = build_probability_bars(classes, probabilities, max_rows=3).rows[1:]
    assert [[cell.text for cell in row.cells] for row in rows] == [
        ["20", "50.0%"],
        ["9", "20.0%"],
        ["30 others", "30.0%"],
    ]


def test_calculator_uses_dataset_classes(create_driver):
    driver = create_driver("iris")
    tab = driver.open_tab("calculator")
    names = ["setosa", "versicolor", "virginica"]
    assert [row[0] for row in driver.read_table()[1:-1]] == names
    driver.click_widget(tab.add_class_button)
    driver.type_in_cell(3, "3")  # the logits now equal the lecture's defaults
    assert [row[0] for row in driver.read_table()[1:-1]] == [*names, "A"]
    assert driver.read_column("Probability a") == [0.842, 0.042, 0.002, 0.114]
