"""Test the simplex, the reliability diagram and precision against independent results."""

import numpy as np
import pytest
from output_readers import read_pixels, read_svg_texts, run_export
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_score
from window_driver import parse_displayed_number, softmax, to_rgb_array

from visualizer.cli import main
from visualizer.lessons.lesson import load_lesson
from visualizer.model.training.settings import Settings
from visualizer.rendering.panels import get_chart_type
from visualizer.rendering.theme import LIGHT_THEME
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene
from visualizer.storage.builtin_datasets import make_dataset


def open_view(create_driver, source, panel_id, step_count=30):
    driver = create_driver(source)
    driver.workspace.open_panel(panel_id)
    driver.wait_until_idle()
    if step_count:
        driver.take_steps(step_count)
    return driver, driver.central_widget.panel_area.get_view(panel_id)


def compute_logits(driver, x=None):
    x = driver.scene.dataset.xy if x is None else np.array(x, float)[:, None]
    return driver.weights[:, :-1] @ x + driver.weights[:, -1:]


def read_barycentric_coordinates(chart, pixels):
    """Return the weights (3 × m) of the triangle's corners whose mean is `pixels` (2 × m)."""
    corners = chart.map_probabilities(np.eye(3)).T
    return np.linalg.solve(
        np.vstack([corners, np.ones(3)]), np.vstack([pixels, np.ones(pixels.shape[1])])
    )


def assert_matches_scikit_learn(chart, probabilities, labels):
    confidences = probabilities.max(axis=0)
    is_correct = probabilities.argmax(axis=0) == labels
    accuracies, mean_confidences = calibration_curve(
        is_correct, confidences, n_bins=10, strategy="uniform"
    )
    counts = np.histogram(confidences, 10, (0, 1))[0]
    calibration = chart.calibration
    assert calibration.counts.tolist() == counts.tolist()
    is_used = counts > 0
    counts = counts[is_used]
    assert calibration.correct_counts[is_used] / counts == pytest.approx(accuracies)
    assert calibration.confidence_sums[is_used] / counts == pytest.approx(mean_confidences)
    expected_error = np.average(np.abs(accuracies - mean_confidences), weights=counts)
    assert chart.headline == f"Expected calibration error: {expected_error:.1%}"


def test_simplex_places_points_and_query_point_at_their_probabilities(create_driver):
    driver, view = open_view(create_driver, "overlap", "simplex")
    chart = view.chart
    assert not view.class_selector.isVisible()
    driver.hover_plot(1, -0.5)
    for temperature in (0.5, 4):
        driver.drag_slider(view.temperature_control.slider, 1, temperature)
        assert read_barycentric_coordinates(chart, chart.point_layer.pixels) == pytest.approx(
            softmax(compute_logits(driver) / temperature)
        )
        query_logits = compute_logits(driver, driver.workspace.render_state.query_point)
        assert chart.query_probabilities == pytest.approx(softmax(query_logits / temperature)[:, 0])
    assert chart.caption_lines[-1].split()[-4:] == ["Temperature", "T", "=", "4."]


def test_clicking_a_simplex_point_pins_the_query_point(create_driver):
    driver, view = open_view(create_driver, "overlap", "simplex")
    driver.click_widget(view.viewport(), QPointF(*view.chart.point_layer.pixels[:, 7]))
    assert driver.scene.display.query_point == tuple(driver.points[7])


def test_simplex_is_a_line_for_two_classes(create_driver):
    driver, view = open_view(create_driver, "blobs2", "simplex")
    left, right = view.chart.map_probabilities(np.eye(2))
    assert left[1] == right[1]
    fractions = (view.chart.point_layer.pixels[0] - left[0]) / (right[0] - left[0])
    assert fractions == pytest.approx(softmax(compute_logits(driver))[1])


def test_simplex_compares_three_selected_classes(create_driver):
    driver, view = open_view(create_driver, "blobs5", "simplex")
    chart = view.chart
    driver.select_option(view.class_selector.combos[0], "E")
    driver.select_option(view.class_selector.combos[1], "C")  # swaps with the third
    assert "Only 3 of the 5 classes" in " ".join(chart.caption_lines)
    is_compared = np.isin(driver.scene.dataset.labels, [4, 2, 1])
    probabilities = softmax(compute_logits(driver))[[4, 2, 1]][:, is_compared]
    assert read_barycentric_coordinates(chart, chart.point_layer.pixels) == pytest.approx(
        probabilities / probabilities.sum(axis=0)
    )
    driver.workspace.dataset_editor.remove_class(0)
    driver.wait_until_idle()
    assert [combo.currentText() for combo in view.class_selector.combos] == ["E", "C", "B"]


def test_calibration_matches_scikit_learn_on_test_points(create_driver):
    driver, view = open_view(create_driver, "overlap", "calibration", step_count=0)
    assert view.chart.calibration is None
    driver.workspace.model_editor.update_settings(test_fraction=0.4)
    driver.take_steps(40)
    test_mask = driver.scene.run.points.test_mask
    for temperature in (2, 0.3):
        driver.drag_slider(view.temperature_control.slider, 1, temperature)
        assert_matches_scikit_learn(
            view.chart,
            softmax(compute_logits(driver) / temperature)[:, test_mask],
            driver.scene.dataset.labels[test_mask],
        )
    assert "on 60 test points" in " ".join(map(str.strip, view.chart.caption_lines))

    # The top of the last bar is a line in the accent color, at the bin's accuracy.
    chart = view.chart
    accuracy = chart.calibration.correct_counts[-1] / chart.calibration.counts[-1]
    column = round(chart.plot_rect.left() + 0.93 * chart.plot_rect.width())
    row = int(chart.plot_rect.bottom() - accuracy * chart.plot_rect.height())
    pixel = to_rgb_array(view.grab().toImage())[row, column]
    assert pixel == pytest.approx(QColor(chart.theme.accent).getRgb()[:3], abs=30)


