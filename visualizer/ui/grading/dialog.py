"""The non-modal window that grades dropped, opened and pasted submissions."""

from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QShortcut,
)
from PySide6.QtWidgets import QDialog, QProgressBar, QVBoxLayout, QWidget

from visualizer.common.errors import InputError
from visualizer.common.file_io import check_not_input_file
from visualizer.common.i18n import tr
from visualizer.grading.results import write_report
from visualizer.ui.dialogs import standard_dialogs
from visualizer.ui.grading.grade_table import GradeTable, summarize_grades
from visualizer.ui.grading.gradebook import Gradebook
from visualizer.ui.grading.preview import SubmissionPreview
from visualizer.ui.session import Session
from visualizer.ui.widgets import controls
from visualizer.ui.widgets.mime_data import get_local_paths
from visualizer.ui.widgets.ui_style import UiStyle

DEFAULT_SIZE = (1120, 620)
MESSAGE_LINE_COUNT = 4


class GradingDialog(QDialog):
    """A table of grades beside a preview of the selected submission."""

    def __init__(self, parent: QWidget, ui_style: UiStyle, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._content: QWidget | None = None
        self.gradebook = Gradebook(self, session)
        self.setAcceptDrops(True)
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        self.build_widgets(ui_style)
        available_size = self.screen().availableSize() * 0.92
        self.resize(*map(ui_style.scale_length, DEFAULT_SIZE))
        self.resize(self.size().boundedTo(available_size))
        QShortcut(QKeySequence.StandardKey.Paste, self, self._paste)
        self.gradebook.graded.connect(self._show_grades)
        self.gradebook.failed.connect(self._show_message)
        session.redraw_requested.connect(self._update_controls)
        session.jobs.progress_changed.connect(self._update_controls)

    def build_widgets(self, ui_style: UiStyle) -> None:
        """Create the widgets in `ui_style` and the current language, keeping the grades."""
        selected_file = ""
        if self._content:
            selected_file = self.table.selected_file
            self._content.hide()
            self._content.deleteLater()
        create_button = partial(controls.create_button, ui_style)
        create_row = partial(controls.create_row_layout, ui_style)
        self.table: GradeTable = GradeTable(ui_style)
        self.preview = SubmissionPreview(ui_style)
        self.key_label = controls.create_label()
        self.summary_label = controls.create_label(word_wrap=True)
        self.message_label = controls.create_label(word_wrap=True)
        self.message_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.message_label.setMinimumHeight(MESSAGE_LINE_COUNT * self.fontMetrics().lineSpacing())
        self.progress_bar = QProgressBar(textVisible=False)
        self.cancel_button = create_button(tr("Cancel"), "", self.gradebook.cancel_job)
        self.regrade_button = create_button(
            tr("Regrade"),
            tr("Grade every submission again, with the current scene as the key"),
            partial(self.gradebook.add_sources, []),
        )
        self.export_button = create_button(tr("Export CSV…"), "", self._prompt_export)
        source_row = create_row(
            create_button(tr("Add Files…"), "", self._prompt_files),
            create_button(tr("Add Directory…"), "", self._prompt_directory),
            create_button(tr("Paste"), tr("Grade the text on the clipboard"), self._paste),
            controls.STRETCH,
            self.key_label,
            self.regrade_button,
        )
        results_column = controls.create_column_layout(
            ui_style, self.summary_label, self.table, self.message_label
        )
        results_row = create_row(results_column, self.preview, spacing=12)
        results_row.setStretch(0, 3)
        results_row.setStretch(1, 2)
        buttons = controls.create_dialog_buttons(self, tr("Grade Submissions"), "Close")
        button_row = create_row(
            self.progress_bar,
            self.cancel_button,
            controls.STRETCH,
            self.export_button,
            buttons,
        )
        button_row.setStretch(2, 1)
        layout = controls.create_column_layout(
            ui_style, source_row, results_row, button_row, spacing=10, margins=(16, 14)
        )
        layout.setStretch(1, 1)
        self._content = controls.create_container(layout)
        if dialog_layout := self.layout():
            dialog_layout.addWidget(self._content)
        self.table.selectionModel().currentRowChanged.connect(self._show_selection)
        self._show_grades(selected_file)

    def import_mime_data(self, mime_data: QMimeData | None) -> None:
        """Grade the files, the directories or the text in `mime_data`."""
        if paths := get_local_paths(mime_data):
            self.gradebook.add_sources(paths)
        elif mime_data and mime_data.text().strip():
            self.gradebook.add_text(mime_data.text())
        else:
            self._show_message(tr("The clipboard contains no text and no files."))

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the source
        event.accept()
        self.import_mime_data(event.mimeData())

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Cancel a running job on Escape. Ignore Enter, which would close the window."""
        if event.key() == Qt.Key.Key_Escape and self.gradebook.active_job:
            self.gradebook.cancel_job()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def _paste(self) -> None:
        self.import_mime_data(QGuiApplication.clipboard().mimeData())

    def _prompt_files(self) -> None:
        standard_dialogs.show_open_dialog(
            self,
            tr("Grade Submissions"),
            self._session.preferences.last_directory,
            f"{tr('All files')} (*)",
            self.gradebook.add_sources,
        )

    def _prompt_directory(self) -> None:
        standard_dialogs.show_directory_dialog(
            self,
            self._session.preferences.last_directory,
            lambda path: self.gradebook.add_sources([path]),
        )

    def _prompt_export(self) -> None:
        suggested_path = self._session.preferences.last_directory / "grades.csv"
        standard_dialogs.show_save_dialog(self, suggested_path, "CSV (*.csv)", self._export_report)

    def _export_report(self, path: Path) -> None:
        grades = self.gradebook.grades
        try:
            check_not_input_file(path, [*self._session.opened_paths, *map(Path, grades)])
            write_report([grades[file] for file in sorted(grades)], path)
        except InputError as error:
            self._show_message(str(error))
        else:
            self._show_message(tr("Saved {name}.", name=path.name))

    def _show_message(self, text: str) -> None:
        self.message_label.setText(text)

    def _show_grades(self, selected_file: str) -> None:
        grades = list(self.gradebook.grades.values())
        self.summary_label.setText(
            summarize_grades(grades)
            if grades
            else tr("Drop files or a directory of weights and losses here, or paste a submission.")
        )
        self.table.set_grades(grades, selected_file)
        self.table.setFocus()
        self._show_selection()
        self._update_controls()

    def _show_selection(self) -> None:
        key = self.gradebook.key
        scene = key.scene if key else self._session.workspace.scene
        grade = self.gradebook.grades.get(self.table.selected_file)
        self.preview.show_grade(scene, grade)
        self._show_message(grade.message if grade else "")
        self.key_label.setText(
            tr("Key: the scene at step {step:,}", step=key.final_step) if key else ""
        )

    def _update_controls(self) -> None:
        job = self.gradebook.active_job
        self.progress_bar.setVisible(job is not None)
        self.cancel_button.setVisible(job is not None)
        if job:
            self.progress_bar.setValue(round(100 * (job.progress_fraction or 0)))
        self.regrade_button.setEnabled(self.gradebook.is_key_outdated)
        self.export_button.setEnabled(bool(self.gradebook.grades))
