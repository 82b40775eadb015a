"""Commands that replace the scene: New, a built-in dataset, a file, pasted cells or a lesson."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QWidget

from visualizer import tables
from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.file_io import read_file
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.lessons import lesson as lessons
from visualizer.model.training.settings import Settings
from visualizer.rendering.application import get_application
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.interaction_state import Tool
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.storage.builtin_datasets import DATASETS
from visualizer.storage.opening import (
    OpenResult,
    create_dataset_scene,
    get_import_settings,
    try_open_scene,
)
from visualizer.storage.table_files import TableFiles, read_table_with_labels
from visualizer.ui.dialogs.column_dialog import ColumnDialog
from visualizer.ui.dialogs.standard_dialogs import show_open_dialog
from visualizer.ui.file_controllers.autosave_controller import AutosaveController
from visualizer.ui.file_controllers.recovery_dialog import RecoveryDialog
from visualizer.ui.file_controllers.submission_controller import SubmissionController
from visualizer.ui.session import Session
from visualizer.ui.widgets.mime_data import get_local_paths
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue

FILE_PATTERNS = frozendict(
    {
        mark_for_translation("Scenes and JSON tables"): "*.json *.jsonl",
        mark_for_translation("Images with scene data"): "*.png *.svg",
        mark_for_translation("Text tables"): "*.csv *.tsv *.txt *.dat *.data *.tab *.arff *.md",
        mark_for_translation("Workbooks"): "*.xlsx *.xls *.ods",
        mark_for_translation("MATLAB and NumPy arrays"): "*.mat *.npy *.npz",
    }
)


class ParsedTable(NamedTuple):
    """A table and its guessed columns, before conversion to a dataset."""

    table: tables.Table
    guessed_columns: tables.SelectedColumns
    files: TableFiles | None

    @classmethod
    def from_table(cls, table: tables.Table, files: TableFiles | None = None) -> Self:
        return cls(table, tables.select_default_columns(table), files)


# The callable loads weights or grades losses.
type ReadResult = OpenResult | ParsedTable | Callable[[], None]


class OpenController:
    """Reads files on a worker thread, so that a large file does not block the window."""

    def __init__(
        self, parent: QWidget, ui_style: UiStyle, session: Session, autosave: AutosaveController
    ) -> None:
        self.parent = parent
        self.ui_style = ui_style
        self.session = session
        self.autosave = autosave
        self.workspace = session.workspace
        self.jobs = session.jobs
        self.submissions = SubmissionController(parent, ui_style, session)
        self.submissions.rebuild_grading_dialog()  # each widget rebuild creates a new controller

    def create_document(self) -> None:
        """Replace the document with an empty scene, and select the point tool."""
        user_scene = self.workspace.documents.user_document.scene
        self.jobs.cancel_scene_jobs()
        settings = user_scene.settings.with_changes(hidden=(), degree=1)  # reset to a linear model
        if user_scene.dataset.image_shape:
            settings = Settings()  # a penalty that suits pixels would flatten the regions
        self._replace_document(
            self.session.lesson_player.exit_lesson,
            Document(
                Scene.from_dataset(Dataset.create_empty(), settings).with_display_options_from(
                    user_scene
                )
            ),
        )
        self.workspace.update_interaction(active_label=0, tool=Tool.POINT)

    def open_dataset(self, name: str) -> None:
        """Open the built-in dataset `name` and start training. Any lesson is paused."""
        current_scene = self.workspace.scene
        self.jobs.cancel_scene_jobs()
        scene = (
            create_dataset_scene(
                DatasetParameters(name), DATASETS[name].get_opening_settings(current_scene)
            )
            .with_display_options_from(current_scene)
            .start_training()
        )
        self._replace_document(self.workspace.navigator.open_document, Document(scene))

    def prompt_open_file(self) -> None:
        patterns_by_title = {
            tr("Scenes and tables"): " ".join(FILE_PATTERNS.values()),
            **{
                f"{tr(name)}  {patterns.replace('*', '')}": patterns
                for name, patterns in FILE_PATTERNS.items()
            },
            tr("All files"): "*",
        }
        filters = ";;".join(f"{name} ({patterns})" for name, patterns in patterns_by_title.items())
        self._prompt_open(tr("Open a scene, a table, or a table and its label file"), filters)

    def prompt_open_lesson(self) -> None:
        self._prompt_open(tr("Open"), tr("Lessons (*.toml)"))

    def open_file(self, path: Path, label_path: Path | None = None) -> None:
        """Open the scene, lesson or table at `path`. `label_path` is a table's label file."""
        if path.suffix.lower() == lessons.LESSON_SUFFIX:
            self.open_lesson(str(path))
            return

        def parse_file(progress: ProgressCallback) -> ReadResult:
            content = read_file(path)
            if handler := self.submissions.find_file_handler(path, content):
                return handler
            if scene := try_open_scene(content, path, progress):
                return scene
            files = TableFiles.from_content(path, content, label_path)
            return ParsedTable.from_table(files.read(progress), files)

        self._read_and_open(path.name, parse_file, path)

    def open_files(self, paths: list[Path]) -> None:
        """Open `paths`: one file, or a table and its label file. A directory is graded."""
        if any(path.is_dir() for path in paths):
            self.submissions.grade_paths(paths)
        elif len(paths) == 1:
            self.open_file(paths[0])
        elif len(paths) == 2:
            first_path, second_path = paths
            self._read_and_open(
                first_path.name,
                lambda progress: ParsedTable.from_table(
                    *read_table_with_labels(first_path, second_path, progress)
                ),
            )
        else:
            raise InputError(tr("Open one file at a time, or a table and its label file."))

    def open_lesson(self, source: str) -> None:
        """Open the lesson `source`, which is a built-in lesson's name or a path."""
        self.jobs.cancel_scene_jobs()
        load = partial(lessons.load_lesson, source)
        self._submit_read(Path(source).name, load, self.session.lesson_player.open)

    def paste(self) -> None:
        self.import_mime_data(get_application().clipboard().mimeData())

    def import_mime_data(self, mime_data: QMimeData | None) -> None:
        """Open the files or the table text in `mime_data`, from the clipboard or a drop."""
        if paths := get_local_paths(mime_data):
            self.open_files(paths)
        elif not (mime_data and (text := mime_data.text()).strip()):
            raise InputError(tr("There is no table to paste. Copy some cells first."))
        elif handler := self.submissions.find_text_handler(text):
            handler()
        else:
            self._read_and_open(
                tr("Pasted table"),
                lambda progress: ParsedTable.from_table(tables.parse_table(text, progress)),
            )

    def show_recovery_dialog(self) -> None:
        self.autosave.flush()
        if entries := self.autosave.recovery_store.list_entries():
            RecoveryDialog(self.parent, self.ui_style, self.autosave, entries).open()
        else:
            self.session.show_status(tr("There is no unsaved work to recover."))

    def record_opened_file(
        self, result: OpenResult, path: Path | None, label_path: Path | None = None
    ) -> None:
        """Record `path` and `label_path` as opened files, and show the warning of `result`."""
        if path:
            self.session.preferences.add_recent_file(path, label_path)
        self.session.opened_paths |= {
            file_path.resolve() for file_path in (path, label_path) if file_path
        }
        if result.warning:
            self.session.show_status(result.warning, is_warning=True)

    def _prompt_open(self, title: str, name_filter: str) -> None:
        def open_selected(paths: list[Path]) -> None:
            with self.session.handle_input_errors():
                self.open_files(paths)

        show_open_dialog(
            self.parent, title, self.session.preferences.last_directory, name_filter, open_selected
        )

    def _read_and_open(
        self, name: str, read: Callable[[ProgressCallback], ReadResult], path: Path | None = None
    ) -> None:
        def handle_result(result: ReadResult) -> None:
            if isinstance(result, OpenResult):
                self._open_result(result, path)
            elif isinstance(result, ParsedTable):
                self._confirm_columns(result)
            else:
                result()

        self._submit_read(name, read, handle_result)

    def _submit_read[T](
        self, name: str, read: Callable[[ProgressCallback], T], on_result: Callable[[T], object]
    ) -> None:
        description = tr("Reading {name}…", name=name)
        self.jobs.submit(
            read, on_result, owner=self.parent, queue=JobQueue.FILE_IO, description=description
        )

    def _confirm_columns(self, parsed_table: ParsedTable) -> None:
        """Import `parsed_table`, asking first if its columns or its encoding are ambiguous."""
        table, guessed_columns, files = parsed_table
        if table.is_unambiguous and not table.guessed_encoding:
            self._import_table(table, guessed_columns, files)
            return
        dialog = ColumnDialog(self.parent, self.ui_style, table, guessed_columns)
        if files and table.guessed_encoding:
            dialog.add_encoding_selector(files, self.jobs)
        dialog.accepted.connect(lambda: self._import_table(dialog.table, dialog.columns, files))
        dialog.open()

    def _import_table(
        self, table: tables.Table, columns: tables.SelectedColumns, files: TableFiles | None
    ) -> None:
        user_scene = self.workspace.documents.user_document.scene
        title = files.path.name if files else tr("Pasted table")
        paths = (files.path, files.label_path) if files else (None, None)

        def create_scene(progress: ProgressCallback) -> OpenResult:
            points = tables.extract_points(table, columns, progress)
            result = OpenResult.from_import(points, title, get_import_settings(points.dataset))
            scene = result.scene.with_display_options_from(user_scene).start_training()
            result.document.scene = scene
            scene.run.metrics.compute_metrics()  # here, to keep it off the UI thread
            return result

        self._submit_read(title, create_scene, lambda result: self._open_result(result, *paths))

    def _open_result(
        self, result: OpenResult, path: Path | None, label_path: Path | None = None
    ) -> None:
        self.jobs.cancel_scene_jobs(JobQueue.COMPUTE)  # they belong to the replaced scene
        self._replace_document(self.session.lesson_player.exit_lesson, result.document)
        self.record_opened_file(result, path, label_path)

    def _replace_document(
        self, set_document: Callable[[Document], None], document: Document
    ) -> None:
        documents = self.workspace.documents
        previous_documents = documents.current, documents.user_document
        set_document(document)
        if any(
            previous.is_modified and previous is not documents.user_document
            for previous in previous_documents
        ):
            self.session.show_status(tr("Your previous scene was not saved. Undo brings it back."))
