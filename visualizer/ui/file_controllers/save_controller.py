"""Save and export commands, which write a document or a part of it to a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtWidgets import QWidget

from visualizer.common.errors import ProgressCallback
from visualizer.common.file_io import check_not_input_file
from visualizer.common.i18n import get_language, tr, use_language
from visualizer.scene.editing.document import Document
from visualizer.storage import scene_file
from visualizer.tables import csv_export
from visualizer.ui.dialogs.standard_dialogs import (
    StandardButton,
    find_unused_path,
    show_message_box,
    show_save_dialog,
    suggest_file_stem,
)
from visualizer.ui.file_controllers.save_flow import SavedCallback, SaveFlow
from visualizer.ui.session import Session
from visualizer.ui.workers import JobQueue

type FileWriter = Callable[[Path, ProgressCallback], object]


class SceneSaveFlow(SaveFlow[None]):
    """Save a document as a scene file."""

    def __init__(self, parent: QWidget, session: Session, document: Document) -> None:
        super().__init__(parent, session)
        self._document = document

    @property
    @override
    def current_path(self) -> Path | None:
        """None for a scene that was embedded in an image, which Save must not overwrite."""
        path = self._document.path
        return path if path and path.suffix.lower() == scene_file.SCENE_SUFFIX else None

    @property
    @override
    def name_filter(self) -> str:
        return tr("Scenes (*.json)")

    @override
    def suggest_path(self) -> Path:
        directory = self.session.preferences.last_directory
        return find_unused_path(
            directory, suggest_file_stem(self._document), scene_file.SCENE_SUFFIX
        )

    @override
    def create_writer(self, path: Path, force: bool) -> Callable[[ProgressCallback], None]:
        document = self._document
        return partial(scene_file.save_document, document, document.scene, path, force=force)

    @override
    def report_success(self, path: Path, result: None) -> None:
        self.session.preferences.add_recent_file(path)
        self.session.show_status(tr("Saved {path}", path=path))


class SaveController:
    """The Save and Export commands of one window."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        self.parent = parent
        self.session = session
        self.workspace = session.workspace

    def save(self, document: Document, on_saved: SavedCallback = None) -> None:
        """Save `document`, asking for a path if it has none, and call `on_saved` on success."""
        SceneSaveFlow(self.parent, self.session, document).save(on_saved)

    def save_as(self, document: Document) -> None:
        SceneSaveFlow(self.parent, self.session, document).save_as()

    def export_csv(self, content_name: str, write: csv_export.CsvWriter) -> None:
        """Ask for a path, and `write` the scene to it. `content_name` ends the suggested stem."""
        scene = self.workspace.scene
        self.prompt_and_export(
            f"-{content_name}", ".csv", tr("Tables (*.csv)"), partial(write, scene)
        )

    def prompt_and_export(
        self, stem_suffix: str, suffix: str, name_filter: str, write: FileWriter
    ) -> None:
        """Ask for a path and `write` to it. Suggest the document's stem plus `stem_suffix`."""
        stem = suggest_file_stem(self.workspace.document) + stem_suffix
        suggested_path = find_unused_path(self.session.preferences.last_directory, stem, suffix)
        show_save_dialog(self.parent, suggested_path, name_filter, partial(self.export, write))

    def export(self, write: FileWriter, path: Path) -> None:
        """Call `write(path, progress)` on the export queue, and report a failure in a dialog."""
        input_paths = set(self.session.opened_paths)
        language_code = get_language()

        def write_file(progress: ProgressCallback) -> None:
            check_not_input_file(path, input_paths)
            with use_language(language_code):
                write(path, progress)

        def report_success(_: None) -> None:
            self.session.preferences.last_directory = path.parent
            self.session.show_status(tr("Saved {path}", path=path))

        self.session.jobs.submit(
            write_file,
            report_success,
            owner=self.parent,
            queue=JobQueue.EXPORT,
            description=tr("Exporting…"),
            on_input_error=lambda error: show_message_box(
                self.parent, str(error), {StandardButton.Ok: None}
            ),
            must_finish=True,
        )
