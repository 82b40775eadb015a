"""The state that outlives a widget rebuild: workspace, training, lesson and status message."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.lessons.draft import LessonDraft
from visualizer.lessons.player import LessonPlayer
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import RenderState
from visualizer.storage.builtin_datasets import DATASETS
from visualizer.ui.preferences import Preferences
from visualizer.ui.training_controller import TrainingController
from visualizer.ui.workers import JobScheduler

STATUS_TIMEOUT_MS = 6_000
LONG_STATUS_TIMEOUT_MS = 30_000


class StatusMessage(NamedTuple):
    """A message for the status bar."""

    text: str
    is_warning: bool
    edit_count: int  # the next edit dismisses it


class Session(QObject):
    """One window's state."""

    redraw_requested = Signal()
    _redraw_scheduled = Signal()

    def __init__(self, document: Document, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.workspace = Workspace(document)
        self.lesson_player = LessonPlayer(self.workspace, self._prepare_step)
        self.draft = LessonDraft()  # the lesson in the lesson editor
        self.draft_edit_count = 0
        self.opened_paths: set[Path] = set()  # no export may overwrite one
        self.jobs = JobScheduler(self)
        self.training_controller = TrainingController(self, self.workspace, self.jobs)
        self.side_panels = {
            side: preferences.get(f"{side}_panel", True) for side in ("left", "right")
        }
        self._status_message: StatusMessage | None = None
        self._is_stopped = False
        self._status_timer = QTimer(self, singleShot=True)
        self._status_timer.timeout.connect(self.clear_status)
        # The queued connection coalesces an event's changes into one update before Qt paints.
        self._is_redraw_pending = False
        self._redraw_scheduled.connect(
            self._emit_redraw_request, Qt.ConnectionType.QueuedConnection
        )
        self.workspace.on_change = self.schedule_redraw
        self.jobs.state_changed.connect(self.schedule_redraw)
        self.jobs.input_error_raised.connect(self.show_input_error)

    @property
    def render_state(self) -> RenderState:
        return self.workspace.render_state

    @property
    def status_message(self) -> StatusMessage | None:
        message = self._status_message
        return message if message and message.edit_count == self.workspace.edit_count else None

    def schedule_redraw(self) -> None:
        """Emit `redraw_requested` from the event loop, once for any number of calls."""
        if not self._is_stopped:
            self.training_controller.sync_with_scene()
            if not self._is_redraw_pending:
                self._is_redraw_pending = True
                self._redraw_scheduled.emit()

    def mark_draft_changed(self) -> None:
        self.draft_edit_count += 1
        self.schedule_redraw()

    @property
    def presented_panels(self) -> tuple[str, ...]:
        """The IDs of the panels that fill the window in a lesson or a presentation, or ()."""
        state = self.render_state
        return state.visible_panel_ids if state.interaction.panels.is_staged else ()

    def is_panel_visible(self, panel_id: str) -> bool:
        return panel_id in self.render_state.visible_panel_ids

    def toggle_side_panel(self, side: str) -> None:
        self.side_panels[side] = not self.side_panels[side]
        self.preferences.set(f"{side}_panel", self.side_panels[side])
        self.schedule_redraw()

    def show_status(self, text: str, is_warning: bool = False, long_timeout: bool = False) -> None:
        """Display `text` in the status bar until the next edit or until its timeout."""
        self._status_message = StatusMessage(text, is_warning, self.workspace.edit_count)
        self._status_timer.start(
            LONG_STATUS_TIMEOUT_MS if is_warning or long_timeout else STATUS_TIMEOUT_MS
        )
        self.schedule_redraw()

    def show_input_error(self, error: InputError) -> None:
        self.show_status(str(error), is_warning=True)

    @contextmanager
    def handle_input_errors(self) -> Iterator[None]:
        """Catch an `InputError` from the block, and display it in the status bar."""
        try:
            yield
        except InputError as error:
            self.show_input_error(error)

    def cancel_jobs(self) -> None:
        self.jobs.cancel_current_job()
        self.show_status(tr("Canceled."))

    def clear_status(self) -> None:
        self._status_message = None
        self.schedule_redraw()

    def stop(self) -> None:
        """Stop redraws, worker threads and timers permanently."""
        self._is_stopped = True
        self.jobs.shut_down()
        for timer in self.findChildren(QTimer):
            timer.stop()

    def _prepare_step(
        self,
        work: Callable[[ProgressCallback], Any],
        on_result: Callable[[Any], None],
        run_synchronously: bool,
    ) -> None:
        self.jobs.cancel_scene_jobs()
        self.jobs.submit(
            work,
            on_result,
            owner=self,
            description=tr("Preparing the step…"),
            run_synchronously=run_synchronously,
        )

    def _emit_redraw_request(self) -> None:
        self._is_redraw_pending = False
        if not self._is_stopped:
            self.redraw_requested.emit()


def get_document_title(document: Document) -> str:
    """Return the title of `document`, translated if it is a built-in dataset."""
    if document.scene.dataset_parameters and not document.path:
        return tr(DATASETS[document.scene.dataset_parameters.name].title)
    return document.title or tr("Untitled")
