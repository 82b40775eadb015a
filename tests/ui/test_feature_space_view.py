"""Test the feature space view, which plots the inputs of the softmax layer."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter
from window_driver import to_rgb_array

from visualizer.cli import main
from visualizer.export.page import PageOptions, paint_page
from visualizer.model.training.settings import TWO_UNIT_HIDDEN_SIZES, Settings
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene
from visualizer.storage.builtin_datasets import make_dataset


def open_view(create_driver, source="rings"):
    driver = create_driver(source)
    driver.trigger_action("explain_inside")
    return driver, driver.central_widget.panel_area.get_view("inside")


def create_trained_scene(dataset, step_count, **settings):
    scene = Scene.from_dataset(dataset, Settings().with_changes(**settings))
    run = scene.run.initialize_weights()
    for _ in range(step_count):
        run = run.take_step()
    return replace(scene, run=run)


def with_layers(scene, *layers):
    model = replace(scene.run.model, layers=tuple(np.array(layer, float) for layer in layers))
    return replace(scene, run=scene.run.apply_edit(scene.run.problem, model))


def show_scene(driver, scene):
    driver.workspace.navigator.open_document(Document(scene))
    driver.wait_until_idle()


def get_drawn_points(chart):
    """Return the data coordinates of the markers in `chart`, with shape (point_count, 2)."""
    return np.array(
        [chart.transform.map_to_data(QPointF(*pixel)) for pixel in chart.point_layer.pixels.T]
    )


def map_to_view(view, position):
    return (
        view.chart.transform.map_to_pixel(position) + view.chart.plot_rect.topLeft()
    ) * view.ui_style.scale


def get_region_label(chart, pixel):
    for region in chart.compute_regions(chart.projected_sample).regions:
        corners = region.outlines[0]
        ax, ay = (np.roll(corners, -1, axis=0) - corners).T
        bx, by = (pixel - corners).T
        if (ax * by - ay * bx >= 0).all():
            return region.label
    return None


def create_lecture_xor_scene():
    dataset = Dataset.from_arrays(
        np.array([[0, 1, 0, 1], [0, 0, 1, 1]]), np.array([0, 1, 1, 0]), "AB"
    )
    hidden = [[1, 1, 0], [1, 1, -1]]
    output = [[0, 0, 0], [1, -2, -0.5]]
    return with_layers(create_trained_scene(dataset, 0, hidden=(2,)), hidden, output)


def test_hidden_layer_makes_xor_linearly_separable(create_driver):
    driver, view = open_view(create_driver)
    show_scene(driver, create_lecture_xor_scene())
    chart = view.chart
    assert get_drawn_points(chart) == pytest.approx(np.array([[0, 0], [1, 0], [1, 0], [2, 1]]))
    (boundary,) = chart.compute_regions(chart.projected_sample).boundaries
    for endpoint in boundary.line:
        h1, h2 = chart.transform.map_to_data(QPointF(*endpoint))
        assert h1 - 2 * h2 == pytest.approx(0.5)
    assert (chart.bottom_axis.title, chart.left_axis.title) == ("Hidden unit h₁", "Hidden unit h₂")
    image = to_rgb_array(view.grab().toImage())
    for position, label in (((0, 0), 0), ((1, 0), 1), ((2, 1), 0)):
        pixel = map_to_view(view, position)
        color = QColor(driver.scene.dataset.classes[label].color)
        neighborhood = image[
            int(pixel.y()) - 5 : int(pixel.y()) + 5, int(pixel.x()) - 5 : int(pixel.x()) + 5
        ]
        assert (neighborhood == color.getRgb()[:3]).all(axis=2).any()


def test_query_point_is_synchronized_with_plot(create_driver):
    driver, view = open_view(create_driver)
    show_scene(driver, create_lecture_xor_scene())
    driver.hover_plot(0.3, 1.5)
    chart = view.chart
    displayed_position = chart.transform.map_to_data(
        chart.get_query_point_pixel(chart.render_state)
    )
    assert displayed_position == pytest.approx((1.8, 0.8), abs=0.06)
    driver.drag_mouse(view.viewport(), [map_to_view(view, (2, 1))])
    assert driver.scene.display.query_point == (1, 1)
    view.setFocus()
    for expected in ((1, 0), (0, 1), (0, 0), (0, 0)):
        driver.press_keys("Left")
        assert driver.scene.display.query_point == expected
    driver.press_keys("Delete")
    assert driver.scene.display.query_point is None
    assert len(driver.scene.dataset) == 4


def test_linear_model_offers_two_presets_that_separate_rings(create_driver):
    driver, view = open_view(create_driver)
    assert "features are the inputs" in view.chart.message
    for button, architecture in (
        (view.quadratic_button, (2, ())),
        (view.two_units_button, (1, (25, 2))),
    ):
        driver.click_widget(button)
        driver.advance_training(10)
        assert driver.scene.settings.architecture == architecture
        assert button.isChecked()
        regions = [get_region_label(view.chart, pixel) for pixel in view.chart.point_layer.pixels.T]
        assert regions == driver.scene.dataset.labels.tolist()
    driver.click_widget(view.two_units_button)
    assert "features are the inputs" in view.chart.message


@pytest.mark.parametrize("seed", range(12))
def test_two_unit_preset_learns_rings(seed):
    scene = create_trained_scene(
        make_dataset("rings", seed=seed), 400, hidden=TWO_UNIT_HIDDEN_SIZES, seed=seed
    )
    assert not scene.run.misclassified.any()


def test_wide_layers_use_he_initialization():
    problem = create_trained_scene(make_dataset("rings"), 0, hidden=(2, 3)).run.problem
    rng = np.random.default_rng(0)
    rng.normal(0, 1, (2, 3))
    assert (problem.create_initial_layers(3)[1] == rng.normal(0, 1, (3, 3))).all()


def test_polynomial_features_are_projected_to_logit_differences(create_driver):
    driver, view = open_view(create_driver)
    show_scene(driver, create_trained_scene(make_dataset("penguins"), 30, degree=2))
    x1, x2 = driver.scene.dataset.xy
    z = driver.weights @ [x1, x2, x1**2, x1 * x2, x2**2, np.ones_like(x1)]
    assert get_drawn_points(view.chart) == pytest.approx(np.diff(z, axis=0).T)
    assert view.chart.bottom_axis.title == "z(Chinstrap) − z(Adelie)"
    assert "5 features" in view.chart.caption


@pytest.mark.parametrize(
    ("name", "hidden"), [("xor", (8,)), ("blobs6", (8, 2)), ("stripes", (1,)), ("spiral", (8,))]
)
def test_every_point_lies_in_its_predicted_region(create_driver, name, hidden):
    driver, view = open_view(create_driver)
    show_scene(driver, create_trained_scene(make_dataset(name), 80, hidden=hidden))
    regions = [get_region_label(view.chart, pixel) for pixel in view.chart.point_layer.pixels.T]
    assert (
        regions
        == driver.scene.run.model.compute_logits(driver.scene.dataset.xy).argmax(axis=0).tolist()
    )


def test_pinned_query_point_selects_three_classes(create_driver):
    driver, view = open_view(create_driver)
    show_scene(driver, create_trained_scene(make_dataset("blobs6"), 60, degree=2))
    assert set(view.chart.point_layer.labels) == {0, 1, 2}
    assert "3 of the 6" in view.chart.caption
    driver.workspace.set_display_options(query_point=(3, -1.5), heatmap_class=0)
    driver.wait_until_idle()
    assert set(view.chart.point_layer.labels) == {3, 4, 5}
    z = driver.scene.run.model.compute_logits(view.chart.projected_sample.input_dataset.xy)
    regions = [get_region_label(view.chart, pixel) for pixel in view.chart.point_layer.pixels.T]
    assert regions == (3 + z[3:].argmax(axis=0)).tolist()


@pytest.mark.parametrize(
    "settings", [{"hidden": (25, 2)}, {"degree": 2, "optimizer": "sgd", "batch_size": 4}]
)
def test_view_range_is_stable_during_training(create_driver, settings):
    driver, view = open_view(create_driver)
    show_scene(driver, create_trained_scene(make_dataset("rings"), 0, **settings).start_training())
    views = []
    plot_rects = set()
    for _ in range(250):
        driver.workspace.model_editor.advance_run(driver.scene.run, driver.scene.run.take_step())
        view.update_view(driver.workspace.render_state)
        views.append(view.chart.transform.view)
        plot_rects.add(view.chart.plot_rect.getRect())
    assert len(plot_rects) == 1
    view_deltas = np.diff(views, axis=0)
    assert (view_deltas[100:] == 0).all(axis=1).mean() > 0.6
    for edge in view_deltas.T:
        assert np.count_nonzero(np.diff(np.sign(edge[edge != 0]))) <= 2


@pytest.mark.parametrize("settings", [{"hidden": (2,)}, {"hidden": (8,)}, {"degree": 6}])
def test_degenerate_scenes_are_drawn_or_explained(create_driver, settings):
    driver, view = open_view(create_driver)
    rings = make_dataset("rings")
    rng = np.random.default_rng(0)
    for scene in (
        create_trained_scene(Dataset.create_empty(), 0, **settings),
        create_trained_scene(rings.without_points(rings.labels > 0), 0, **settings),
        Scene.from_dataset(rings, Settings().with_changes(**settings)),
    ):
        show_scene(driver, scene)
        assert view.chart.message
        assert not view.grab().isNull()
    base_scene = create_trained_scene(rings, 3, **settings)
    *hidden, output = base_scene.run.model.layers
    large_dataset = Dataset.from_arrays(
        rng.normal(size=(2, 9_000)), np.arange(9_000) % 32, DEFAULT_CLASS_NAMES[:32]
    )
    for scene in (
        with_layers(base_scene, *hidden, output * 1e99),
        with_layers(base_scene, *(layer * 1e99 for layer in hidden), output),
        with_layers(base_scene, *hidden, output * 0),
        create_trained_scene(rings.without_points(rings.labels == 1), 3, **settings),
        create_trained_scene(
            replace(rings, xy=rings.xy * 1e4 + 1.7e9, equal_axes=False), 3, **settings
        ),
        create_trained_scene(large_dataset, 3, test_fraction=0.2, **settings),
    ):
        show_scene(driver, scene.with_display_options(query_point=(1e6, 0)))
        assert not view.chart.message
        assert not view.grab().isNull()
    assert "A sample of" in view.chart.caption


def test_svg_export_has_no_raster_image(qapp, tmp_path):
    path = tmp_path / "inside.svg"
    options = ["--hidden", "25,2", "--steps", "200", "--shading", "flat", "--panels", "inside"]
    assert main(["export", "rings", *options, "-o", str(path)]) == 0
    text = path.read_text("utf-8")
    assert "Hidden unit h" in text
    assert "<image" not in text


def test_export_includes_pinned_query_point(qapp):
    scene = create_trained_scene(make_dataset("rings"), 30, degree=2)
    page = PageOptions(panels=("inside",))

    def render_image(query_point):
        image = QImage(*page.size, QImage.Format_RGB32)
        with QPainter(image) as painter:
            paint_page(painter, [scene.with_display_options(query_point=query_point)], page)
        return to_rgb_array(image)

    rows, columns = np.nonzero((render_image((1.0, 2.0)) != render_image(None)).any(axis=2))
    assert len(rows)
    assert max(np.ptp(rows), np.ptp(columns)) < 100  # only the crosshair
