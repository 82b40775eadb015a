"""Dialog that asks for a number of training steps and runs them."""

from PySide6.QtWidgets import QDialog, QWidget

from visualizer.common.i18n import tr
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    create_column_layout,
    create_dialog_buttons,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.text_field import IntegerSpinBox
from visualizer.ui.widgets.ui_style import UiStyle

MAX_STEP_COUNT = 1_000_000


class StepCountDialog(QDialog):
    """Pauses training, so that the steps are counted from the displayed step."""

    def __init__(self, parent: QWidget, ui_style: UiStyle, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        session.workspace.model_editor.pause_training()
        self.count_field = IntegerSpinBox(tr("Number of steps"), 1, MAX_STEP_COUNT)
        self.count_field.setValue(10)
        self.count_field.setMinimumWidth(
            ui_style.scale_length(160)
        )  # so that the dialog's title fits
        self.count_field.selectAll()
        input_row = create_row_layout(
            ui_style, create_label(tr("Number of steps")), self.count_field, spacing=12
        )
        buttons = create_dialog_buttons(self, tr("Train for N Steps"), "Ok", "Cancel")
        self.setLayout(
            create_column_layout(ui_style, input_row, buttons, spacing=12, margins=(16, 14))
        )
        self.accepted.connect(self._take_steps)

    def _take_steps(self) -> None:
        with self.session.handle_input_errors():
            self.session.training_controller.take_steps(self.count_field.value())
