"""The Export Image dialog: page options and output path, beside a live preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol, override

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit, QWidget

from visualizer.common.errors import InputError
from visualizer.common.file_io import check_not_input_file, check_writable
from visualizer.common.i18n import tr
from visualizer.export import formats
from visualizer.export.animation import check_animation
from visualizer.export.hidden_parts import check_hidden_parts
from visualizer.export.page import PageOptions, get_answer_leak_warning
from visualizer.export.page_values import deserialize_page
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene
from visualizer.storage.embedded_scenes import MAX_SCENES
from visualizer.ui.dialogs.export_form import ExportForm
from visualizer.ui.dialogs.export_grid import GridEditor, SceneGridEditor, StepGridEditor
from visualizer.ui.dialogs.standard_dialogs import (
    MAX_STEM_LENGTH,
    confirm_overwrite,
    find_unused_path,
    show_directory_dialog,
    suggest_file_stem,
)
from visualizer.ui.session import Session, get_document_title
from visualizer.ui.widgets.controls import (
    STRETCH,
    ValueComboBox,
    create_button,
    create_column_layout,
    create_dialog_buttons,
    create_label,
    create_row_layout,
    describe_widget,
    format_tooltip,
)
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import Job, JobQueue

PREVIEW_SIZE = (480, 300)
FORM_WIDTH = 440
MARGINS_WIDTH = 70  # including the window frame
GRID_EDITOR_HEIGHT = 260  # including the window frame
SCREENSHOT = "screenshot"  # the value of `content_combo` that exports the whole window


class ImageOutput(Protocol):
    """The destinations of the dialog's result."""

    def export_figure(self, scenes: Sequence[Scene], page: PageOptions, path: Path) -> None: ...

    def export_screenshot(self, image: QImage, path: Path) -> None: ...

    def copy_image(self, render: Callable[[], QImage]) -> None: ...


