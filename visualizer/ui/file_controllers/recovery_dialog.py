"""The Recover Unsaved Work dialog, which lists recovery entries with a thumbnail and a date."""

from contextlib import suppress

from PySide6.QtCore import QDateTime, QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.export.formats import render_image
from visualizer.export.page import PageOptions
from visualizer.lessons.draft import LessonDraft
from visualizer.storage.recovery import RecoveryEntry
from visualizer.ui.dialogs.standard_dialogs import StandardButton, show_message_box
from visualizer.ui.file_controllers.autosave_controller import AutosaveController
from visualizer.ui.widgets.controls import create_column_layout, create_dialog_buttons
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue

THUMBNAIL_SIZE = QSize(112, 84)


class RecoveryDialog(QDialog):
    """Restores or deletes the selected recovery entry."""

    def __init__(
        self,
        parent: QWidget,
        ui_style: UiStyle,
        autosave: AutosaveController,
        entries: list[RecoveryEntry],
    ) -> None:
        super().__init__(parent)
        self.autosave = autosave
        self.entries = entries
        self._pending_thumbnails = entries[::-1]
        self.entry_list = QListWidget()
        self.entry_list.setObjectName("copies")
        self.entry_list.setIconSize(THUMBNAIL_SIZE * ui_style.scale)
        self.entry_list.setAccessibleName(tr("Recover Unsaved Work"))
        self.entry_list.setMinimumSize(ui_style.scale_length(460), ui_style.scale_length(290))
        self.entry_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entry_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        size = self.entry_list.iconSize() * self.devicePixelRatioF()
        self._thumbnail_page = PageOptions(
            (size.width(), size.height()), plot_only=True, scale=size.width() / 260
        )
        placeholder = QPixmap(size)
        placeholder.fill(ui_style.theme.border)
        for entry in entries:
            date = QDateTime.fromSecsSinceEpoch(int(entry.modified_time)).toString(
                "yyyy-MM-dd  HH:mm"
            )
            title = entry.title or tr("Untitled")
            title = tr("Lesson: {title}", title=title) if entry.is_lesson else title
            lines = [title, date]
            if entry.source_path:
                lines.append(str(entry.source_path))
            QListWidgetItem(_create_untinted_icon(placeholder), "\n".join(lines), self.entry_list)
        self.entry_list.setCurrentRow(0)
        self.entry_list.itemDoubleClicked.connect(self.accept)
        buttons = create_dialog_buttons(self, tr("Recover Unsaved Work"), "Open", "Cancel")
        self.delete_button = buttons.addButton(tr("Delete…"), QDialogButtonBox.ButtonRole.ResetRole)
        self.delete_button.clicked.connect(self._confirm_delete)
        self.accepted.connect(lambda: autosave.restore(self.entries[self.entry_list.currentRow()]))
        self.finished.connect(lambda: self._pending_thumbnails.clear())
        self.setLayout(
            create_column_layout(ui_style, self.entry_list, buttons, spacing=10, margins=(16, 14))
        )
        self._submit_next_thumbnail()

    def _submit_next_thumbnail(self) -> None:
        """Render one thumbnail at a time on a worker thread: an entry may hold a million points."""
        entries = self.entries
        entry = self._pending_thumbnails.pop()
        recovery_store = self.autosave.recovery_store
        page = self._thumbnail_page

        def render_thumbnail(_: ProgressCallback) -> QImage | None:
            with suppress(InputError):  # the error is reported if the entry is opened
                if not entry.is_lesson:
                    return render_image([recovery_store.load(entry).scene], page)
                for step in LessonDraft.from_recovery_file(entry.recovery_path).to_lesson().steps:
                    return render_image([step.create_render_state().scene], page)
            return None

        def show_thumbnail(image: QImage | None) -> None:
            if image and entry in entries:
                self.entry_list.item(entries.index(entry)).setIcon(
                    _create_untinted_icon(QPixmap.fromImage(image))
                )
            if self._pending_thumbnails:
                self._submit_next_thumbnail()

        self.autosave.session.jobs.submit(
            render_thumbnail, show_thumbnail, owner=self, queue=JobQueue.PREVIEW
        )

    def _confirm_delete(self) -> None:
        def delete_entry() -> None:
            row = self.entry_list.currentRow()
            self.autosave.recovery_store.delete(self.entries.pop(row))
            self.entry_list.takeItem(row)
            if not self.entries:
                self.reject()

        show_message_box(
            self,
            tr("Delete this unsaved work permanently?"),
            {StandardButton.No: None, StandardButton.Yes: delete_entry},
        )


def _create_untinted_icon(pixmap: QPixmap) -> QIcon:
    """Return an icon of `pixmap` that Qt does not tint when its item is selected."""
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
