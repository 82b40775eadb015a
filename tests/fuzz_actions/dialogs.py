"""Complete any open dialog with random input."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QFileDialog, QMessageBox

from fuzz_actions.samples import NUMBERS, STRINGS
from visualizer.ui.dialogs.column_dialog import ColumnDialog
from visualizer.ui.dialogs.export_dialog import ExportDialog
from visualizer.ui.dialogs.reference_curves_dialog import ReferenceCurvesDialog
from visualizer.ui.dialogs.step_count_dialog import StepCountDialog
from visualizer.ui.file_controllers.recovery_dialog import RecoveryDialog
from visualizer.ui.grading.dialog import GradingDialog

FROM_FILES_INDEX = 1
EXPORT_FILE_NAMES = ["figure", "figure.svg", "figure.pdf", "figure.gif"]


def complete_dialog(fuzzer, dialog):
    driver = fuzzer.driver
    fuzzer.log_detail(type(dialog).__name__)
    if isinstance(dialog, QFileDialog):
        if dialog.acceptMode() == QFileDialog.AcceptSave:
            driver.enter_file_name(
                fuzzer.directory / fuzzer.choose_random(["one", "two.json", "猫.csv"])
            )
        elif dialog.fileMode() == QFileDialog.Directory:
            driver.enter_file_name(fuzzer.directory, "Open")
        else:
            driver.enter_file_name(fuzzer.choose_file(), "Open")
    elif isinstance(dialog, QMessageBox):
        fuzzer.choose_random(dialog.buttons()).click()
    elif isinstance(dialog, QColorDialog):
        dialog.setCurrentColor(QColor(fuzzer.choose_random(["black", "white", "#3763ea"])))
        dialog.accept()
    elif isinstance(dialog, RecoveryDialog):
        dialog.entry_list.setCurrentRow(fuzzer.random.randrange(dialog.entry_list.count()))
        fuzzer.choose_random([dialog.accept, dialog.delete_button.click])()
        fuzzer.undo_states = []
    elif isinstance(dialog, StepCountDialog):
        dialog.accept()
    elif isinstance(dialog, ReferenceCurvesDialog):
        driver.fill_field(dialog.name_fields[0], fuzzer.choose_random(STRINGS))
        dialog.remove_buttons[0].click()
    elif isinstance(dialog, GradingDialog):
        dialog.gradebook.add_sources(
            [fuzzer.choose_random([fuzzer.choose_file(), fuzzer.directory])]
        )
        driver.wait_until_idle()
        dialog.table.sortByColumn(fuzzer.random.randrange(3), Qt.DescendingOrder)
        dialog.table.selectRow(0)
        dialog.regrade_button.click()
        driver.wait_until_idle()
        dialog.reject()
    elif isinstance(dialog, ColumnDialog):
        fuzzer.edit_random_combo(dialog)
        driver.wait_until_idle()
        dialog.open_button.click()
    elif isinstance(dialog, ExportDialog):
        complete_export_dialog(fuzzer, dialog)
    else:
        dialog.reject()


def complete_export_dialog(fuzzer, dialog):
    driver = fuzzer.driver
    if not dialog.advanced_button.isChecked():
        dialog.advanced_button.click()
    for size_field in dialog.form.size_fields:
        size_field.setValue(fuzzer.choose_random([16, 200, 500]))
    driver.select_option(
        dialog.content_combo, dialog.content_combo.itemText(fuzzer.random.randrange(3))
    )
    for _ in range(2 if dialog.content_combo.current_value else 0):
        edit_export_grid(fuzzer, dialog, dialog.content_combo.current_value)
    for _ in range(fuzzer.choose_random([1, 4])):
        fuzzer.choose_random(dialog.form.panel_selector.panel_actions.values()).trigger()
    for _ in range(2):
        fuzzer.toggle_random_check_box(dialog)
    if fuzzer.random.random() < 0.2:
        dialog.browse_button.click()
    else:
        fuzzer.edit_random_combo(dialog)
    driver.activate_top_window()
    if driver.dialog is dialog:  # no file dialog is open on top of it
        dialog.form.title_field.setText(fuzzer.choose_random(STRINGS))
        driver.fill_field(
            dialog.name_field,
            fuzzer.choose_random([fuzzer.choose_random(STRINGS), *EXPORT_FILE_NAMES]),
        )
        for size_field in dialog.form.size_fields:
            size_field.setValue(min(size_field.value(), 500))
        driver.wait_until_idle()
        fuzzer.choose_random([dialog.save_button] * 3 + [dialog.copy_button]).click()


def edit_export_grid(fuzzer, dialog, grid_editor):
    driver = fuzzer.driver
    title_list = grid_editor.title_list
    if grid_editor is dialog.step_grid_editor:
        last_step = driver.scene.run.history.last_step
        driver.fill_field(
            grid_editor.steps_field,
            fuzzer.choose_random([f"0, {last_step}", f"{last_step // 2} " * 3, *NUMBERS]),
        )
    else:
        source_index = fuzzer.choose_random(
            [FROM_FILES_INDEX, fuzzer.random.randrange(grid_editor.add_combo.count())]
        )
        driver.select_option(grid_editor.add_combo, grid_editor.add_combo.itemText(source_index))
        while driver.dialog is not dialog:
            complete_dialog(fuzzer, driver.dialog)
    if title_list.count():
        item = title_list.item(fuzzer.random.randrange(title_list.count()))
        title_list.scrollToItem(item)
        driver.click_widget(title_list.viewport(), title_list.visualItemRect(item).center())
        fuzzer.paste_random_text(STRINGS)
        driver.press_keys("Return")
    if grid_editor is dialog.scene_grid_editor:
        fuzzer.choose_random(
            [grid_editor.move_up_button, grid_editor.move_up_button, grid_editor.remove_button]
        ).click()
