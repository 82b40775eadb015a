"""Test exporting images and tables through the clipboard, screenshots and the export dialog."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QKeySequence, QScreen
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMessageBox,
    QWidget,
)
from window_driver import to_rgb_array

from visualizer.rendering import theme
from visualizer.storage.builtin_datasets import DATASETS

CLASS_COLORS = [(0x37, 0x63, 0xEA), (0xEF, 0xA6, 0x27), (0x00, 0xAB, 0x8D)]


def has_colors(pixels, colors):
    return all((pixels[..., :3] == color).all(axis=2).any() for color in colors)


def open_dialog(driver, advanced=True):
    driver.press_keys("Ctrl+E")
    driver.activate_top_window()
    if advanced and not driver.dialog.advanced_button.isChecked():
        driver.click_widget(driver.dialog.advanced_button)
    return driver.dialog


def toggle_panel(driver, panel_id):
    driver.dialog.form.panel_selector.panel_actions[panel_id].trigger()
    driver.wait_until_idle()


def toggle_check_box(driver, check_box):
    driver.click_widget(check_box, QPointF(6, check_box.height() / 2))


@pytest.fixture
def driver(create_driver):
    driver = create_driver(theme="dark")
    driver.press_keys("S")
    return driver


def test_copy_uses_light_theme_at_double_resolution(driver):
    scene = driver.scene
    driver.press_keys("Ctrl+C")
    pixels = to_rgb_array(QApplication.clipboard().image())
    assert len(pixels) == 2 * driver.central_widget.plot_view.height()
    assert (pixels[0, 0] == 255).all()
    assert has_colors(pixels, CLASS_COLORS)
    assert driver.scene is scene
    assert "clipboard" in driver.status_text


def test_every_table_copies_as_text_and_image(driver):
    driver.hover_plot(5, 5)
    for name in ("probe", "calculator", "weights", "step", "results"):
        driver.open_tab(name)
        driver.trigger_action("copy_table_text")
        lines = QApplication.clipboard().text().splitlines()
        row = [line for line in driver.read_table() if isinstance(line, list)][1]
        copied = "\t".join(row).replace("−", "-").partition("×10")[0]
        assert any(line.startswith(copied) for line in lines), name
        assert not any("×10⁻" in line for line in lines if "\t" in line), name
        driver.trigger_action("copy_table_picture")
        pixels = to_rgb_array(QApplication.clipboard().image())
        assert (pixels[0, 0] == 255).all() and has_colors(pixels, CLASS_COLORS), name


def test_screenshot_captures_whole_window(driver, tmp_path):
    expected = to_rgb_array(driver.window.grab().toImage())
    driver.press_keys("Ctrl+Shift+E")
    driver.dialog.copy_button.click()
    driver.activate_top_window()
    assert (to_rgb_array(QApplication.clipboard().image()) == expected).all()
    expected = to_rgb_array(driver.window.grab().toImage())
    driver.press_keys("Ctrl+Shift+E")
    driver.click_dialog_button("Save")
    assert (np.array(Image.open(tmp_path / "blobs3-window.png"))[..., :3] == expected).all()


def test_dialog_previews_persists_options_and_suggests_unused_name(driver, tmp_path):
    dialog = open_dialog(driver)
    form = dialog.form
    assert (to_rgb_array(dialog.preview_label.pixmap().toImage())[0, 0] == 255).all()
    driver.select_option(form.background_combo, "Dark")
    assert (to_rgb_array(dialog.preview_label.pixmap().toImage())[0, 0] < 50).all()
    driver.fill_field(form.size_fields[0], "700")
    driver.fill_field(form.title_field, "<b>Cats</b> & dogs")
    toggle_panel(driver, "loss")
    page = form.page
    driver.click_dialog_button("Save")
    with Image.open(tmp_path / "blobs3.png") as image:
        assert image.size == (700, 1080)
        assert max(image.getpixel((0, 0))[:3]) < 50

    dialog = open_dialog(driver)
    assert dialog.form.page == page
    assert dialog.form.preset_combo.currentText() == "Custom"
    assert page.panels == ("plane",)
    assert dialog.name_field.text() == "blobs3-2.png"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_dialog_has_ten_controls_and_fits_small_screen(create_driver, monkeypatch, language):
    monkeypatch.setattr(theme, "has_glyph", lambda _: True)
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(1024, 700))
    driver = create_driver(size=(1024, 700), language=language)
    dialog = open_dialog(driver, advanced=False)
    control_types = QAbstractButton | QAbstractSpinBox | QComboBox | QLineEdit
    visible_widgets = filter(QWidget.isVisible, dialog.findChildren(QWidget))
    assert sum(isinstance(widget, control_types) for widget in visible_widgets) <= 10
    driver.click_widget(dialog.advanced_button)
    assert all(check_box.isChecked() for check_box in dialog.form.part_check_boxes.values())
    driver.select_option(dialog.content_combo, dialog.content_combo.itemText(1))
    assert dialog.width() <= 1024 - 16
    assert dialog.height() <= 700 - 48


def test_dialog_copies_figure_with_its_options(driver):
    dialog = open_dialog(driver)
    driver.select_option(dialog.form.preset_combo, "Square")
    driver.select_option(dialog.form.background_combo, "Dark")
    driver.click_widget(dialog.copy_button)
    driver.activate_top_window()
    pixels = to_rgb_array(QApplication.clipboard().image())
    assert pixels.shape == (1600, 1600, 3)
    assert (pixels[0, 0] < 50).all()
    assert open_dialog(driver, advanced=False).form.background_combo.isVisible()


def test_image_dataset_lists_only_supported_panels_and_copies(create_driver):
    driver = create_driver("digits")
    dialog = open_dialog(driver)
    selector = dialog.form.panel_selector
    assert selector.panel_ids == ("weight-images", "loss")
    assert not {"plane", "planes", "points"} & set(selector.panel_actions)
    assert dialog.save_button.isEnabled()
    driver.click_dialog_button("Cancel")
    driver.press_keys("Ctrl+C")
    assert QApplication.clipboard().image().width() == 2 * driver.window.width()


def test_overwrite_requires_confirmation(driver, tmp_path):
    (path := tmp_path / "v1.2.svg").write_text("original")
    dialog = open_dialog(driver)
    driver.type_text("v1.2")
    driver.select_option(dialog.form.format_combo, "PDF")
    assert dialog.name_field.text() == "v1.2.pdf"
    driver.fill_field(dialog.name_field, "v1.2.svg")
    assert dialog.form.format_combo.currentText() == "SVG"
    driver.press_keys("Return")
    assert isinstance(driver.dialog, QMessageBox)
    driver.click_dialog_button("No")
    assert path.read_text("utf-8") == "original"
    assert driver.dialog is dialog
    driver.click_dialog_button("Save")
    driver.click_dialog_button("Yes")
    assert "<svg" in path.read_text("utf-8")
    assert driver.dialog is None


def test_invalid_options_disable_save_with_reason(create_driver):
    driver = create_driver()
    dialog = open_dialog(driver)

    def get_error_text():
        assert not dialog.save_button.isEnabled()
        return dialog.error_label.text()

    driver.select_option(dialog.form.format_combo, "GIF of the training run")
    assert "no training" in get_error_text()
    driver.fill_field(dialog.name_field, "nowhere/figure.png")
    assert "does not exist" in get_error_text()
    driver.fill_field(dialog.name_field, "")
    assert "a file name" in get_error_text()
    toggle_panel(driver, "plane")
    toggle_panel(driver, "loss")
    assert "one panel" in get_error_text()


def test_dataset_grid_draws_each_class_count(driver, tmp_path):
    dialog = open_dialog(driver)
    driver.select_option(dialog.content_combo, "Several scenes")
    for count in (4, 5, 6):
        driver.select_option(dialog.scene_grid_editor.add_combo, DATASETS[f"blobs{count}"].title)
    driver.select_option(dialog.form.preset_combo, "Square")
    driver.click_dialog_button("Save")
    pixels = np.array(Image.open(tmp_path / "blobs3.png"))
    quadrants = [pixels[y : y + 600, x : x + 780] for y in (150, 950) for x in (0, 820)]
    colors = [*CLASS_COLORS, (0xE9, 0x2C, 0x1B), (0x98, 0x3E, 0xA9), (0x3B, 0xC2, 0xFE)]
    counts = [sum(has_colors(quadrant, [color]) for color in colors) for quadrant in quadrants]
    assert counts == [3, 4, 5, 6]


def test_grid_scenes_can_be_reordered_and_removed(driver, tmp_path):
    dialog = open_dialog(driver)
    grid_editor = dialog.scene_grid_editor
    driver.select_option(dialog.content_combo, "Several scenes")
    for name in ("one", "two", "three"):
        (tmp_path / f"{name}.csv").write_text("0,0,a\n1,1,b\n2,0,b\n")
        driver.select_option(grid_editor.add_combo, "From files…")
        driver.enter_file_name(tmp_path / f"{name}.csv", "Open")
    driver.click_widget(
        grid_editor.title_list.viewport(),
        grid_editor.title_list.visualItemRect(grid_editor.title_list.item(2)).center(),
    )
    driver.type_text("2nd")
    driver.click_widget(grid_editor.move_up_button)
    driver.click_widget(grid_editor.move_up_button)
    assert [scene.title for scene in dialog.scenes][:2] == ["2nd", "3 clusters"]
    driver.click_widget(grid_editor.remove_button)
    driver.click_widget(grid_editor.remove_button)
    assert [scene.title.removesuffix(".csv") for scene in dialog.scenes] == ["one", "three"]


def test_gif_is_written_and_canceled_export_leaves_no_file(driver, tmp_path):
    dialog = open_dialog(driver)
    driver.select_option(dialog.form.format_combo, "GIF of the training run")
    driver.click_dialog_button("Save")
    with Image.open(tmp_path / "blobs3.gif") as image:
        assert image.size == (960, 540)
        assert image.n_frames > 3
    before = set(tmp_path.iterdir())
    open_dialog(driver).save_button.click()
    assert driver.session.jobs.foreground_jobs  # each frame waits for the UI thread
    QTest.keySequence(driver.window, QKeySequence("Esc"))
    driver.wait_until_idle()
    assert set(tmp_path.iterdir()) == before
    assert driver.status_text == "Canceled."


def set_cell_title(driver, grid_editor, row, title):
    title_list = grid_editor.title_list
    driver.click_widget(
        title_list.viewport(), QPointF(title_list.visualItemRect(title_list.item(row)).center())
    )
    editor = title_list.findChild(QLineEdit)
    editor.selectAll()
    QTest.keyClicks(editor, title)
    QTest.keyClick(editor, Qt.Key_Return)
    driver.wait_until_idle()


def test_step_grid_with_custom_titles_round_trips(create_driver, tmp_path):
    driver = create_driver()
    driver.press_keys("Space")
    driver.advance_training(3)
    dialog = open_dialog(driver)
    driver.select_option(dialog.content_combo, "Steps of this run")
    driver.fill_field(dialog.step_grid_editor.steps_field, "0, 99999")
    assert "Choose steps from 0" in dialog.error_label.text()
    assert not dialog.save_button.isEnabled()
    driver.fill_field(dialog.step_grid_editor.steps_field, "0, 5")
    set_cell_title(driver, dialog.step_grid_editor, 0, "<Before>")
    toggle_check_box(driver, dialog.form.embed_check_box)
    driver.select_option(dialog.form.format_combo, "SVG")
    driver.click_dialog_button("Save")
    svg = (tmp_path / "blobs3.svg").read_text("utf-8")
    assert "(a)  &lt;Before&gt;" in svg
    assert "(b)  Step 5" in svg

    driver.drop(tmp_path / "blobs3.svg")
    titles_and_steps = [(scene.title, scene.run.step) for scene in open_dialog(driver).scenes]
    assert titles_and_steps == [("<Before>", 0), ("Step 5", 5)]


def test_question_from_editable_image_has_no_embedded_scene(driver, tmp_path):
    toggle_check_box(driver, open_dialog(driver).form.embed_check_box)
    driver.click_dialog_button("Save")
    assert b"smVz" in (tmp_path / "blobs3.png").read_bytes()
    driver.drop(tmp_path / "blobs3.png")
    dialog = open_dialog(driver)
    assert dialog.form.embed_check_box.isChecked()
    toggle_check_box(driver, dialog.form.part_check_boxes["boundaries"])
    assert not dialog.form.embed_check_box.isChecked()
    assert not dialog.form.embed_check_box.isEnabled()
    driver.fill_field(dialog.name_field, "question.png")
    driver.click_dialog_button("Save")
    assert b"smVz" not in (tmp_path / "question.png").read_bytes()


def test_editable_image_restores_options_and_is_never_overwritten(driver, tmp_path):
    form = open_dialog(driver).form
    weights = driver.weights
    for panel_id in ("plane", "weights", "plane"):
        toggle_panel(driver, panel_id)
    driver.select_option(form.color_combo, "Monochrome")
    for check_box in (
        form.part_check_boxes["grid"],
        form.embed_check_box,
    ):
        toggle_check_box(driver, check_box)
    driver.select_option(form.preset_combo, "Paper column")
    page = form.page
    assert page.panels == ("loss", "weights", "plane")
    driver.click_dialog_button("Save")
    content = (image_path := tmp_path / "blobs3.png").read_bytes()
    form = open_dialog(driver).form
    assert not form.page.embed_scenes
    assert form.page.hidden_parts == ("grid",)
    driver.click_dialog_button("Cancel")

    driver.press_keys("Ctrl+N")
    driver.drop(image_path)
    assert np.array_equal(driver.weights, weights)
    assert open_dialog(driver).form.page == page
    driver.click_dialog_button("Cancel")
    driver.click_plot(1, 1)
    driver.press_keys("Ctrl+S")
    driver.click_dialog_button("Save")
    assert image_path.read_bytes() == content
    assert (tmp_path / "blobs3.json").exists()


def test_image_without_scene_is_rejected_with_hint(driver, tmp_path):
    Image.new("RGB", (20, 20)).save(tmp_path / "photo.jpg")
    scene = driver.scene
    driver.drop(tmp_path / "photo.jpg")
    assert "Embed scene data" in driver.session.status_message.text
    assert driver.scene is scene
