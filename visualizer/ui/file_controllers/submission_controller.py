"""Commands that read weights or losses: as a submission to grade, or as initial weights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QWidget

from visualizer.common import number_parsing
from visualizer.common.i18n import tr
from visualizer.scene.scene import Scene
from visualizer.storage.result_headers import has_losses_header, has_weights_header
from visualizer.tables.formats.encoding import decode_text
from visualizer.ui.dialogs.standard_dialogs import show_open_dialog
from visualizer.ui.session import Session
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue
lazy from visualizer.grading.initial_weights import InitialWeights, read_initial_weights
lazy from visualizer.grading.parsing.keywords import KeyNames
lazy from visualizer.grading.parsing.parser import parse_text
lazy from visualizer.ui.grading.dialog import GradingDialog

DIALOG_NAME = "grading"
SAMPLE_LENGTH = 50_000  # characters of pasted text that decide whether it is a submission
MIN_LOG_FRACTION = 0.6  # of the lines, since a class of points may be named "loss" or "J"


class SubmissionController:
    """Opens the grading window, and starts a run from weights in a file or on the clipboard."""

    def __init__(self, parent: QWidget, ui_style: UiStyle, session: Session) -> None:
        self._parent = parent
        self._ui_style = ui_style
        self._session = session
        self._workspace = session.workspace

    def show_grading_dialog(self) -> GradingDialog:
        """Raise the grading window, which is created if it is not open."""
        dialog = self._find_dialog() or GradingDialog(self._parent, self._ui_style, self._session)
        dialog.setObjectName(DIALOG_NAME)
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()
        return dialog

    def rebuild_grading_dialog(self) -> None:
        """Apply this controller's style and the current language to an open grading window."""
        if dialog := self._find_dialog():
            dialog.build_widgets(self._ui_style)

    def grade_paths(self, paths: list[Path]) -> None:
        """Grade the files and directories `paths` in the grading window."""
        self.show_grading_dialog().gradebook.add_sources(paths)

    def paste_weights(self) -> None:
        """Start a new run from the weights on the clipboard."""
        self._load_weights(QGuiApplication.clipboard().text())

    def prompt_open_weights(self) -> None:
        """Ask for a file, and start a new run from its weights."""
        show_open_dialog(
            self._parent,
            tr("Open Initial Weights…"),
            self._session.preferences.last_directory,
            f"{tr('All files')} (*)",
            lambda paths: self._load_weights(paths[0]),
        )

    def find_file_handler(self, path: Path, content: bytes) -> Callable[[], None] | None:
        """Return the command for `path` if the header of `content` is that of weights or losses."""
        if has_weights_header(content):
            return partial(self._load_weights, decode_text(content)[0])
        return partial(self.grade_paths, [path]) if has_losses_header(content) else None

    def find_text_handler(self, text: str) -> Callable[[], None] | None:
        """Return the command for the pasted `text`, or None if it may be points.

        A matrix without a header is taken for weights only while the Weights panel is visible.
        """
        sample = text[:SAMPLE_LENGTH].lstrip()
        content = sample.encode(errors="replace")
        rows = number_parsing.split_cells(sample)
        scene = self._workspace.scene
        is_numeric = bool(rows) and all(map(number_parsing.is_number, rows[0]))
        is_matrix = is_numeric and (len(rows), len(rows[0])) == scene.run.model.output_layer.shape
        if has_weights_header(content) or (is_matrix and self._session.is_panel_visible("weights")):
            return partial(self._load_weights, text)
        is_list = is_numeric and (
            (len(rows) == 1 and sample[0] == "[") or all(len(row) == 1 for row in rows)
        )
        if is_list or has_losses_header(content) or _is_loss_log(sample, len(rows), scene):
            return lambda: self.show_grading_dialog().gradebook.add_text(text)
        return None

    def _find_dialog(self) -> GradingDialog | None:
        # Searching by name leaves the dialog's module unloaded until it is first opened.
        for dialog in self._parent.findChildren(QDialog, DIALOG_NAME):
            if isinstance(dialog, GradingDialog) and dialog.isVisible():
                return dialog
        return None

    def _load_weights(self, source: Path | str) -> None:
        scene = self._workspace.scene

        def start_run(weights: InitialWeights) -> None:
            if self._workspace.scene.dataset is not scene.dataset:
                self._load_weights(source)  # the classes may have changed during the read
                return
            self._workspace.model_editor.set_initial_weights(weights.values, weights.row_mask)
            self._workspace.open_panel("weights")
            notice = tr("A new run starts from these weights. Undo restores the previous run.")
            self._session.show_status(
                f"{weights.notice} {notice}".strip(), long_timeout=bool(weights.notice)
            )

        self._session.jobs.submit(
            lambda _: read_initial_weights(source, scene),
            start_run,
            owner=self._session,
            queue=JobQueue.FILE_IO,
            description=tr("Reading…"),
        )


def _is_loss_log(text: str, line_count: int, scene: Scene) -> bool:
    """Return whether most of the `line_count` lines of `text` state a step and a loss."""
    logged_losses = parse_text(text, KeyNames.from_scene(scene)).logged_losses
    return len(logged_losses) > max(1, MIN_LOG_FRACTION * line_count)
