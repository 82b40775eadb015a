"""Test the class list and the dataset gallery."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from window_driver import RIGHT

from visualizer.rendering import theme
from visualizer.storage.builtin_datasets import DATASETS, make_dataset


def click_class(driver, label, **options):
    class_list = driver.central_widget.class_list
    driver.click_widget(
        class_list.viewport(), class_list.visualItemRect(class_list.item(label)).center(), **options
    )


def get_listed_names(driver):
    return [
        driver.central_widget.class_list.item(row).text()
        for row in range(driver.central_widget.class_list.count())
    ]


def rename_class(driver, name):
    driver.press_keys("F2", "Backspace")
    driver.type_text(name)
    driver.press_keys("Return")


def test_digit_keys_select_class_or_add_next_class(create_driver):
    driver = create_driver()
    driver.press_keys("5")
    assert get_listed_names(driver) == list("ABC")
    assert driver.central_widget.class_list.currentRow() == 0
    driver.press_keys(*"4567890")
    driver.click_plot(5, 5)
    click_class(driver, 5)
    driver.click_plot(-5, 5)
    assert get_listed_names(driver) == list("ABCDEFGHIJ")
    assert driver.scene.dataset.labels[-2:].tolist() == [
        9,
        5,
    ]


def test_class_count_ranges_from_2_to_32_with_unique_styles(create_driver):
    driver = create_driver("blobs2")
    commands = driver.window.action_registry
    assert "at least two" in commands["remove_class"].toolTip()
    for _ in range(31):
        driver.trigger_action("add_class")
    classes = driver.scene.dataset.classes
    assert len(get_listed_names(driver)) == 32
    assert "at most 32" in commands["add_class"].toolTip()
    assert (
        len({point_class.color for point_class in classes})
        == len({point_class.marker for point_class in classes})
        == 32
    )
    for _ in range(31):
        driver.trigger_action("remove_class")
    assert driver.scene.dataset.classes == classes[:2]


def test_removing_class_preserves_other_classes(create_driver):
    driver = create_driver()
    driver.press_keys("S")
    dataset = driver.scene.dataset
    weights = driver.weights
    driver.press_keys("Shift+Space")
    click_class(driver, 0, button=RIGHT)
    driver.select_menu_item("Remove Class")
    assert get_listed_names(driver) == ["B", "C"]
    assert driver.scene.dataset.classes == dataset.classes[1:]
    assert driver.points == dataset.xy[:, dataset.labels > 0].T.tolist()
    assert (driver.weights == weights[1:]).all()


def test_class_menu_clears_recolors_and_renames(create_driver):
    driver = create_driver()
    driver.click_plot(5, 5)
    class_list = driver.central_widget.class_list

    def open_menu():
        chip_rect = class_list.visualItemRect(class_list.item(0))
        driver.click_widget(class_list.viewport(), QPointF(chip_rect.right() - 14, 14))

    open_menu()
    driver.select_menu_item("Color", "Red")
    assert driver.get_color_at(5, 5).tolist() == [0xE9, 0x2C, 0x1B]
    open_menu()
    driver.select_menu_item("Color", "Custom Color…")
    driver.dialog.setCurrentColor(QColor(1, 2, 3))
    driver.click_dialog_button("Ok")
    assert driver.get_color_at(5, 5).tolist() == [1, 2, 3]
    open_menu()
    driver.select_menu_item("Rename")
    driver.type_text("Cat")
    driver.press_keys("Return")
    open_menu()
    driver.select_menu_item("Clear Points")
    assert get_listed_names(driver)[0] == "Cat"
    assert driver.scene.dataset.class_counts.tolist() == [0, 30, 30]
    driver.trigger_action("clear")
    assert driver.points == []
    driver.press_keys(*["Ctrl+Z"] * 5)
    assert get_listed_names(driver)[0] == "A"
    assert driver.get_color_at(5, 5).tolist() == [0x37, 0x63, 0xEA]


def test_double_click_renames_class_and_restores_shortcuts(create_driver):
    driver = create_driver()
    click_class(driver, 1, click=QTest.mouseDClick)
    driver.type_text("Dog")
    driver.press_keys("Return", "Space")
    assert driver.scene.dataset.class_names == ["A", "Dog", "C"]
    assert driver.scene.is_playing


def test_pending_rename_is_committed_before_command(create_driver):
    driver = create_driver()
    driver.press_keys("F2")
    driver.type_text("Cat")
    driver.trigger_action("data_xor")
    driver.press_keys("Return")
    assert get_listed_names(driver) == ["A", "B"]
    driver.press_keys("Ctrl+Z")
    assert get_listed_names(driver) == ["Cat", "B", "C"]


def test_class_name_is_displayed_as_plain_text(create_driver, monkeypatch):
    monkeypatch.setattr(theme, "has_glyph", lambda _: True)
    driver = create_driver()
    driver.press_keys("Ctrl+N")
    driver.click_plot(0, 0)
    driver.press_keys("Space", "Space")
    size = driver.central_widget.plot_view.size()
    for name in ["<b>x</b> & y", "=1+1", "{name} %s", '猫 "🐈"', "w" * 3000]:
        rename_class(driver, name)
        assert get_listed_names(driver)[0] == driver.scene.dataset.class_names[0] == name
        assert name[:20] in driver.status_text
        assert driver.central_widget.plot_view.size() == size
        driver.hover_plot(0, 0)
        assert name in [row[0] for row in driver.read_table()]
    rename_class(driver, "<img src=x>")
    assert "&lt;img" in driver.central_widget.class_list.item(0).toolTip()


@pytest.mark.parametrize(("name", "reason"), [("B", "already called"), ("  ", "needs a name")])
def test_invalid_class_name_is_rejected_with_reason(create_driver, name, reason):
    driver = create_driver()
    rename_class(driver, name)
    assert get_listed_names(driver) == list("ABC")
    assert reason in driver.status_text
    assert QApplication.focusWidget() is driver.central_widget.plot_view
    assert not driver.workspace.document.is_modified


def test_thumbnail_opens_dataset_and_starts_training(create_driver):
    driver = create_driver()
    gallery = driver.open_gallery()
    for name, thumbnail in gallery.buttons.items():
        driver.click_widget(thumbnail)
        assert not gallery.isVisible()
        driver.open_gallery()
        assert driver.points == make_dataset(name).xy.T.tolist()
        assert driver.scene.is_training
        assert [button for button in gallery.buttons.values() if button.isChecked()] == [thumbnail]
        assert gallery.count_slider.isEnabled() == (name not in ("iris", "penguins", "digits"))
        assert driver.window.windowTitle().startswith(DATASETS[name].title)


def test_dataset_controls_regenerate_points_and_keep_weights(create_driver):
    driver = create_driver()

    def compute_spread():
        dataset = driver.scene.dataset
        return dataset.xy[:, dataset.labels == 0].std(axis=1).sum()

    driver.press_keys("Right")
    weights = driver.weights
    gallery = driver.open_gallery()
    driver.drag_slider(gallery.count_slider, 90, 200, 600)
    assert len(driver.points) == 600
    assert gallery.count_label.text() == "600"
    default_spread = compute_spread()
    points = driver.points
    driver.drag_slider(gallery.noise_slider, 1.0, 1.5, 2.0)
    assert compute_spread() == pytest.approx(2 * default_spread)
    assert gallery.noise_label.text() == "2.0"
    driver.close_popup()
    driver.press_keys("Ctrl+Z")
    assert driver.points == points
    driver.open_gallery()
    assert gallery.noise_label.text() == "1.0"
    driver.click_widget(gallery.shuffle_button)
    assert len(driver.points) == 600
    assert driver.points != points
    driver.drag_slider(gallery.count_slider, 100_000)
    assert len(driver.scene.dataset) == 100_000
    assert np.array_equal(driver.weights, weights)
    assert not driver.workspace.document.is_modified


def test_class_name_without_font_is_reported(create_driver):
    driver = create_driver()
    rename_class(driver, "\N{TANGUT COMPONENT-001}")
    assert "No font here can draw Tangut" in driver.status_text
