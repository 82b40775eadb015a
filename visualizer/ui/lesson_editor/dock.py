"""The dock behind Lessons > New Lesson, which opens, previews and saves the lesson draft."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMainWindow

from visualizer.common.errors import ProgressCallback
from visualizer.common.i18n import tr
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.lesson import Lesson
from visualizer.storage.recovery import RecoveryEntry
from visualizer.ui.dialogs.standard_dialogs import (
    StandardButton,
    show_message_box,
    show_open_dialog,
)
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.lesson_editor.editor import LessonEditor
from visualizer.ui.lesson_editor.lesson_save_flow import LessonSaveFlow
from visualizer.ui.widgets.controls import should_consume_key
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue

DOCK_WIDTH = 380  # all main window panels still fit on a screen 1366 pixels wide
TOP_BARS_HEIGHT = 70  # the menu bar and the toolbar

type Callback = Callable[[], object]


class LessonEditorDock(QDockWidget):
    """Hosts the lesson editor. Closing only hides the dock, since the session owns the draft."""

    def __init__(self, open_controller: OpenController) -> None:
        super().__init__(open_controller.parent)
        self.ui_style = open_controller.ui_style
        self.session = open_controller.session
        self.autosave = open_controller.autosave
        assert isinstance(open_controller.parent, QMainWindow)
        self._main_window = open_controller.parent
        self.editor: LessonEditor | None = None  # built on first use
        self._save_flow = LessonSaveFlow(self, self.session)
        self._previewed_lesson: Lesson | None = None
        self._is_hidden_for_presentation = False
        self.setAllowedAreas(Qt.DockWidgetArea.RightDockWidgetArea)
        self.hide()
        self.autosave.lesson_selected.connect(self._recover_draft)
        self.session.redraw_requested.connect(self._update_title)

    def show_editor(self) -> None:
        """Show and focus the dock, building the editor on first use."""
        if self.editor is None:
            self._rebuild_editor()
            self._main_window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
            self._main_window.resizeDocks(
                [self], [self.ui_style.scale_length(DOCK_WIDTH)], Qt.Orientation.Horizontal
            )
        self._float_if_window_is_narrow()
        self.show()
        self._update_title()
        self.raise_()
        self.activateWindow()
        self.setFocus()

    @override
    def event(self, event: QEvent) -> bool:
        """Send keys to the dock's controls even while it floats, and make Save save the lesson."""
        if isinstance(event, QKeyEvent):
            is_save = event.matches(QKeySequence.StandardKey.Save)
            if event.type() == QEvent.Type.ShortcutOverride:
                event.setAccepted(is_save or should_consume_key(self.focusWidget(), event))
                return True
            if event.type() == QEvent.Type.KeyPress and is_save and self.session.draft.steps:
                self._save_flow.save()
        return super().event(event)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        self._main_window.setFocus()  # otherwise Qt would focus an arbitrary button
        super().closeEvent(event)

    def apply_style(self, ui_style: UiStyle) -> None:
        """Rebuild the editor with `ui_style`, and hide the dock during a presentation."""
        if ui_style.is_presenting and not self.ui_style.is_presenting:
            self._is_hidden_for_presentation = self.isVisible()
            self.hide()
        elif self._is_hidden_for_presentation and not ui_style.is_presenting:
            self._is_hidden_for_presentation = False
            self.show()
        self.ui_style = ui_style
        if self.editor:
            self._rebuild_editor()

    def edit_current_lesson(self) -> None:
        """Open the lesson that is playing in the editor, at its current step."""
        lesson = self.session.lesson_player.lesson
        index = self.session.lesson_player.step_index
        if lesson is self._previewed_lesson:
            self.show_editor()
        elif lesson:
            self._load_draft(lambda _: LessonDraft.from_lesson(lesson), index)

    def prompt_save_if_modified(self, on_continue: Callback) -> bool:
        """Ask whether to save a modified draft, and return whether it was modified.

        `on_continue` is called after the user saves or discards the draft.
        """

        def discard_and_continue() -> None:
            self.discard()
            on_continue()

        return self._prompt_save(on_continue, discard_and_continue)

    def discard(self) -> None:
        """Replace the draft with an empty one."""
        self._set_draft(LessonDraft())

    def _float_if_window_is_narrow(self) -> None:
        """Float over the right-hand panels if docking would not fit, leaving the plot visible."""
        window = self._main_window
        width = self.ui_style.scale_length(DOCK_WIDTH)
        if window.width() - width < window.minimumWidth() and not self.isFloating():
            self.setFloating(True)
            left = window.width() - width
            top = self.ui_style.scale_length(TOP_BARS_HEIGHT)
            self.setGeometry(window.geometry().adjusted(left, top, 0, 0))

    def _rebuild_editor(self) -> None:
        index = 0
        if previous_editor := self.editor:
            index = previous_editor.step_index
            previous_editor.hide()
            previous_editor.deleteLater()
        commands: dict[str, Callback] = {
            "try": self._preview_lesson,
            "new": lambda: self._load_draft(lambda _: LessonDraft()),
            "open": self._prompt_open,
            "save": self._save_flow.save,
            "save_as": self._save_flow.save_as,
            "close": self.close,
        }
        self.editor = LessonEditor(self.ui_style, self.session, commands)
        self.editor.setMinimumWidth(self.ui_style.scale_length(DOCK_WIDTH))
        self.setWidget(self.editor)
        self.setStyleSheet(
            f"QDockWidget::title {{ border-left: 1px solid {self.ui_style.theme.border};"
            f" padding: {self.ui_style.scale_length(4)}px {self.ui_style.scale_length(10)}px }}"
        )
        self.setFocusProxy(self.editor.buttons["add"])
        self.editor.select_step(index)
        self.editor.show()

    def _update_title(self) -> None:
        if self.isVisible():
            draft = self.session.draft
            prefix = f"{draft.path.name} – " if draft.path else ""
            title = prefix.replace("[*]", "[*][*]") + tr("Make a Lesson")
            self.setWindowTitle(f"{title}*" if draft.is_modified else title)

    def _preview_lesson(self) -> None:
        draft = self.session.draft.copy()
        index = self.editor.step_index if self.editor else 0

        def play_lesson(lesson: Lesson) -> None:
            self._previewed_lesson = lesson
            self.session.lesson_player.open(lesson, index)
            self._main_window.activateWindow()
            self._main_window.setFocus()  # so that the keyboard navigates the steps

        self.session.jobs.cancel_scene_jobs()
        self.session.jobs.submit(
            lambda _: draft.to_lesson(),
            play_lesson,
            owner=self,
            description=tr("Preparing the step…"),
        )

    def _prompt_save(self, on_saved: Callback, on_discarded: Callback) -> bool:
        draft = self.session.draft
        if draft.is_modified:
            message = tr(
                "Save your changes to the lesson “{name}”?", name=draft.title or tr("Untitled")
            )
            callbacks: dict[StandardButton, Callback | None] = {
                StandardButton.Save: partial(self._save_flow.save, on_saved),
                StandardButton.Discard: on_discarded,
                StandardButton.Cancel: None,
            }
            show_message_box(self._save_flow.dialog_parent, message, callbacks)
        return draft.is_modified

    def _prompt_open(self) -> None:
        def open_selected(paths: list[Path]) -> None:
            self._load_draft(partial(LessonDraft.from_file, paths[0]))

        directory = self.session.preferences.last_directory
        show_open_dialog(self, tr("Open"), directory, tr("Lessons (*.toml)"), open_selected)

    def _recover_draft(self, entry: RecoveryEntry) -> None:
        def delete_entry() -> None:
            if self.autosave.update_lesson():
                self.autosave.recovery_store.delete(entry)

        self._load_draft(
            lambda _: LessonDraft.from_recovery_file(entry.recovery_path), on_loaded=delete_entry
        )

    def _load_draft(
        self,
        read: Callable[[ProgressCallback], LessonDraft],
        index: int = 0,
        on_loaded: Callback | None = None,
    ) -> None:
        """Replace the draft with the result of `read`, only if it succeeds, at step `index`."""

        def apply_draft(draft: LessonDraft) -> None:
            self.show_editor()  # builds the editor, which must exist to select the step
            self._set_draft(draft, index)
            if on_loaded:
                on_loaded()

        def confirm_replacement(draft: LessonDraft) -> None:
            # Saving may overwrite the file that was read, so read it again after a save.
            if not self._prompt_save(
                partial(self._load_draft, read, index, on_loaded), partial(apply_draft, draft)
            ):
                apply_draft(draft)

        self.session.jobs.submit(
            read,
            confirm_replacement,
            owner=self,
            queue=JobQueue.FILE_IO,
            description=tr("Reading…"),
        )

    def _set_draft(self, draft: LessonDraft, index: int = 0) -> None:
        self.session.draft = draft
        self._previewed_lesson = None
        if self.editor:
            self.editor.select_step(index)
        self.session.mark_draft_changed()


def get_lesson_editor_dock(open_controller: OpenController) -> LessonEditorDock:
    """Return the window's single dock, creating it on first use. It outlives the menus."""
    return open_controller.parent.findChild(LessonEditorDock) or LessonEditorDock(open_controller)
