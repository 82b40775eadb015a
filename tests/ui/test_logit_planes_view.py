"""Test the logit planes view and its exports."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from window_driver import parse_displayed_number, softmax, to_rgb_array

from visualizer.cli import main
from visualizer.model.regions.mesh import SurfaceMesh
from visualizer.rendering.panels.logit_planes.surfaces import SurfacePainter

LECTURE_WEIGHTS = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1]])  # z = (x₁, x₂, 1)


def open_view(create_driver, *arguments, weights=None, **options):
    driver = create_driver(*arguments, **options)
    driver.trigger_action("explain_planes")
    if weights is not None:
        driver.workspace.model_editor.set_weights(weights, np.ones(len(weights), bool))
    view = driver.central_widget.panel_area.get_view("planes")
    finish_animations(driver, view)
    return driver, view


def finish_animations(driver, view):
    """Advance the running animations of `view` to their end, and fire its idle timer."""
    driver.wait_until_idle()
    for animation in (view.morph_animation, view.rescale_animation):
        if animation.state() == animation.State.Running:
            animation.setCurrentTime(animation.duration())
    driver.wait_until_idle()
    view.idle_timer.stop()
    view.idle_timer.timeout.emit()
    driver.wait_until_idle()


def grab_view(view):
    return to_rgb_array(view.grab().toImage())


def read_intersection_values(view):
    intersections = sorted(
        view.chart.create_query_line().intersections,
        key=lambda intersection: intersection.point_class.name,
    )
    return [parse_displayed_number(intersection.value_text) for intersection in intersections]


def get_surface_color(view, position, z):
    """Return the darkest pixel near the projection of the largest logit in `z` at `position`."""
    chart = view.chart
    floor_pixel = chart.floor.transform.to_pixels(np.array(position, float)[:, None])[:, 0]
    x, y = chart.camera.project(
        floor_pixel, chart.height_scale.compute_heights(np.array(z, float)).max()
    ).astype(int)
    neighborhood = grab_view(view)[y - 1 : y + 2, x - 1 : x + 2].reshape(-1, 3)
    return neighborhood[neighborhood.sum(axis=1).argmin()]


def test_lecture_ridges_intersect_above_1_1(create_driver):
    driver, view = open_view(create_driver, weights=LECTURE_WEIGHTS)
    for x1, x2 in [(1, 1), (3, 3), (1, -2), (-2, 1)]:
        assert get_surface_color(view, (x1, x2), (x1, x2, 1)).max() < 110  # foreground color
    for (x1, x2), channel in [((-1, 4), 0), ((4, 0), 2), ((-3, -3), 1)]:  # amber, blue, green
        color = get_surface_color(view, (x1, x2), (x1, x2, 1))
        assert color.argmax() == channel
        assert color.max() > 150
    driver.workspace.set_display_options(query_point=(1, 1))
    driver.wait_until_idle()
    assert (
        len(
            {
                intersection.pixel.toTuple()
                for intersection in view.chart.create_query_line().intersections
            }
        )
        == 1
    )


@pytest.mark.parametrize("offset", [(0, 0, 0), (2, -3, 5)])
def test_adding_same_weights_to_all_classes_preserves_probabilities(create_driver, offset):
    driver, view = open_view(create_driver, weights=LECTURE_WEIGHTS + offset)
    driver.workspace.set_display_options(query_point=(1, 0))
    driver.wait_until_idle()
    assert read_intersection_values(view) == [z + offset[0] + offset[2] for z in (1, 0, 1)]
    driver.click_widget(
        view.probabilities_check_box, QPointF(8, view.probabilities_check_box.height() / 2)
    )
    finish_animations(driver, view)
    assert read_intersection_values(view) == [0.4223, 0.1554, 0.4223]


def test_query_line_follows_pointer_without_repainting_surfaces(create_driver, monkeypatch):
    driver, view = open_view(create_driver, weights=LECTURE_WEIGHTS)
    before = grab_view(view)
    driver.hover_plot(0, 0)
    monkeypatch.setattr(SurfacePainter, "paint_facets", lambda *_: pytest.fail("painted again"))
    driver.hover_plot(5, -4)  # away from the points, to which the pointer snaps
    monkeypatch.undo()
    assert read_intersection_values(view) == pytest.approx([5, -4, 1], abs=0.05)
    assert (grab_view(view) != before).any()
    driver.workspace.set_display_options(query_point=(50, 0))
    driver.wait_until_idle()
    assert view.chart.create_query_line() is None


def test_morph_animation_reverses_midway(create_driver):
    driver, view = open_view(create_driver, weights=LECTURE_WEIGHTS)
    before = grab_view(view)
    view.setFocus()
    driver.press_keys("Space")
    assert driver.scene.display.show_probability_surfaces
    assert not driver.scene.is_playing
    view.morph_animation.setCurrentTime(view.morph_animation.duration() // 2)
    assert view.chart.height_scale.morph == pytest.approx(0.5)
    view.probabilities_check_box.click()
    view.update_view(driver.session.render_state)
    assert view.chart.height_scale.morph == pytest.approx(0.5)
    finish_animations(driver, view)
    assert (grab_view(view) == before).all()


def test_drag_and_arrow_keys_rotate_camera(create_driver):
    driver, view = open_view(create_driver, weights=LECTURE_WEIGHTS)
    driver.drag_mouse(view.viewport(), [QPointF(100, 100), QPointF(150, 110), QPointF(200, 125)])
    assert driver.scene.display.camera_angles == pytest.approx((10, 38))
    view.setFocus()
    driver.press_keys("Left", "Up")
    assert driver.scene.display.camera_angles == pytest.approx((5, 33))
    driver.drag_mouse(view.viewport(), [QPointF(100, 100), QPointF(1100, 900)])
    assert driver.scene.display.camera_angles == pytest.approx((45, 90))
    driver.click_widget(view.reset_button)
    assert driver.scene.display.camera_angles == (-30, 28)


def test_logit_range_only_grows_in_training_and_is_fixed_in_rewind(create_driver):
    driver, view = open_view(create_driver, "overlap")
    driver.configure(optimizer="sgd", lr=0.5)
    driver.workspace.model_editor.start_training()
    logit_ranges = []
    for _ in range(60):
        driver.advance_training(0.1)
        logit_ranges.append(view.chart.logit_range)
    assert len(set(logit_ranges[30:])) <= 3
    assert logit_ranges == sorted(logit_ranges, key=lambda logit_range: logit_range.length)
    driver.workspace.model_editor.rewind_to_step(2)
    driver.wait_until_idle()
    early_range = view.chart.logit_range
    driver.workspace.model_editor.rewind_to_step(8)
    driver.wait_until_idle()
    assert view.chart.logit_range == early_range


@pytest.mark.parametrize("source", ["blobs2", "blobs10", "penguins"])
@pytest.mark.parametrize("settings", [{}, {"degree": 6}, {"hidden": (8, 8)}])
def test_every_model_is_drawn_with_correct_probabilities(create_driver, source, settings):
    driver, view = open_view(create_driver, source)
    driver.workspace.model_editor.update_settings(**settings)
    driver.wait_until_idle()
    driver.workspace.model_editor.start_training()
    driver.advance_training(0.5)
    driver.workspace.model_editor.pause_training()
    x = driver.scene.dataset.xy[:, :1]
    driver.workspace.set_display_options(query_point=tuple(x[:, 0]), show_probability_surfaces=True)
    finish_animations(driver, view)
    expected = softmax(driver.scene.run.model.compute_logits(x)[:, 0])
    assert sorted(read_intersection_values(view)) == pytest.approx(sorted(expected), abs=6e-5)
    driver.workspace.model_editor.set_weights(
        driver.weights * 1e90, driver.scene.run.model.active_mask
    )
    for show_probabilities, camera in [(True, (0, 0)), (False, (90, 90)), (False, (135, 10))]:
        driver.workspace.set_display_options(
            show_probability_surfaces=show_probabilities, camera_angles=camera
        )
        finish_animations(driver, view)
        assert grab_view(view).std() > 5


def test_caption_explains_degenerate_scenes(create_driver):
    driver, view = open_view(create_driver)
    driver.workspace.model_editor.update_settings(start="zero")
    driver.wait_until_idle()
    assert "coincide" in view.chart.get_caption()
    driver.workspace.model_editor.update_settings(hidden=(4,))
    driver.hover_plot(0, 0)
    assert "no weights" in view.chart.get_caption()
    assert view.chart.create_query_line() is None
    driver.workspace.model_editor.update_settings(hidden=())
    driver.workspace.dataset_editor.clear_points()
    driver.wait_until_idle()
    assert "Add points" in view.chart.get_caption()
    driver.click_plot(1, 1)
    assert "second class" in view.chart.get_caption()


def test_mesh_tiles_grid_and_ridges_follow_boundary():
    nodes = np.stack(np.meshgrid(*[np.linspace(-2, 2, 41)] * 2), axis=2)
    squares = (nodes.reshape(-1, 2) ** 2).sum(axis=1)
    mesh = SurfaceMesh(nodes, np.array([squares, np.full_like(squares, 1.5)]))
    mesh.merge_flat_facets(np.maximum(squares, 1.5), 1e-9)
    x, y = mesh.vertices[mesh.facets].T
    areas = (x * np.roll(y, -1, axis=0) - y * np.roll(x, -1, axis=0)).sum(axis=0) / 2
    assert areas.sum() == pytest.approx(16)
    assert areas[mesh.predicted_rows == 1].sum() == pytest.approx(1.5 * np.pi, rel=0.01)
    assert np.hypot(*mesh.vertices[mesh.ridges].T) == pytest.approx(1.5**0.5, abs=0.005)


def test_ridge_probabilities_are_equal_at_subcell_transition():
    nodes = np.stack(np.meshgrid(*[np.linspace(-2, 2, 9)] * 2), axis=2)
    squares = 1e4 * (nodes.reshape(-1, 2) ** 2).sum(axis=1)
    mesh = SurfaceMesh(nodes, np.array([squares, np.full_like(squares, 1.5e4)]))
    assert mesh.average_crossings(softmax(mesh.crossing_logits)) == pytest.approx(0.5)


@pytest.mark.parametrize("options", [[], ["--degree", "2"]])
def test_export_has_no_raster_image(qapp, tmp_path, options):
    svg = tmp_path / "planes.svg"
    pdf = tmp_path / "planes.pdf"
    for path in (svg, pdf):
        command = ["export", "rings", "--panels", "planes", "--at", "1,0", *options]
        assert main([*command, "-o", str(path)]) == 0
    assert "<image" not in svg.read_text("utf-8")
    assert ("logit surfaces" if options else "straight lines") in svg.read_text("utf-8")
    assert b"/Image\n" not in pdf.read_bytes()
    assert b"/Subtype/Image" not in pdf.read_bytes()


def test_reopened_view_starts_at_current_logit_range(create_driver):
    driver = create_driver()
    driver.workspace.model_editor.set_weights(1e9 * np.eye(3), np.zeros(3, bool))
    driver.trigger_action("explain_planes")
    driver.trigger_action("explain_network")
    driver.workspace.model_editor.set_weights(np.eye(3), np.zeros(3, bool))
    driver.trigger_action("explain_planes")
    assert (
        driver.central_widget.panel_area.get_view("planes").chart.height_scale.logit_range.length
        < 100
    )
