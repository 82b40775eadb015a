"""Dialog that renames and removes reference loss curves while training continues."""

from functools import partial

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.panels.loss_curve import get_reference_curve_pen
from visualizer.scene.reference_curves import MAX_REFERENCE_CURVES, create_curve_labels
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    STRETCH,
    create_button,
    create_column_layout,
    create_container,
    create_dialog_buttons,
    create_label,
    create_row_layout,
    describe_widget,
)
from visualizer.ui.widgets.ui_style import UiStyle

MAX_NAME_LENGTH = 60


class ReferenceCurvesDialog(QDialog):
    """One row per reference curve. An empty name restores the automatic label."""

    def __init__(self, parent: QWidget, ui_style: UiStyle, session: Session) -> None:
        super().__init__(parent)
        self.workspace = session.workspace
        self.setMinimumWidth(ui_style.scale_length(340))
        indices = range(MAX_REFERENCE_CURVES)
        self.name_fields = [QLineEdit(maxLength=MAX_NAME_LENGTH) for _ in indices]
        self.remove_buttons = [
            create_button(
                ui_style,
                tr("Remove this curve"),
                "",
                partial(self._remove_curve, index),
                "close",
                False,
            )
            for index in indices
        ]
        self._swatches = [create_label() for _ in indices]
        self._rows = []
        for index, (swatch, name_field) in enumerate(
            zip(self._swatches, self.name_fields, strict=True)
        ):
            swatch.setFixedSize(ui_style.scale_length(20), ui_style.scale_length(3))
            describe_widget(name_field, tr("The curve's name"))
            name_field.textEdited.connect(partial(self._rename_curve, index))
            self._rows.append(
                create_container(
                    create_row_layout(
                        ui_style, swatch, name_field, self.remove_buttons[index], spacing=8
                    )
                )
            )
        buttons = create_dialog_buttons(self, tr("Reference Curves"), "Close")
        self.setLayout(
            create_column_layout(ui_style, *self._rows, STRETCH, buttons, margins=(16, 14))
        )
        session.redraw_requested.connect(self._update_rows)
        self._update_rows()

    def _update_rows(self) -> None:
        scene = self.workspace.scene
        _, *labels = create_curve_labels(scene.run, scene.reference_curves)
        for index, (curve, label) in enumerate(zip(scene.reference_curves, labels, strict=True)):
            name_field = self.name_fields[index]
            style_sheet = f"background: {get_reference_curve_pen(curve).color().name()}"
            name_field.setPlaceholderText(label)
            if name_field.text().split() != curve.name.split():
                name_field.setText(curve.name)
            if self._swatches[index].styleSheet() != style_sheet:
                self._swatches[index].setStyleSheet(style_sheet)
        for index, curve_row in enumerate(self._rows):
            curve_row.setVisible(index < len(labels))
        if not labels:
            self.reject()

    def _rename_curve(self, index: int, name: str) -> None:
        self.workspace.model_editor.rename_curve(
            self.workspace.scene.reference_curves[index], " ".join(name.split())
        )

    def _remove_curve(self, index: int) -> None:
        self.workspace.model_editor.remove_curves(self.workspace.scene.reference_curves[index])
