"""The status bar: a one-line message, and a progress bar while a long job runs."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from visualizer.analysis.status_messages import get_status_message
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.training.convergence import StopReason
from visualizer.rendering.theme import get_missing_font_warning
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_separator,
    set_text_if_changed,
)
from visualizer.ui.widgets.ui_style import UiStyle

HEIGHT = 28


class StatusBar(QWidget):
    """Display a job, a status message, a font warning or the scene's status, in that priority."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.session = session
        self.is_urgent = False  # whether to display the bar during a presentation too
        self._get_scene_status = LastResultCache(get_status_message)
        self._scene_status = ""
        self._get_font_warning = LastResultCache(get_missing_font_warning)
        self.message_label = create_label(word_wrap=True)
        self.warning_label = create_label(role="warning", word_wrap=True)
        for label in (self.message_label, self.warning_label):
            label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
            label.setMinimumHeight(ui_style.scale_length(HEIGHT))
        self.progress_bar = QProgressBar(textVisible=False, maximum=1000)
        self.progress_bar.setFixedWidth(ui_style.scale_length(160))
        self.cancel_button = create_button(
            ui_style, tr("Cancel"), tr("Cancel this operation (Esc)"), session.cancel_jobs
        )
        self.progress_container = create_container(
            create_row_layout(ui_style, self.progress_bar, self.cancel_button)
        )
        # A fixed height keeps the plot from resizing when the progress bar appears.
        self.progress_container.setFixedHeight(ui_style.scale_length(HEIGHT))
        session.jobs.progress_changed.connect(self._update_progress)
        row = create_row_layout(
            ui_style,
            self.message_label,
            self.warning_label,
            self.progress_container,
            margins=(14, 0),
        )
        self.setLayout(create_column_layout(ui_style, create_separator(ui_style), row, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    @property
    def text(self) -> str:
        return (self.message_label if self.warning_label.isHidden() else self.warning_label).text()

    def update_view(self, state: RenderState) -> None:
        job = self.session.jobs.displayed_job
        message = self.session.status_message
        step = self.session.lesson_player.step
        font_warning = self._get_font_warning(
            [*state.scene.user_texts, str(step.text) if step else ""]
        )
        self._update_progress()
        if state.metrics and state.curve is not None:
            self._scene_status = self._get_scene_status(state.scene)
        if step:  # the lesson gives the instructions, and the plot may be hidden
            has_attempt = self.session.workspace.documents.can_undo_to_attempt
            self._scene_status = tr("Undo restores your work on this step.") if has_attempt else ""
        if job:
            text = job.description
            is_warning = False
        elif message:
            text = message.text
            is_warning = message.is_warning
        else:
            text = font_warning or self._scene_status
            is_warning = bool(font_warning)
        set_text_if_changed(self.warning_label if is_warning else self.message_label, text)
        self.message_label.setVisible(not is_warning)
        self.warning_label.setVisible(is_warning)
        self.progress_container.setVisible(job is not None)
        has_diverged = state.scene.run.stop_reason is StopReason.DIVERGED and not step
        self.is_urgent = bool(job or message or font_warning or has_diverged)

    def _update_progress(self) -> None:
        if job := self.session.jobs.displayed_job:
            self.progress_bar.setValue(round(1000 * job.progress_fraction))
