"""Test the first screen, the panel chooser, the Train button and the learning rate control."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QLineEdit,
    QTableView,
)
from window_driver import parse_displayed_number, softmax

from visualizer.common.number_formatting import format_loss

CONTROL_TYPES = (QAbstractButton, QAbstractScrollArea, QAbstractSlider, QComboBox, QLineEdit)


def get_window_rect(widget):
    return QRect(widget.mapTo(widget.window(), widget.rect().topLeft()), widget.size())


def list_tab_stops(driver):
    """Return the widgets that Tab visits, starting with the Datasets button."""
    stops = [driver.central_widget.toolbar.datasets_button]
    stops[0].setFocus()
    while stops[-1].focusNextChild() and QApplication.focusWidget() not in stops:
        stops.append(QApplication.focusWidget())
    return stops


def read_training_state(driver):
    central_widget = driver.central_widget
    return (
        central_widget.training_controls.buttons.train_button.text(),
        central_widget.metrics_bar.status_label.text(),
    )


def click_train(driver):
    driver.click_widget(driver.central_widget.training_controls.buttons.train_button)


def test_first_screen_meets_control_budget_and_tab_follows_core_job(create_driver):
    driver = create_driver(size=(1024, 700))
    driver.click_plot(5, 5)
    driver.click_plot(4, 4)
    driver.press_keys("Ctrl+Z", "Right")  # enables both Undo and Redo
    central_widget = driver.central_widget
    controls = [
        control
        for control_type in CONTROL_TYPES
        for control in central_widget.findChildren(control_type)
        if control.isVisible() and not isinstance(control.parent(), QComboBox)
    ]
    assert len(controls) <= 24
    stops = list_tab_stops(driver)
    assert len(stops) <= 22
    core_job = [
        central_widget.class_list,
        central_widget.plot_view,
        central_widget.training_controls.buttons.train_button,
        central_widget.training_controls.rate_field,
        central_widget.panel_area.chooser,
        central_widget.toolbar.output_buttons[-1],
    ]
    assert [stop for stop in stops if stop in core_job] == core_job
    assert stops[-1] is core_job[-1]
    assert central_widget.toolbar.datasets_button.content is None
    assert central_widget.training_controls.settings_button.content is None


@pytest.mark.parametrize("size", [(1024, 700), (1920, 1080)])
def test_every_panel_leaves_classes_plot_and_full_loss_curve_visible(create_driver, size):
    driver = create_driver(size=size)
    central_widget = driver.central_widget
    loss_size = central_widget.loss_view.size()
    train_rect = get_window_rect(central_widget.training_controls)
    chooser_rect = get_window_rect(central_widget.panel_area.chooser)
    assert loss_size.height() >= 200
    for panel_id in ("network", "planes", "landscape", "step", "points", "weights", "probe"):
        view = driver.open_tab(panel_id)
        assert view.isVisible()
        assert central_widget.class_list.isVisible()
        assert central_widget.loss_view.isVisible()
        assert central_widget.loss_view.width() >= loss_size.width()
        assert central_widget.loss_view.height() == loss_size.height()
        assert get_window_rect(central_widget.training_controls) == train_rect
        assert get_window_rect(central_widget.panel_area.chooser) == chooser_rect
        assert get_window_rect(central_widget.plot_view).contains(driver.window.rect().center())
        if panel_id not in ("weights", "probe"):
            assert min(view.width(), view.height()) >= 360, panel_id


def test_documented_shortcuts_select_and_close_panels(create_driver):
    driver = create_driver()
    chooser = driver.central_widget.panel_area.chooser
    titles = ["Network", "Logit Planes", "Loss Landscape", "Feature Space", "Points"]
    for number, title in enumerate(titles, 1):
        driver.press_keys(f"Ctrl+{number}")
        assert chooser.currentText() == title
    driver.press_keys("Ctrl+5")
    assert chooser.currentText() == "Prediction"


def test_splitter_position_persists_across_launches(create_driver):
    driver = create_driver()
    width = driver.central_widget.sidebar.width()
    handle = driver.central_widget.main_splitter.handle(1)
    driver.drag_mouse(handle, [QPointF(2, 100), QPointF(-98, 100)])
    assert driver.central_widget.sidebar.width() == pytest.approx(width + 100, abs=3)
    driver.press_keys("Ctrl+Q")
    assert create_driver().central_widget.sidebar.width() == pytest.approx(width + 100, abs=3)


def test_train_button_and_status_match_training_state(create_driver):
    driver = create_driver("overlap")
    driver.session.training_controller.timer.blockSignals(True)
    assert read_training_state(driver) == ("Train", "Untrained")
    click_train(driver)
    assert read_training_state(driver) == ("Pause", "Training")
    click_train(driver)
    assert read_training_state(driver) == ("Train", "Paused")
    driver.press_keys("Space", "S")
    assert read_training_state(driver) == ("Train", "Converged")
    click_train(driver)
    assert read_training_state(driver) == ("Pause", "Training")
    assert driver.scene.run.step == 0
    driver.configure(l2=100)
    driver.enter_learning_rate(30)
    driver.advance_training(8)
    assert read_training_state(driver) == ("Train", "Diverged")


def test_learning_rate_runs_gradient_descent_and_keeps_previous_curve(create_driver):
    driver = create_driver()
    driver.session.training_controller.timer.blockSignals(True)
    rate_field = driver.central_widget.training_controls.rate_field
    assert rate_field.currentText() == "Automatic"
    driver.press_keys("Right")
    initial_weights = driver.weights
    dataset = driver.scene.dataset
    inputs = np.vstack([dataset.xy, np.ones(len(dataset))])
    errors = softmax(initial_weights @ inputs) - np.eye(3)[dataset.labels].T
    gradient = errors @ inputs.T / len(dataset)
    for curve_count, rate in enumerate((0.001, 3)):
        driver.select_option(rate_field, str(rate))
        assert driver.scene.is_training == bool(curve_count)  # only a restart starts training
        driver.press_keys("Right")
        assert driver.weights == pytest.approx(initial_weights - rate * gradient)
        assert len(driver.scene.reference_curves) == curve_count
    driver.select_option(rate_field, "Automatic")
    assert driver.scene.settings.optimizer == "auto"
    assert [curve.settings.lr for curve in driver.scene.reference_curves] == [0.001, 3]
    driver.enter_learning_rate("fast")
    assert "cannot be “fast”" in driver.status_text
    assert rate_field.currentText() == "Automatic"


def test_undo_restores_reference_curve_evicted_by_new_learning_rate(create_driver):
    driver = create_driver()
    driver.session.training_controller.timer.blockSignals(True)
    driver.press_keys("Right", *["Right", "K"] * 5)
    curves = driver.scene.reference_curves
    driver.enter_learning_rate(0.3)
    assert len(curves) == 5 and curves[0] not in driver.scene.reference_curves
    driver.trigger_action("undo")
    assert driver.scene.reference_curves == curves


def test_new_learning_rate_restarts_from_typed_weights_with_selected_optimizer(create_driver):
    driver = create_driver()
    driver.session.training_controller.timer.blockSignals(True)
    driver.configure(optimizer="adam")
    driver.workspace.model_editor.set_weight(0, 0, 7)
    typed_weights = driver.weights
    driver.press_keys("Right", "Right")
    driver.enter_learning_rate(0.25)
    assert (driver.scene.settings.optimizer, driver.scene.settings.lr) == ("adam", 0.25)
    assert (driver.weights == typed_weights).all()


def test_clear_starts_new_run_and_undo_restores_it(create_driver):
    driver = create_driver()
    driver.press_keys("S")
    weights = driver.weights
    driver.trigger_action("clear")
    assert (driver.points, driver.scene.run.last_step) == ([], 0)
    assert read_training_state(driver) == ("Train", "Needs data")
    driver.press_keys("Ctrl+Z")
    assert len(driver.points) == 90
    assert (driver.weights == weights).all()
    driver.workspace.model_editor.set_weight(0, 0, 7)
    driver.trigger_action("clear")
    assert driver.weights[0, 0] == 7


def test_setting_is_committed_when_popup_closes_during_training(create_driver):
    driver = create_driver()
    driver.press_keys("Space")
    settings_panel = driver.open_settings()
    driver.fill_field(settings_panel.fields["l2"], "0.25")
    driver.advance_training(0.5)
    assert QApplication.focusWidget() is settings_panel.fields["l2"]
    settings_panel.window().close()
    assert driver.scene.settings.l2 == 0.25


def test_chips_wrap_and_stay_in_place_while_points_are_added(create_driver):
    driver = create_driver(size=(1024, 700))
    class_bar = driver.central_widget.primary_area.class_bar
    class_list = class_bar.class_list
    for _ in range(9):
        driver.click_widget(class_bar.add_button)
    chip_rects = [class_list.visualItemRect(class_list.item(row)) for row in range(12)]
    assert all(map(class_list.viewport().rect().contains, chip_rects))
    for x in range(-5, 6):
        driver.click_plot(x, 4)
    assert driver.scene.dataset.class_counts[11] == 11
    assert [class_list.visualItemRect(class_list.item(row)) for row in range(12)] == chip_rects


def test_legend_lists_misclassified_symbol_only_while_it_is_drawn(create_driver):
    driver = create_driver("overlap")
    legend = driver.central_widget.primary_area.class_bar.legend
    assert legend.accessibleName() == ""
    driver.press_keys("S")
    assert legend.accessibleName() == "misclassified"


def test_image_dataset_replaces_plot_and_filters_chooser(create_driver):
    driver = create_driver()
    central_widget = driver.central_widget
    chooser = central_widget.panel_area.chooser
    driver.open_tab("network")
    driver.trigger_action("data_digits")
    driver.press_keys("Space")
    assert central_widget.primary_area.get_view("weight-images").isVisible()
    assert not central_widget.plot_view.isVisible()
    assert not central_widget.primary_area.class_bar.add_button.isEnabled()
    assert chooser.findText("Network") == -1
    assert driver.session.is_panel_visible("probe")
    driver.trigger_action("data_xor")
    assert chooser.currentText() == "Network"
    assert QApplication.focusWidget() is central_widget.plot_view


def test_hovered_plot_survives_resize_after_image_dataset_opens(create_driver):
    driver = create_driver()
    plot_view = driver.central_widget.plot_view
    driver.send_mouse_event(
        QEvent.MouseMove, plot_view.viewport(), driver.map_to_widget(1, 1), Qt.NoButton
    )
    driver.window.action_registry["data_digits"].trigger()
    plot_view.resize(300, 300)  # before the redraw that hides the plot
    driver.wait_until_idle()
    assert driver.central_widget.primary_area.get_view("weight-images").isVisible()


def test_lesson_moves_training_buttons_to_toolbar(create_driver):
    driver = create_driver(size=(1024, 700))
    toolbar = driver.central_widget.toolbar
    assert not toolbar.training_buttons.isVisible()
    driver.trigger_action("lesson_boundaries")
    assert toolbar.training_buttons.isVisible()
    assert toolbar.layout().sizeHint().width() <= toolbar.width()


def test_slider_reports_its_value_and_shows_focus(create_driver):
    slider = create_driver().open_gallery().count_slider
    interface = QAccessible.queryAccessibleInterface(slider)
    assert (interface.role(), interface.text(QAccessible.Value)) == (QAccessible.Slider, "90")
    unfocused_image = slider.grab().toImage()
    slider.setFocus(Qt.TabFocusReason)
    assert slider.grab().toImage() != unfocused_image


def test_separable_data_reads_stopped_and_space_restarts_like_train_button(create_driver):
    driver = create_driver()
    driver.session.training_controller.timer.blockSignals(True)
    driver.press_keys("Ctrl+N")
    driver.click_plot(-2, 0)
    driver.press_keys("2")
    driver.click_plot(2, 1)
    driver.press_keys("S")
    assert read_training_state(driver) == ("Train", "Stopped")
    assert "no minimum" in driver.status_text
    assert driver.window.action_registry["play"].text() == "Train"
    driver.press_keys("Space")
    assert read_training_state(driver) == ("Pause", "Training")
    assert driver.scene.run.step == 0


def test_clear_removes_builtin_dataset_title_and_undo_restores_it(create_driver):
    driver = create_driver()
    driver.trigger_action("clear")
    assert driver.window.windowTitle().startswith("Untitled")
    driver.press_keys("Ctrl+Z")
    assert driver.window.windowTitle().startswith("3 clusters")
    assert driver.scene.dataset_parameters.name == "blobs3"


def test_typing_after_click_replaces_learning_rate(create_driver):
    driver = create_driver()
    driver.click_widget(driver.central_widget.training_controls.rate_field)
    driver.type_text("0.25")
    driver.press_keys("Return")
    assert driver.scene.settings.lr == 0.25


def test_points_panel_rounds_long_coordinates_but_edits_exact_ones(create_driver):
    driver = create_driver(size=(1024, 700))
    model = driver.open_tab("points").findChild(QTableView).model()
    x1 = driver.points[0][0]
    assert parse_displayed_number(model.index(0, 0).data()) == float(f"{x1:.5g}")
    assert float(model.index(0, 0).data(Qt.EditRole)) == x1


def test_small_loss_leaves_gap_before_accuracy(create_driver):
    label = create_driver(size=(1024, 700)).central_widget.metrics_bar.loss_label
    assert label.fontMetrics().horizontalAdvance(format_loss(2.1e-12)) + 6 <= label.width()
