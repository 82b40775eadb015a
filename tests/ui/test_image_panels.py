"""Drive the panels of an image dataset in the real window."""

import re

import numpy as np
import pytest
from digit_strokes import EVALUATION_DIGITS, parse_strokes
from numpy.testing import assert_allclose
from PySide6.QtCore import QEvent, QPointF, Qt
from sklearn.metrics import precision_recall_fscore_support
from window_driver import parse_displayed_number, softmax, to_rgb_array

from visualizer.rendering.panels.images.feature_space import ImageFeatureSpaceChart
from visualizer.rendering.panels.images.prediction import ImagePredictionChart
from visualizer.rendering.panels.images.samples import SamplesChart
from visualizer.rendering.panels.images.weight_images import WeightImagesChart
from visualizer.scene.panels import PANELS
from visualizer.ui.panels.metrics_bar import MetricsBar
from visualizer.ui.widgets.chart_canvas import ChartCanvas


@pytest.fixture
def driver(create_driver):
    driver = create_driver()
    driver.trigger_action("data_digits")
    driver.trigger_action("solve")
    return driver


def find_view(driver, chart_class):
    (view,) = (
        view
        for view in driver.window.findChildren(ChartCanvas)
        if view.isVisible() and isinstance(view.chart, chart_class)
    )
    return view


def open_view(driver, panel_id, chart_class):
    driver.workspace.open_panel(panel_id)
    driver.wait_until_idle()
    return find_view(driver, chart_class)


def map_to_view(view, pixel):
    return (pixel + view.chart.plot_rect.topLeft()) * view.ui_style.scale


def compute_logits(driver, x):
    return driver.weights[:, :-1] @ x + driver.weights[:, -1:]


def test_weight_images_follow_the_timeline_and_the_hidden_layers(driver):
    view = find_view(driver, WeightImagesChart)

    def grab_center_of_first_tile():
        rect = view.chart.tile_rects[0]
        position = map_to_view(view, rect.center() + QPointF(2, 2)).toPoint()
        return to_rgb_array(view.grab().toImage())[position.y(), position.x()]

    red, _, blue = grab_center_of_first_tile()
    assert len(view.chart.tile_rects) == 10 and driver.weights[0, 36] < 0 and blue > red + 80
    driver.workspace.model_editor.rewind_to_step(0)
    driver.wait_until_idle()
    assert np.ptp(grab_center_of_first_tile()) < 10  # the initial weights are small
    driver.workspace.model_editor.update_settings(hidden=(25, 25))
    driver.wait_until_idle()
    assert len(view.chart.tile_rects) == 25


def test_probabilities_follow_the_stroke_and_the_arrow_keys(driver):
    view = find_view(driver, ImagePredictionChart)
    pad = view.chart.pad_rect
    (stroke,) = parse_strokes(EVALUATION_DIGITS[2][0])
    pixels = (0.5 * stroke + 0.35) * pad.width() + (pad.left(), pad.top())
    driver.drag_mouse(view.viewport(), [map_to_view(view, QPointF(*pixel)) for pixel in pixels])
    assert view.chart.breakdown.a.argmax() == 2
    driver.click_widget(view.clear_button)
    assert_allclose(view.chart.breakdown.a, softmax(driver.weights[:, -1]))

    driver.fill_field(view.sample_spin_box, "11")
    driver.press_keys("Return")
    view.setFocus()
    driver.press_keys("Right", "Down", "Up")
    image = np.pad(driver.scene.dataset.xy[:, 10].reshape(8, 8), [(0, 0), (1, 0)])[:, :8]
    assert_allclose(view.chart.breakdown.z, compute_logits(driver, image.reshape(-1, 1))[:, 0])
    assert not driver.workspace.document.is_modified


def test_probabilities_follow_the_temperature(driver):
    driver.workspace.set_display_options(temperature=5)
    chart = open_view(driver, "probe", ImagePredictionChart).chart
    expected = softmax(compute_logits(driver, driver.scene.dataset.xy[:, :1]) / 5)[:, 0]
    assert_allclose(chart.probabilities, expected)
    assert chart.stages[-1][1:3] == ("T = 5", f"{expected.max():.1%}")


def test_pointer_shows_the_term_of_its_pixel(driver):
    view = find_view(driver, ImagePredictionChart)
    driver.click_widget(view.viewport(), map_to_view(view, view.chart.bar_rects[6].center()))
    rect = view.chart.stage_rects[2]
    pixel = rect.topLeft() + QPointF(2.5, 4.5) * rect.width() / 8
    driver.send_mouse_event(
        QEvent.MouseMove, view.viewport(), map_to_view(view, pixel), Qt.NoButton
    )
    driver.wait_until_idle()
    x = driver.scene.dataset.xy[:, 0]
    term = re.fullmatch(r"Pixel \(5, 3\): (.+) × (.+) = (.+)", view.chart.format_hovered_term())
    expected = [x[34], driver.weights[6, 34], x[34] * driver.weights[6, 34]]
    assert_allclose(list(map(parse_displayed_number, term.groups())), expected, rtol=1e-3)
    logit = parse_displayed_number(view.chart.format_sum().rpartition("= ")[2])
    assert logit == pytest.approx(compute_logits(driver, x[:, None])[6, 0], abs=1e-3)


