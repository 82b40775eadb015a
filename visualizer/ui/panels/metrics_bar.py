"""The loss, the accuracy, the step and the training status, above the loss curve."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from visualizer.analysis.status_messages import get_training_status
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.panels.metrics import has_results
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.widgets.controls import (
    create_label,
    create_row_layout,
    set_text_if_changed,
)
from visualizer.ui.widgets.ui_style import UiStyle

READOUT_WIDTHS = (108, 82, 76)  # loss, accuracy, step


class MetricsBar(QWidget):
    """The metric labels and the training status."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self.loss_label = create_label(role="figure")
        self.accuracy_label = create_label(role="figure")
        self.step_label = create_label(role="figure")
        self.status_label = create_label(role="status")
        self.test_accuracy_label = create_label()
        for label in (self.status_label, self.test_accuracy_label):
            label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        grid = QGridLayout()
        grid.setSpacing(0)
        captions = [
            create_label(title, "caption")
            for title in (tr("Loss"), tr("Accuracy"), tr("step").capitalize())
        ]
        labels = (self.loss_label, self.accuracy_label, self.step_label)
        for column, (label, width) in enumerate(zip(labels, READOUT_WIDTHS, strict=True)):
            # A fixed size keeps a new value from changing the layout.
            label.setFixedSize(ui_style.scale_length(width), ui_style.scale_length(24))
            label.setAccessibleDescription(captions[column].text())  # the name is the value
        for row, (first, second, third, trailing) in enumerate(
            ((*captions, self.status_label), (*labels, self.test_accuracy_label))
        ):
            grid.addWidget(first, row, 0)
            grid.addWidget(second, row, 1)
            last_cell = create_row_layout(ui_style, third, trailing, spacing=2)
            last_cell.setStretchFactor(trailing, 1)
            grid.addLayout(last_cell, row, 2)
        grid.setColumnStretch(2, 1)
        self.row_layout = create_row_layout(ui_style, grid, spacing=0)
        self.setLayout(self.row_layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setContentsMargins(*map(ui_style.scale_length, (10, 6, 6, 0)))

    def update_view(self, state: RenderState) -> None:
        run = state.scene.run
        self._update_status(state)
        missing_text = number_formatting.MISSING_VALUE_TEXT
        set_text_if_changed(
            self.step_label, f"{run.step:,}" if run.step < 1e5 else f"{run.step / 1e6:.2f}M"
        )
        for label in (self.loss_label, self.accuracy_label, self.test_accuracy_label):
            label.setEnabled(state.metrics is not None)  # disabled while the metrics are pending
        if state.metrics is None:
            return
        has_loss = run.points.training_count and not run.needs_initialization
        set_text_if_changed(
            self.loss_label,
            number_formatting.format_loss(run.train_evaluation.loss) if has_loss else missing_text,
        )
        set_text_if_changed(
            self.accuracy_label,
            number_formatting.format_percent(run.train_evaluation.accuracy)
            if has_results(run)
            else missing_text,
        )
        self._update_test_accuracy(state.scene.run)

    def _update_test_accuracy(self, run: TrainingRun) -> None:
        """Show the test accuracy of `run`, if any, in the longest wording that fits."""
        label = self.test_accuracy_label
        texts = []
        if has_results(run) and run.test_evaluation:
            value = number_formatting.format_percent(run.test_evaluation.accuracy)
            texts = [tr("Test accuracy {value}", value=value), f"{tr('Test')} {value}"]
        measure_width = label.fontMetrics().horizontalAdvance
        fitting_texts = (text for text in texts if measure_width(text) <= label.width())
        set_text_if_changed(label, next(fitting_texts, ""))

    def _update_status(self, state: RenderState) -> None:
        scene = state.current_scene
        status = get_training_status(scene)
        label = self.status_label
        # Beside a second staged panel, the bar can be too narrow for the word.
        is_clipped = (
            self.isVisible() and label.fontMetrics().horizontalAdvance(status) > label.width()
        )
        text = "" if is_clipped else status
        if text == label.text():
            return
        label.setText(text)
        stop_reason = scene.run.stop_reason or ""
        label.setProperty("status", "training" if scene.is_training else f"{stop_reason}")
        label.style().polish(label)
