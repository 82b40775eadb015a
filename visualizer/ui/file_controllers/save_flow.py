"""Save and Save As for scenes and lessons, with their conflict and failure dialogs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.storage.scene_file import FileChangedError
from visualizer.ui.dialogs.standard_dialogs import (
    StandardButton,
    prompt_file_conflict,
    show_message_box,
    show_save_dialog,
)
from visualizer.ui.session import Session
from visualizer.ui.workers import JobQueue

type SavedCallback = Callable[[], object] | None


class SaveConflictError(InputError):
    """Another program has modified the file since it was opened or saved."""


class SaveFlow[T](ABC):
    """Save one item on the file I/O queue. `T` is the result of its writer.

    A failure is reported in a dialog, since the status line may be hidden.
    """

    def __init__(self, parent: QWidget, session: Session) -> None:
        self.parent = parent
        self.session = session

    @property
    @abstractmethod
    def current_path(self) -> Path | None:
        """The file that Save overwrites, or None if Save must ask for one."""

    @property
    @abstractmethod
    def name_filter(self) -> str:
        """The file type filter of the Save As dialog."""

    @property
    def dialog_parent(self) -> QWidget:
        """The parent widget or, if that is a hidden dock, the main window."""
        return self.parent if self.parent.isVisible() else self.parent.parentWidget() or self.parent

    @abstractmethod
    def suggest_path(self) -> Path:
        """Return an unused path for an item that has no `current_path`."""

    @abstractmethod
    def create_writer(self, path: Path, force: bool) -> Callable[[ProgressCallback], T]:
        """Snapshot the item, and return the function that writes the snapshot to `path`.

        Unless `force` is true, the writer raises `FileChangedError` if the file's digest is not
        that of the last save. It must read and update that digest itself, on the worker thread,
        because an earlier save of the same item may still be queued.
        """

    @abstractmethod
    def report_success(self, path: Path, result: T) -> None:
        """Update the UI after the writer has saved `path` and returned `result`."""

    def save(self, on_saved: SavedCallback = None) -> None:
        """Write to `current_path`, or ask for a path. Call `on_saved` after a successful write."""
        if path := self.current_path:
            self._submit_write(path, on_saved)
        else:
            self.save_as(on_saved)

    def save_as(self, on_saved: SavedCallback = None) -> None:
        """Ask for a path and write to it. Call `on_saved` after a successful write."""
        show_save_dialog(
            self.dialog_parent,
            self.current_path or self.suggest_path(),
            self.name_filter,
            partial(self._submit_write, on_saved=on_saved),
        )

    def _submit_write(self, path: Path, on_saved: SavedCallback, force: bool = False) -> None:
        writer = self.create_writer(path, force)

        def write_file(progress: ProgressCallback) -> T:
            try:
                return writer(progress)
            except FileChangedError as error:
                raise SaveConflictError from error

        def finish_save(result: T) -> None:
            self.session.preferences.last_directory = path.parent
            self.report_success(path, result)
            if on_saved:
                on_saved()

        self.session.jobs.submit(
            write_file,
            finish_save,
            owner=self.parent,
            queue=JobQueue.FILE_IO,
            description=tr("Saving…"),
            on_input_error=partial(self._show_failure, path, on_saved),
            must_finish=True,
        )

    def _show_failure(self, path: Path, on_saved: SavedCallback, error: InputError) -> None:
        if isinstance(error, SaveConflictError):
            write_to = partial(self._submit_write, on_saved=on_saved)
            overwrite = partial(write_to, path, force=True)
            prompt_file_conflict(self.dialog_parent, path, write_to, overwrite)
        else:
            message = tr("Your work was not saved. {reason}", reason=error)
            callbacks = {
                StandardButton.Save: partial(self.save_as, on_saved),
                StandardButton.Cancel: None,
            }
            show_message_box(
                self.dialog_parent, message, callbacks, {StandardButton.Save: tr("Save As…")}
            )