def test_samples_are_sorted_by_loss_and_lead_to_their_arithmetic(driver):
    dataset = driver.scene.dataset
    logits = compute_logits(driver, dataset.xy)
    losses = -np.log(softmax(logits)[dataset.labels, np.arange(len(dataset))])
    view = open_view(driver, "samples", SamplesChart)
    cells = view.chart.cells
    assert [cell.sample_index for cell in cells] == np.argsort(-losses)[: len(cells)].tolist()
    assert_allclose([cell.loss for cell in cells], np.sort(losses)[::-1][: len(cells)])
    driver.click_widget(view.viewport(), map_to_view(view, cells[1].rect.center()))
    prediction = find_view(driver, ImagePredictionChart).chart
    assert_allclose(prediction.breakdown.z, logits[:, cells[1].sample_index])
    open_view(driver, "samples", SamplesChart).setFocus()
    driver.press_keys("Right", "Return")
    assert_allclose(prediction.breakdown.z, logits[:, cells[2].sample_index])


def test_samples_of_a_large_dataset_wait_for_the_metrics(driver, monkeypatch):
    monkeypatch.setattr("visualizer.scene.cost_estimation.EXPENSIVE_WORK_THRESHOLD", 0)
    chart = open_view(driver, "samples", SamplesChart).chart
    expected_ranking = chart.ranking
    state = driver.workspace.render_state
    metrics = state.scene.run.metrics
    for name in ("train", "test", "predictions", "misclassified"):
        monkeypatch.delitem(vars(metrics), name)
    chart = SamplesChart(chart.theme, is_live=True)
    chart.update_view(state)
    assert not chart.cells
    assert "train" not in vars(metrics)
    state.compute_metrics()
    chart.update_view(state)
    assert chart.ranking[:10].tolist() == expected_ranking[:10].tolist()


def test_confusion_cell_lists_its_images(driver):
    dataset = driver.scene.dataset
    predictions = compute_logits(driver, dataset.xy).argmax(axis=0)
    is_in_cell = (dataset.labels == 8) & (predictions == 1) & ~driver.scene.run.points.test_mask
    driver.workspace.open_panel("results")
    driver.wait_until_idle()
    driver.table_view.cell_clicked.emit((8, 1))
    driver.wait_until_idle()
    view = find_view(driver, SamplesChart)
    assert sorted(view.chart.ranking) == np.flatnonzero(is_in_cell).tolist()
    assert is_in_cell[driver.scene.display.image_query.sample_index]
    driver.click_widget(view.show_all_button)
    assert len(view.chart.ranking) == len(dataset)


def test_test_accuracy_and_whole_confusion_matrix_are_visible_in_small_window(driver):
    driver.window.resize(1024, 700)
    driver.open_tab("results")
    dataset = driver.scene.dataset
    predictions = compute_logits(driver, dataset.xy).argmax(axis=0)
    test_mask = driver.scene.run.points.test_mask
    accuracy = (predictions == dataset.labels)[test_mask].mean()
    assert (
        driver.window.findChild(MetricsBar).test_accuracy_label.text().endswith(f"{accuracy:.1%}")
    )
    assert driver.table_view.horizontalScrollBar().maximum() == 0
    table = driver.read_table()
    start = table.index(["", "Recall", "Precision"]) + 1
    ratios = [list(map(parse_displayed_number, row[1:])) for row in table[start : start + 10]]
    precisions, recalls, *_ = precision_recall_fscore_support(
        dataset.labels[~test_mask], predictions[~test_mask], average=None
    )
    assert_allclose(ratios, 100 * np.column_stack([recalls, precisions]), atol=0.051)


def test_calibration_legend_does_not_cover_the_bars(driver):
    chart = driver.open_tab("calibration").chart
    assert len(chart.legend.positioned_entries) == 4 and chart.legend.has_full_labels
    assert chart.legend_top + chart.legend.height < chart.plot_rect.top()


def test_feature_space_places_images_at_their_logit_differences(driver):
    view = open_view(driver, "inside", ImageFeatureSpaceChart)
    driver.select_option(view.class_selector.combos[0], "8")
    chart = view.chart
    dataset = driver.scene.dataset
    assert set(dataset.labels[chart.sample_indices]) == {8, 1, 2}
    logits = compute_logits(driver, dataset.xy[:, chart.sample_indices])
    assert_allclose(chart.differences, logits[[1, 2]] - logits[8])
    pixel = chart.transform.map_to_pixel(chart.differences[:, -1])
    driver.click_widget(view.viewport(), map_to_view(view, pixel))
    assert driver.scene.display.image_query.sample_index == chart.sample_indices[-1]


@pytest.mark.parametrize("is_presenting", [False, True])
def test_switching_between_points_and_images_keeps_only_supported_panels(
    create_driver, is_presenting
):
    driver = create_driver()
    if is_presenting:
        driver.press_keys("F5")
    for name, panel_id in (
        ("digits", "planes"),
        ("blobs3", "samples"),
        ("digits", "inside"),
        ("xor", "probe"),
    ):
        driver.workspace.toggle_panel(panel_id)
        driver.wait_until_idle()
        driver.trigger_action(f"data_{name}")
        kind = driver.scene.dataset.kind
        assert (kind.name == "IMAGES") == (name == "digits")
        visible_ids = driver.session.render_state.visible_panel_ids
        assert all(PANELS[panel_id].supports_dataset(kind) for panel_id in visible_ids)
