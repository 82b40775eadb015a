"""Autosave and recovery for one window, so that a crash loses at most a second or two of edits."""

from collections.abc import Callable, Collection
from contextlib import suppress

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from visualizer.common.errors import ProgressCallback
from visualizer.common.file_io import is_same_file
from visualizer.common.i18n import tr
from visualizer.scene.editing.document import Document
from visualizer.storage.recovery import RecoveryEntry, RecoveryStore, WriteFailures
from visualizer.ui.preferences import get_data_directory
from visualizer.ui.session import Session
from visualizer.ui.workers import JobQueue

EDIT_DELAY_MS = 700
TRAINING_DELAY_MS = 10_000


class AutosaveController(QObject):
    """Holds a lock file while the window is open, which tells other processes that it is alive."""

    lesson_selected = Signal(object)  # a RecoveryEntry, for the lesson editor to load

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.workspace = session.workspace
        self.directory = get_data_directory() / "recovery"
        self.recovery_store = RecoveryStore(
            self.workspace.documents, self.directory, self._is_owner_running
        )
        with suppress(OSError):  # the first autosave reports the failure
            self.directory.mkdir(parents=True, exist_ok=True)
        self._lock = self._create_lock(self.recovery_store.owner_id)
        self._lock.tryLock(0)
        self._edit_key: object = None
        self._history: object = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._submit_autosave)
        session.redraw_requested.connect(self._schedule_autosave)

    def flush(self, discarded: Collection[Document] = ()) -> WriteFailures:
        """Write the recovery files now, and return the reason for each document that failed.

        The recovery files of the `discarded` documents are deleted only if all other writes
        succeed.
        """
        failures = self._write_and_wait(self.recovery_store.prepare_update())
        failures = {
            document: reason for document, reason in failures.items() if document not in discarded
        }
        return failures or self._write_and_wait(self.recovery_store.prepare_update(discarded))

    def update_lesson(self) -> bool:
        """Write the lesson draft's recovery file now, and return whether that succeeded."""
        lesson_data = self.session.draft.create_recovery_data()
        return self._write_and_wait(lambda: self.recovery_store.write_lesson(lesson_data))

    def restore(self, entry: RecoveryEntry, run_synchronously: bool = False) -> None:
        """Open the recovery `entry` as the current document, or pass it to the lesson editor."""

        def open_document(document: Document) -> None:
            self.session.jobs.cancel_scene_jobs(JobQueue.COMPUTE)
            self.recovery_store.assign_entry(entry, document)
            self.session.lesson_player.exit_lesson(replacement=document)
            self.session.show_status(
                tr("Your unsaved work is back. Save it to keep it."), long_timeout=True
            )

        if entry.is_lesson:
            self.lesson_selected.emit(entry)
        else:
            self.session.jobs.submit(
                lambda _: self.recovery_store.load(entry),
                open_document,
                owner=self,
                queue=JobQueue.FILE_IO,
                description=tr("Reading…"),
                run_synchronously=run_synchronously,
            )

    def restore_at_launch(self, is_default_launch: bool) -> None:
        """Restore the newest scene that a crash left unsaved.

        Unless `is_default_launch` is true, restore only unsaved work on the file that was opened.
        """
        path = self.workspace.document.path
        for lock_path in self.directory.glob("*.lock"):
            self._is_owner_running(lock_path.stem)  # removes the lock file of a dead process
        for entry in self.recovery_store.list_entries():
            if not entry.is_from_crash or entry.is_lesson:
                continue
            if is_default_launch or (
                path and entry.source_path and is_same_file(path, entry.source_path)
            ):
                self.restore(entry, run_synchronously=True)
                return

    def notify_recoverable_work(self) -> None:
        """Show a status message if there is work to recover.

        A document that the user replaced deliberately is reported once, not at every launch.
        """
        session = self.session
        entries = self.recovery_store.list_entries()
        last_notified_time = session.preferences.get("recovery_mentioned", 0.0)
        if any(
            entry.is_from_crash or entry.modified_time > last_notified_time for entry in entries
        ):
            session.preferences.set("recovery_mentioned", entries[0].modified_time)
            hint = tr("There is unsaved work from last time: see File > Recover Unsaved Work.")
            previous_text, is_warning, _ = session.status_message or ("", False, 0)
            session.show_status(f"{previous_text} {hint}".strip(), is_warning, long_timeout=True)

    def close(self) -> None:
        """Write the lesson draft and release the lock, after the scheduler has shut down."""
        self.recovery_store.write_lesson(self.session.draft.create_recovery_data())
        self.recovery_store.close()
        self._lock.unlock()

    def _schedule_autosave(self) -> None:
        document = self.workspace.document
        edit_key = self.workspace.edit_count, document.file, self.session.draft_edit_count
        history = document.scene.run.history
        if edit_key != self._edit_key and not 0 <= self._timer.remainingTime() <= EDIT_DELAY_MS:
            self._timer.start(EDIT_DELAY_MS)
        elif history is not self._history and document.is_modified and not self._timer.isActive():
            self._timer.start(TRAINING_DELAY_MS)
        self._edit_key = edit_key
        self._history = history

    def _submit_autosave(self) -> None:
        lesson_data = self.session.draft.create_recovery_data()
        write_scenes = self.recovery_store.prepare_update()

        def write_files(_: ProgressCallback) -> bool:
            is_lesson_written = self.recovery_store.write_lesson(lesson_data)
            failures = write_scenes()
            return is_lesson_written and not failures

        self.session.jobs.submit(
            write_files, self._finish_autosave, owner=self, queue=JobQueue.RECOVERY
        )

    def _write_and_wait[T](self, write: Callable[[], T]) -> T:
        """Run `write` after the queued recovery writes, and block until it returns."""
        job = self.session.jobs.submit(lambda _: write(), owner=self, queue=JobQueue.RECOVERY)
        return job.future.result()

    def _finish_autosave(self, succeeded: bool) -> None:
        self.recovery_store.release_saved_documents()
        if not succeeded:
            text = tr(
                "Autosave cannot write to {path}. Save your work yourself.", path=self.directory
            )
            self.session.show_status(text, is_warning=True)

    def _is_owner_running(self, owner_id: str) -> bool:
        if owner_id == self.recovery_store.owner_id:
            return True
        # A dead process's ID may have been reused, but only a live process keeps its file locked.
        lock = self._create_lock(owner_id)
        is_free = lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0))
        lock.unlock()
        return not is_free

    def _create_lock(self, owner_id: str) -> QLockFile:
        lock = QLockFile(str(self.directory / f"{owner_id}.lock"))
        lock.setStaleLockTime(0)  # stale only when its process has ended, never by age
        return lock