class ExportDialog(QDialog):
    """Collects a figure's options or a screenshot of `parent`, and passes them to `output`."""

    def __init__(
        self, parent: QWidget, ui_style: UiStyle, session: Session, output: ImageOutput
    ) -> None:
        screenshot = parent.grab().toImage()
        super().__init__(parent)
        self.session = session
        self._output = output
        self._screenshot = screenshot
        document = session.workspace.document
        self._current_scene = session.workspace.scene
        stored_options = document.export_options
        # For a reopened grid, the window's current scene replaces the first stored scene.
        grid_scenes = stored_options.grid_scenes if stored_options else ()
        first_scene = replace(
            self._current_scene,
            title=grid_scenes[0].title if grid_scenes else get_document_title(document),
        )
        self.scene_grid_editor = SceneGridEditor(ui_style, session, [first_scene, *grid_scenes[1:]])
        self.step_grid_editor = StepGridEditor(ui_style, self._current_scene)
        self._preview_key: object = None
        self._preview_job: Job[QImage] | None = None

        self.preview_label = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview_label.setObjectName("rule")
        self.preview_label.setAccessibleName(tr("Preview"))
        available_size = self.screen().availableSize() - QSize(
            ui_style.scale_length(FORM_WIDTH + MARGINS_WIDTH),
            ui_style.scale_length(GRID_EDITOR_HEIGHT),
        )
        preferred_size = QSize(*map(ui_style.scale_length, PREVIEW_SIZE))
        self.preview_label.setFixedSize(
            preferred_size.boundedTo(available_size).expandedTo(preferred_size / 4)
        )
        self.form = ExportForm(ui_style, self._current_scene.dataset.kind)
        self._add_content_and_path_rows(ui_style)
        self.advanced_button = create_button(
            ui_style,
            tr("Advanced"),
            tr("Title, included parts, colors and size in pixels"),
            self._update_visibility,
            "down",
        )
        self.advanced_button.setCheckable(True)
        self.error_label = create_label(role="warning", word_wrap=True)
        buttons = create_dialog_buttons(self, tr("Export Image"), "Save", "Cancel")
        self.save_button = buttons.button(buttons.StandardButton.Save)
        self.copy_button = buttons.addButton(tr("Copy"), buttons.ButtonRole.ActionRole)
        self.copy_button.setToolTip(format_tooltip(tr("Copy the image to the clipboard")))
        self.copy_button.setAutoDefault(False)
        self.copy_button.clicked.connect(self._copy_image)
        controls_layout = create_column_layout(
            ui_style,
            self.form,
            create_row_layout(ui_style, self.advanced_button, STRETCH),
            self.form.advanced_widget,
            STRETCH,
            buttons,
            spacing=8,
        )
        controls_layout.addStrut(ui_style.scale_length(FORM_WIDTH))
        preview_layout = create_column_layout(
            ui_style,
            self.preview_label,
            self.scene_grid_editor,
            self.step_grid_editor,
            self.error_label,
            STRETCH,
        )
        # Space for two lines is reserved, so that a message does not move the buttons.
        self.error_label.setMinimumHeight(ui_style.scale_length(40))
        self.error_label.setFixedWidth(self.preview_label.width())
        layout = create_row_layout(
            ui_style, preview_layout, controls_layout, spacing=18, margins=(16, 16)
        )
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.form.align_labels()

        self._refresh_timer = QTimer(self, singleShot=True, interval=0)
        self._refresh_timer.timeout.connect(self._refresh)
        self.form.changed.connect(self._refresh_timer.start)
        self.form.format_combo.value_selected.connect(self._update_file_name)
        self.form.preset_combo.value_selected.connect(self._on_preset_selected)
        self.scene_grid_editor.error_occurred.connect(self.error_label.setText)
        for grid_editor in (self.scene_grid_editor, self.step_grid_editor):
            grid_editor.changed.connect(self._refresh_timer.start)
        self._restore_options(document)
        self.content_combo.select_value(self.scene_grid_editor if grid_scenes else None)
        self._previous_grid_editor = self._grid_editor
        # A restored option that changes the figure must not be out of sight.
        self.advanced_button.setChecked(self.form.has_advanced_options)
        self._update_visibility()
        self._set_directory(session.preferences.last_directory)
        self.name_field.setFocus()

    def select_screenshot(self) -> None:
        self.content_combo.select_value(SCREENSHOT)
        self._on_content_selected()

    @property
    def scenes(self) -> Sequence[Scene]:
        return self._grid_editor.scenes if self._grid_editor else [self._current_scene]

    @property
    def _grid_editor(self) -> GridEditor | None:
        content = self.content_combo.current_value
        return content if isinstance(content, GridEditor) else None

    @property
    def _is_screenshot(self) -> bool:
        return self.content_combo.current_value is SCREENSHOT

    @property
    def stem(self) -> str:
        """The file name without a format's suffix. Any other dot is part of the stem."""
        name = self.name_field.text().strip()
        stem, dot, extension = name.rpartition(".")
        return stem if dot and extension.lower() in formats.FORMATS else name

    @property
    def path(self) -> Path:
        return self._directory / f"{self.stem}.{self.form.format_combo.current_value}"

    def _restore_options(self, document: Document) -> None:
        """Fill the form from the export options of `document`, or from the preferences.

        The options embedded in an image apply until it is exported again. A file name that the user
        entered is restored only for the same document.
        """
        preferences = self.session.preferences
        stored_options = document.export_options
        was_last_exported = preferences.get("export/document", "") == document.id
        if stored_options:
            self.form.select_format(document.title.rpartition(".")[2].lower())
            self.form.set_page(
                replace(deserialize_page(stored_options.page), embed_scenes=not was_last_exported)
            )
        if was_last_exported or not stored_options:
            self.form.load_preferences(preferences)
        if was_last_exported:
            self.name_field.setText(preferences.get("export/name", ""))
            self.name_field.setModified(bool(self.stem))

    def _add_content_and_path_rows(self, ui_style: UiStyle) -> None:
        self.content_combo = ValueComboBox(tr("Content"))
        self.content_combo.set_options(
            [
                (tr("This scene"), None),
                (tr("Several scenes"), self.scene_grid_editor),
                (tr("Steps of this run"), self.step_grid_editor),
                (tr("Screenshot of the window"), SCREENSHOT),
            ]
        )
        self.content_combo.value_selected.connect(self._on_content_selected)
        self.form.insertRow(0, tr("Content"), self.content_combo)
        self.name_field = QLineEdit(maxLength=MAX_STEM_LENGTH + 20)
        describe_widget(self.name_field, tr("File name"))
        self.name_field.textEdited.connect(self._on_name_edited)
        self.form.addRow(tr("File name"), self.name_field)
        self.directory_label = create_label(role="caption")
        self.directory_label.setFixedWidth(ui_style.scale_length(190))
        self.browse_button = create_button(
            ui_style,
            tr("Change…"),
            tr("Choose another folder"),
            lambda: show_directory_dialog(self, self._directory, self._set_directory),
        )
        self.form.addRow(
            tr("Folder"),
            create_row_layout(ui_style, self.directory_label, STRETCH, self.browse_button),
        )

    def _on_content_selected(self) -> None:
        if self._is_screenshot:
            self.form.select_format("png")
        elif self._grid_editor is not self._previous_grid_editor:
            self._previous_grid_editor = self._grid_editor
            self.form.apply_preset("slide", ("plane",) if self._grid_editor else PageOptions.panels)
        self._update_visibility()
        self._update_file_name()

    def _on_preset_selected(self, name: str) -> None:
        if name == "custom":  # its size fields are advanced
            self.advanced_button.setChecked(True)
            self._update_visibility()

    def _update_visibility(self) -> None:
        form = self.form
        for grid_editor in (self.scene_grid_editor, self.step_grid_editor):
            grid_editor.setVisible(grid_editor is self._grid_editor)
        for control in (
            form.panel_selector,
            form.preset_combo,
            form.format_combo,
            self.advanced_button,
        ):
            control.setEnabled(not self._is_screenshot)
        form.advanced_widget.setVisible(
            self.advanced_button.isChecked() and not self._is_screenshot
        )

    def _on_name_edited(self, name: str) -> None:
        """Select the format that the suffix of `name` implies, if it has one."""
        extension = name.strip().removeprefix(self.stem)[1:].lower()
        if extension and not self._is_screenshot:
            self.form.select_format(extension)
        self._refresh_timer.start()

    def _set_directory(self, directory: Path) -> None:
        self._directory = directory
        metrics = self.directory_label.fontMetrics()
        available_width = self.directory_label.width()
        self.directory_label.setText(
            metrics.elidedText(str(directory), Qt.TextElideMode.ElideLeft, available_width)
        )
        self.directory_label.setToolTip(format_tooltip(str(directory)))
        self._update_file_name()

    def _update_file_name(self) -> None:
        """Update the file name's suffix, and suggest an unused stem unless the user entered one."""
        suffix = f".{self.form.format_combo.current_value}"
        if self.name_field.isModified() and self.stem:
            self.name_field.setText(self.stem + suffix)
            self.name_field.setModified(True)
        else:
            stem = suggest_file_stem(self.session.workspace.document)
            stem += "-window" if self._is_screenshot else ""
            self.name_field.setText(find_unused_path(self._directory, stem, suffix).name)
        self.name_field.setSelection(0, len(self.stem))
        self._refresh_timer.start()

    def _refresh(self) -> None:
        scenes = self.scenes
        page = self.form.page
        error_message = self._get_error_message(page)
        warning = "" if self._is_screenshot else get_answer_leak_warning(scenes, page)
        self.error_label.setText(error_message or warning)
        self.save_button.setEnabled(not error_message)
        can_render = 0 < len(scenes) <= (1 if page.plot_only else MAX_SCENES) and bool(page.panels)
        self.copy_button.setEnabled(
            self._is_screenshot or (can_render and not self._get_content_error(page))
        )
        preview_key = SCREENSHOT if self._is_screenshot else (scenes, page)
        if self._preview_key == preview_key:
            return
        self._preview_key = preview_key
        available_size = (self.preview_label.size() - QSize(16, 16)) * self.devicePixelRatioF()
        if self._preview_job:
            self._preview_job.cancel()
        if self._is_screenshot:
            self._show_preview(
                self._screenshot.scaled(
                    available_size,
                    Qt.AspectRatioMode.KeepAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
            )
        elif can_render:
            self._preview_job = self.session.jobs.submit(
                lambda _: formats.render_preview(scenes, page, available_size),
                self._show_preview,
                owner=self,
                queue=JobQueue.PREVIEW,
                description=tr("Rendering the preview…"),
            )
        else:
            self.preview_label.clear()

    def _show_preview(self, image: QImage) -> None:
        pixmap = QPixmap.fromImage(image)
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview_label.setPixmap(pixmap)

    def _get_content_error(self, page: PageOptions) -> str:
        """Return the reason why `page` can be neither copied nor saved, or an empty string."""
        if self._is_screenshot:
            return ""
        if not page.panels:
            return tr("Choose at least one panel.")
        if self._grid_editor and not self.scenes:
            return self._grid_editor.error_message or tr("Choose at least one scene or step.")
        try:
            check_hidden_parts(page.plot_style, page.panels, page.embed_scenes)
            formats.check_fonts(self.scenes, page)
        except InputError as error:
            return str(error)
        return ""

    def _get_error_message(self, page: PageOptions) -> str:
        """Return the reason why `page` cannot be saved, or an empty string."""
        if content_error := self._get_content_error(page):
            return content_error
        if not self.stem:
            return tr("Enter a file name.")
        try:
            if self._is_screenshot:
                check_writable(self.path)
            else:
                formats.check_export(self.path, page, len(self.scenes))
            check_not_input_file(self.path, self.session.opened_paths)
            if self.form.format_combo.current_value == "gif":
                check_animation(self.scenes)
        except InputError as error:
            return str(error)
        return ""

    @override
    def accept(self) -> None:
        self._refresh()
        if self.save_button.isEnabled():
            save = self._export_screenshot if self._is_screenshot else self._save_options_and_export
            confirm_overwrite(self, self.path, save)

    def _copy_image(self) -> None:
        self._refresh()
        if not self.copy_button.isEnabled():
            return
        if self._is_screenshot:
            self._output.copy_image(self._screenshot.copy)
        else:
            self.form.save_preferences(self.session.preferences)
            self._output.copy_image(partial(formats.render_image, self.scenes, self.form.page))
        super().accept()

    def _export_screenshot(self, path: Path) -> None:
        self._output.export_screenshot(self._screenshot, path)
        super().accept()

    def _save_options_and_export(self, path: Path) -> None:
        preferences = self.session.preferences
        self.form.save_preferences(preferences)
        preferences.set("export/document", self.session.workspace.document.id)
        preferences.set("export/name", path.name if self.name_field.isModified() else "")
        self._output.export_figure(self.scenes, self.form.page, path)
        super().accept()
