"""Test the secondary view container, boundary dragging, features, baselines and explanations."""

import numpy as np
import pytest
from window_driver import parse_displayed_number

from visualizer.rendering.panels import decision_regions


def create_vertical_boundary(driver):
    """Create a scene with one boundary, at x₁ = 0, and no points near it."""
    driver.press_keys("Ctrl+N")
    for key, x1 in (("1", -5), ("2", 5)):
        driver.press_keys(key)
        driver.click_plot(x1, 0)
    driver.workspace.model_editor.set_weights(
        np.array([[-1.0, 0, 0], [1, 0, 0], [0, 0, 0]]), np.zeros(3, bool)
    )
    driver.wait_until_idle()


def read_captions(driver, monkeypatch):
    texts = []
    draw_badge = decision_regions.draw_badge

    def record_badge(*arguments):
        texts.append(arguments[2])
        return draw_badge(*arguments)

    monkeypatch.setattr(decision_regions, "draw_badge", record_badge)
    driver.grab_plot()
    return texts


def test_dragging_boundary_center_translates_it_in_one_undo_step(create_driver):
    create_vertical_boundary(driver := create_driver())
    driver.drag_plot((0, 1), (2, 1.5))
    assert driver.weights[:2] == pytest.approx(np.array([[-1, 0, 2], [1, 0, -2]]), abs=0.01)
    driver.press_keys("Ctrl+Z")
    assert driver.weights[:2].tolist() == [[-1, 0, 0], [1, 0, 0]]
    assert len(driver.points) == 2


def test_dragging_boundary_end_rotates_it_and_click_adds_point(create_driver):
    create_vertical_boundary(driver := create_driver())
    driver.drag_plot((0, 5), (3, 3))
    assert driver.weights[1] - driver.weights[0] == pytest.approx([2**0.5, -(2**0.5), 0], abs=0.02)
    weights = driver.weights
    driver.click_plot(1, 1)
    assert driver.points[-1] == [1, 1]
    assert (driver.weights == weights).all()


def test_tabs_label_polynomial_features(create_driver):
    driver = create_driver("xor")
    driver.configure(degree=2)
    driver.press_keys("S")
    assert driver.central_widget.metrics_bar.accuracy_label.text() == "100%"
    driver.workspace.update_interaction(show_math=True)
    driver.hover_plot(-5.5, 0.5)
    x1, x2 = driver.workspace.interaction.pointer_position
    assert f"x₁x₂ = {x1 * x2:.4g}".replace("-", "−") in str(driver.read_table()).replace(
        "\\xa0", " "
    )
    z = driver.weights @ [x1, x2, x1 * x1, x1 * x2, x2 * x2, 1]
    assert driver.read_column("Logit z") == pytest.approx(z, abs=1e-3)
    driver.open_tab("weights")
    assert [row[0] for row in driver.read_table()[1:]] == [
        "w(x₁)",
        "w(x₂)",
        "w(x₁²)",
        "w(x₁x₂)",
        "w(x₂²)",
        "b",
    ]
    driver.type_in_cell((1, 3), "7")
    assert driver.weights[1, 3] == 7
    driver.open_tab("step")
    assert "x₁x₂" in [row[1] for row in driver.read_table() if isinstance(row, list)]


def test_baseline_is_refitted_after_edit_and_compared_with_softmax(create_driver, monkeypatch):
    driver = create_driver("row")
    driver.press_keys("S")
    base_image = driver.grab_plot()
    driver.trigger_action("rival_least-squares")
    for _ in range(2):
        dataset = driver.scene.dataset
        x = np.vstack([dataset.xy, np.ones(len(dataset))]).T
        predicted = (x @ np.linalg.lstsq(x, np.eye(3)[dataset.labels])[0]).argmax(axis=1)
        expected = f"Least squares (dashed) {(predicted == dataset.labels).mean():.1%}, softmax "
        assert read_captions(driver, monkeypatch)[0].startswith(expected)
        driver.drag_plot((-5, 5), (-3, 3))
    assert (driver.grab_plot() != base_image).any()
    driver.trigger_action("rival_one-vs-rest")
    assert "no class passes ½" in read_captions(driver, monkeypatch)[1]


def test_calculator_shows_overflow_and_stable_softmax(create_driver):
    driver = create_driver()
    tab = driver.open_tab("calculator")
    for row in range(3):
        driver.type_in_cell(row, str(row))
    driver.select_option(tab.shift_combo, "z + 1000")
    rows = driver.read_table()[-4:-1]
    assert [row[1] for row in rows] == ["overflow"] * 3
    assert [parse_displayed_number(row[-1]) for row in rows] == pytest.approx(
        [0.09, 0.2447, 0.6652], abs=5e-4
    )


def test_prediction_tab_plots_loss_and_metrics_tab_shows_recall(create_driver):
    driver = create_driver("imbalanced")
    driver.press_keys("S")
    driver.trigger_action("log_curve")
    driver.hover_plot(*driver.points[0])
    z = driver.weights @ np.vstack([driver.scene.dataset.xy, np.ones(148)])
    labels = driver.scene.dataset.labels
    assert driver.table_view.content[1].values[0] == pytest.approx(
        np.logaddexp.reduce(z[:, 0]) - z[labels[0], 0]
    )
    driver.open_tab("results")
    recalls = [100 * (z.argmax(axis=0)[labels == label] == label).mean() for label in range(3)]
    assert [parse_displayed_number(row[-1]) for row in driver.read_table()[3:6]] == pytest.approx(
        recalls, abs=0.06
    )


def test_cluster_datasets_use_one_thumbnail_with_class_count_slider(create_driver):
    driver = create_driver()
    gallery = driver.open_gallery()
    driver.drag_slider(gallery.class_count_slider, 3, 6)
    assert len(driver.scene.dataset.classes) == 6
    assert gallery.buttons["blobs3"].isChecked()
    assert "blobs6" not in gallery.buttons
    assert driver.window.windowTitle().startswith("6 clusters")
