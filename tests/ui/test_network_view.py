"""Test the network diagram: node values, edge editing and hidden unit overlays on the plot."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from window_driver import parse_displayed_number, softmax, to_rgb_array

from visualizer.cli import main
from visualizer.model.training.settings import Settings
from visualizer.rendering.panels.network import chart
from visualizer.rendering.panels.network.layout import Edge, Node
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene

LECTURE_WEIGHTS = np.eye(3)  # z = (x₁, x₂, 1)


@pytest.fixture
def read_texts(monkeypatch):
    """Return a function that repaints a view and lists its texts, optionally within `rects`."""
    drawn_texts = []
    draw_text = chart.draw_text

    def record_text(painter, x, y, text, *arguments, **options):
        drawn_texts.append((QPointF(x, y), text))
        draw_text(painter, x, y, text, *arguments, **options)

    def read_drawn_texts(view, rects=None):
        drawn_texts.clear()
        view.grab()
        if rects is None:
            return [text for _, text in drawn_texts]
        return [text for rect in rects for position, text in drawn_texts if rect.contains(position)]

    monkeypatch.setattr(chart, "draw_text", record_text)
    return read_drawn_texts


def open_view(driver, **settings):
    if settings:
        driver.workspace.model_editor.update_settings(**settings)
        driver.workspace.model_editor.start_training()
        driver.advance_training(1)
        driver.workspace.model_editor.pause_training()
    driver.trigger_action("explain_network")
    return driver.central_widget.panel_area.get_view("network")


def hover_view(driver, view, position):
    driver.send_mouse_event(QEvent.MouseMove, view.viewport(), position, Qt.NoButton)
    driver.wait_until_idle()


def drag_up(driver, view, edge, pixels):
    start = view.chart.layout.get_edge_line(edge).pointAt(0.3)
    driver.drag_mouse(
        view.viewport(), [start - QPointF(0, offset) for offset in np.linspace(0, pixels, 5)]
    )


def test_node_values_match_lecture_example(create_driver, read_texts):
    driver = create_driver()
    view = open_view(driver)
    driver.workspace.model_editor.set_weights(LECTURE_WEIGHTS, np.ones(3, bool))
    driver.workspace.set_display_options(query_point=(1, 0))
    driver.wait_until_idle()
    layout = view.chart.layout
    assert read_texts(view, layout.inputs.rects[:2]) == ["1.000", "0.000"]
    assert read_texts(view, layout.logits.rects) == ["1.000", "0.000", "1.000"]
    assert read_texts(view, layout.outputs.rects) == ["0.4223", "0.1554", "0.4223"]


def test_input_is_pointer_position_or_first_point(create_driver, read_texts):
    driver = create_driver()
    view = open_view(driver, l2=0.1)
    assert any("first point" in text for text in read_texts(view))
    driver.hover_plot(2, -1)
    for x in (driver.workspace.interaction.pointer_position, driver.points[0]):
        a = [
            parse_displayed_number(text)
            for text in read_texts(view, view.chart.layout.outputs.rects)
        ]
        assert a == pytest.approx(softmax(driver.weights @ [*x, 1]), abs=1e-4)
        driver.workspace.update_interaction(pointer_position=None)
        driver.wait_until_idle()


def test_edge_drag_changes_weight_in_one_undo_step(create_driver, read_texts):
    driver = create_driver()
    view = open_view(driver)
    drag_up(driver, view, Edge(0, 0, 0), 50)
    assert driver.weights[0, 0] == 1
    assert np.count_nonzero(driver.weights) == 1
    hover_view(driver, view, view.chart.layout.get_edge_line(Edge(0, 0, 0)).pointAt(0.3))
    assert "w(x₁ → A) = 1.000" in read_texts(view)
    driver.trigger_action("undo")
    assert not driver.weights.any()


def test_edge_color_encodes_sign_and_width_encodes_magnitude(create_driver):
    driver = create_driver()
    view = open_view(driver)
    driver.workspace.model_editor.set_weights(np.diag([9.0, 0, -1]), np.ones(3, bool))
    driver.wait_until_idle()
    image = to_rgb_array(view.grab().toImage())
    widths = []
    for edge, strongest_channel in ((Edge(0, 0, 0), 2), (Edge(0, 2, 2), 0)):
        x, y = view.chart.layout.get_edge_line(edge).pointAt(0.4).toPoint().toTuple()
        assert image[y, x].argmax() == strongest_channel
        widths.append((image[y - 8 : y + 8, x].min(axis=1) < 240).sum())
    assert widths[0] > 1.5 * widths[1]


def test_hidden_layer_edge_is_draggable(create_driver):
    driver = create_driver("xor")
    view = open_view(driver, hidden=(2,))
    before = driver.scene.run.model.layers[0]
    drag_up(driver, view, Edge(0, 0, 0), -50)
    change = driver.scene.run.model.layers[0] - before
    assert change[0, 0] == pytest.approx(-1, abs=0.01)
    assert np.count_nonzero(change) == 1
    driver.trigger_action("undo")
    assert np.array_equal(driver.scene.run.model.layers[0], before)


def test_hovered_unit_is_overlaid_on_plot(create_driver, read_texts):
    driver = create_driver("xor")
    view = open_view(driver, hidden=(2,))
    for column, weight in enumerate((1, 1, -1)):
        driver.workspace.model_editor.set_hidden_weight(0, 1, column, weight)
    driver.workspace.set_display_options(query_point=(2, 1))
    driver.wait_until_idle()
    before = driver.grab_plot()
    hover_view(driver, view, view.chart.layout.get_node_rect(Node(0, 1)).center())
    assert driver.workspace.interaction.hovered_unit == (0, 1)
    assert "h₂ = 2.000" in read_texts(view)
    assert driver.get_color_at(-5.5, -5.5).min() == 255
    assert driver.get_color_at(5.5, 5.5)[0] < 210
    driver.send_event(view, QEvent(QEvent.Leave))
    driver.wait_until_idle()
    assert np.array_equal(driver.grab_plot(), before)


def test_removed_unit_clears_hover_state(create_driver):
    driver = create_driver("xor")
    view = open_view(driver, hidden=(4, 4))
    hover_view(driver, view, view.chart.layout.get_node_rect(Node(1, 3)).center())
    driver.workspace.model_editor.update_settings(hidden=())
    driver.wait_until_idle()
    driver.grab_plot()
    assert view.chart.hovered_node is None


def test_keyboard_selects_units_and_edits_weights(create_driver):
    driver = create_driver("xor")
    view = open_view(driver, hidden=(3,))
    view.setFocus()
    driver.press_keys("Down", "Down")
    assert driver.workspace.interaction.hovered_unit == (0, 1)
    before = driver.weights
    driver.press_keys("Right", "Shift+Right", "Shift+Left", "Shift+Up")
    assert driver.weights[1, -1] == pytest.approx(before[1, -1] + 0.1, abs=0.01)
    assert np.count_nonzero(driver.weights - before) == 1


def test_uninitialized_model_and_inactive_class_show_no_values(create_driver, read_texts):
    driver = create_driver()
    view = open_view(driver)
    driver.workspace.model_editor.update_settings(start="zero")
    driver.workspace.dataset_editor.add_class()
    driver.wait_until_idle()
    assert read_texts(view, view.chart.layout.outputs.rects) == ["0.3333"] * 3 + ["–"]
    driver.workspace.model_editor.update_settings(hidden=(4,))
    driver.wait_until_idle()
    drag_up(driver, view, Edge(0, 0, 0), 30)
    assert driver.scene.run.needs_initialization
    assert read_texts(view, view.chart.layout.outputs.rects) == ["–"] * 4


@pytest.mark.parametrize("class_count", [0, 1, 2, 32])
@pytest.mark.parametrize("settings", [{}, {"degree": 6}, {"hidden": (64, 64, 64)}])
def test_degenerate_scenes_can_be_drawn_and_edited(
    create_driver, read_texts, class_count, settings
):
    driver = create_driver(size=(1024, 700))
    labels = np.arange(3 * class_count) // 3
    xy = np.random.default_rng(0).normal([1.7e9, 0], [1e6, 1e-4], (len(labels), 2)).T
    dataset = Dataset.from_arrays(
        xy, labels, [f"class {k}" for k in range(class_count)], equal_axes=False
    )
    scene = Scene.from_dataset(dataset, Settings(**settings))
    driver.workspace.navigator.open_document(
        Document(replace(scene, run=scene.run.initialize_weights()))
    )
    view = open_view(driver)
    view.setFocus()
    driver.press_keys("Down", "Shift+Right", "Shift+Up", "Down")
    if class_count:
        driver.workspace.model_editor.set_weight(0, -1, -1e99)
        driver.wait_until_idle()
    assert "softmax" in read_texts(view)
    assert not {"nan", "inf"} & set(read_texts(view))


def test_svg_export_has_text_values_and_no_raster_image(tmp_path):
    path = tmp_path / "network.svg"
    options = [
        "--start",
        "zero",
        "--steps",
        "0",
        "--at",
        "1,0",
        "--panels",
        "network",
        "-o",
        str(path),
    ]
    assert main(["export", "blobs3", *options]) == 0
    svg_texts = [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]
    assert svg_texts.count("0.3333") == 3
    assert "softmax" in svg_texts
    assert "<image" not in path.read_text("utf-8")
