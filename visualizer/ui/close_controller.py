"""The flow that finishes pending writes and prompts for unsaved work before the window closes."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.scene.editing.document import Document
from visualizer.ui.dialogs.standard_dialogs import StandardButton, show_message_box
from visualizer.ui.file_controllers.autosave_controller import AutosaveController
from visualizer.ui.file_controllers.save_controller import SaveController
from visualizer.ui.lesson_editor.dock import LessonEditorDock
from visualizer.ui.session import Session, get_document_title


class CloseController:
    """Decide whether `window` can close without losing work.

    The prompts do not block. Each one rejects the current close event, and its Save or Discard
    button requests another close, until no unsaved work remains.
    """

    def __init__(
        self,
        window: QWidget,
        session: Session,
        save_controller: SaveController,
        autosave: AutosaveController,
    ) -> None:
        self._window = window
        self._session = session
        self._save_controller = save_controller
        self._autosave = autosave
        self._discarded_documents: set[Document] = set()

    def confirm_close(self, lesson_editor: LessonEditorDock) -> bool:
        """Return True if every pending write succeeded and no unsaved work needs a prompt."""
        return self._finish_pending_writes() and not self._prompt_for_unsaved_work(lesson_editor)

    def schedule_close(self, *discarded_documents: Document) -> None:
        """Close the window from the event loop, without prompting for `discarded_documents`."""
        self._discarded_documents = set(discarded_documents)
        QTimer.singleShot(0, self._window, self._window.close)

    def _finish_pending_writes(self) -> bool:
        """Wait for the `must_finish` jobs, cancel the rest, and return whether no write failed."""
        jobs = self._session.jobs
        jobs.cancel_scene_jobs()
        write_jobs = [job for job in jobs.foreground_jobs if job.must_finish]
        for job in write_jobs:
            job.description = tr("Finishing this file before closing…")
        self._session.schedule_redraw()
        jobs.wait_for_foreground_jobs()
        return not any(job.has_failed for job in write_jobs)

    def _prompt_for_unsaved_work(self, lesson_editor: LessonEditorDock) -> bool:
        """Prompt for the first unsaved document or lesson, and return whether one exists."""
        workspace = self._session.workspace
        discarded = self._discarded_documents
        self._discarded_documents = set()  # so that Cancel also revokes the earlier Discards
        # These two documents differ during a lesson.
        for document in (workspace.document, workspace.documents.user_document):
            if document.is_modified and document not in discarded:
                workspace.model_editor.pause_training()  # training would modify it after the save
                name = get_document_title(document)
                question = (
                    tr("Save your changes to “{name}”?", name=name)
                    if document is workspace.document
                    else tr("Before the lesson you were working on “{name}”. Save that?", name=name)
                )
                self._show_save_prompt(document, question, discarded)
                return True
        if lesson_editor.prompt_save_if_modified(lambda: self.schedule_close(*discarded)):
            return True
        if failures := self._autosave.flush(discarded):
            document, reason = failures.popitem()
            question = tr(
                "“{name}”, which you replaced, cannot be kept for recovery. {reason}",
                name=get_document_title(document),
                reason=reason,
            )
            self._show_save_prompt(document, question, discarded)
            return True
        return False

    def _show_save_prompt(
        self, document: Document, question: str, discarded: set[Document]
    ) -> None:
        button_callbacks = {
            StandardButton.Save: lambda: self._save_controller.save(
                document, lambda: self.schedule_close(*discarded)
            ),
            StandardButton.Discard: lambda: self.schedule_close(document, *discarded),
            StandardButton.Cancel: None,
        }
        show_message_box(self._window, question, button_callbacks)