def test_calibration_samples_during_training_and_uses_all_points_when_paused(create_driver, qtbot):
    driver, view = open_view(create_driver, "overlap", "calibration", step_count=0)
    scene = Scene.from_dataset(make_dataset("overlap", 20_000), Settings(optimizer="gd", lr=0.01))
    driver.workspace.navigator.open_document(Document(scene))
    driver.workspace.model_editor.start_training()
    driver.wait_until_idle()
    assert "a sample of" in " ".join(map(str.strip, view.chart.caption_lines))
    driver.workspace.model_editor.pause_training()
    qtbot.waitUntil(lambda: not view.chart.is_sampled)
    assert_matches_scikit_learn(
        view.chart, softmax(compute_logits(driver)), driver.scene.dataset.labels
    )


def test_both_panels_support_images(create_driver):
    driver, view = open_view(create_driver, "digits", "simplex", step_count=5)
    labels = driver.scene.dataset.labels
    logits = compute_logits(driver)
    pixels = view.chart.point_layer.pixels
    assert read_barycentric_coordinates(view.chart, pixels) == pytest.approx(
        softmax(logits[:3, labels < 3])
    )
    driver.click_widget(view.viewport(), QPointF(*pixels[:, pixels[1].argmin()]))
    sample_index = driver.scene.display.image_query.sample_index
    assert labels[sample_index] == 2
    assert view.chart.query_probabilities == pytest.approx(softmax(logits[:3, sample_index]))
    driver.workspace.open_panel("calibration")
    driver.wait_until_idle()
    test_mask = driver.scene.run.points.test_mask
    mask = test_mask if test_mask.any() else ~test_mask
    chart = driver.central_widget.panel_area.get_view("calibration").chart
    assert_matches_scikit_learn(chart, softmax(logits)[:, mask], labels[mask])


@pytest.mark.parametrize("panel_id", ["simplex", "calibration"])
@pytest.mark.parametrize(
    "keys, point_count",
    [
        ("", 0),
        ("points = [[0, 0, 1]]", 0),
        ("weights = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]\ndisplay.probe = [1, 1]", 0),
        ('data = "blobs3"\nsettings = { optimizer = "gd", lr = 1000, l2 = 1 }\nsteps = 200', 90),
    ],
    ids=["empty", "one class", "weights only", "diverged"],
)
def test_degenerate_scene_is_painted(qapp, tmp_path, panel_id, keys, point_count):
    path = tmp_path / "lesson.toml"
    path.write_text(f'version = 3\ntitle = "T"\n[[step]]\ntext = "x"\n{keys}')
    state = load_lesson(str(path)).steps[0].scene_config.create_render_state()
    chart = get_chart_type(panel_id, state.scene.dataset.kind)(LIGHT_THEME, False)
    for side in (5, 400):
        image = QImage(side, side, QImage.Format_RGB32)
        with QPainter(image) as painter:
            chart.paint_with_axes(painter, state, QRectF(image.rect()))
    if panel_id == "simplex":
        assert (len(chart.point_layer.labels) if chart.points else 0) == point_count
    else:
        assert (chart.calibration.point_count if chart.calibration else 0) == point_count


def test_precision_matches_scikit_learn(create_driver):
    driver, _ = open_view(create_driver, "imbalanced", "results", step_count=0)
    for step_count in (1, 60):
        driver.take_steps(step_count)
        expected = precision_score(
            driver.scene.dataset.labels,
            compute_logits(driver).argmax(axis=0),
            average=None,
            zero_division=np.nan,
        )
        row = next(row for row in driver.read_table() if row[0] == "Precision")
        displayed = [np.nan if text == "–" else parse_displayed_number(text) for text in row[1:4]]
        assert displayed == pytest.approx(100 * expected, abs=0.051, nan_ok=True)


def test_exports_contain_both_panels(tmp_path):
    arguments = ("iris", "--panels", "simplex,calibration")
    texts = read_svg_texts(run_export(tmp_path / "a.svg", *arguments))
    assert "P(setosa) = 1" in texts
    assert any(text.startswith("Expected calibration error") for text in texts)
    pixels = read_pixels(run_export(tmp_path / "a.png", *arguments, "--monochrome"))
    assert np.ptp(pixels, axis=2).max() == 0


@pytest.mark.parametrize("part", ["regions", "boundaries", "points", "rings"])
def test_simplex_export_is_refused_if_it_shows_a_hidden_part(tmp_path, capsys, part):
    path = tmp_path / "a.png"
    assert main(["export", "iris", "--panels", "plane,simplex", "--hide", part, "-o", str(path)])
    assert "Probability Simplex" in capsys.readouterr().err
    assert not path.exists()
