"""Test that the export dialog keeps its options for the same document."""

from PySide6.QtCore import QPointF


def test_export_options_are_restored(create_driver, tmp_path):
    driver = create_driver()

    def open_dialog():
        driver.press_keys("Ctrl+E")
        driver.activate_top_window()
        return driver.dialog

    driver.take_steps(20)
    dialog = open_dialog()
    driver.click_widget(dialog.advanced_button)
    for part in ("regions", "boundaries", "rings"):
        driver.click_widget(box := dialog.form.part_check_boxes[part], QPointF(6, box.height() / 2))
    driver.select_option(dialog.form.preset_combo, "A4 page")
    driver.fill_field(dialog.name_field, "q1.pdf")
    page = dialog.form.page
    assert page.panels == ("plane",) and dialog.error_label.text() == ""
    driver.click_dialog_button("Save")

    dialog = open_dialog()
    assert (dialog.form.page, dialog.path) == (page, tmp_path / "q1.pdf")
    driver.click_dialog_button("Cancel")
    driver.press_keys("Ctrl+N")
    assert open_dialog().stem != "q1"
