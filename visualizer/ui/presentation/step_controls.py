"""Controls for the settings that a lesson step exposes."""

from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.model.training.settings import SETTING_SPECS
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panels.settings_panel import create_setting_field
from visualizer.ui.session import Session
from visualizer.ui.table_panels.temperature_control import TemperatureControl
from visualizer.ui.widgets.controls import (
    STRETCH,
    ValueComboBox,
    create_container,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.ui_style import UiStyle

FIELD_WIDTH = 96
OPTIMIZER_FIELD_WIDTH = 170
SLIDER_WIDTH = 300


class StepControls(QWidget):
    """A row with one field per exposed setting."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self.fields: dict[str, ValueComboBox] = {}
        self._field_containers: dict[str, QWidget] = {}
        self.temperature_control = TemperatureControl(ui_style, session)
        self.temperature_control.setFixedWidth(ui_style.scale_length(SLIDER_WIDTH))
        self._row = create_row_layout(ui_style, self.temperature_control, STRETCH, spacing=18)
        self.setLayout(self._row)

    def update_view(self, state: RenderState) -> None:
        step = self.session.lesson_player.step
        control_names = step.scene_config.controls if step else []
        for name in control_names:
            if name in SETTING_SPECS and name not in self.fields:
                field = create_setting_field(SETTING_SPECS[name], self.session)
                self.fields[name] = field
                width = OPTIMIZER_FIELD_WIDTH if name == "optimizer" else FIELD_WIDTH
                field.setFixedWidth(self.ui_style.scale_length(width))
                self._field_containers[name] = create_container(
                    create_row_layout(
                        self.ui_style, create_label(tr(SETTING_SPECS[name].title)), field
                    )
                )
                self._row.insertWidget(self._row.count() - 1, self._field_containers[name])
        for name, field in self.fields.items():
            self._field_containers[name].setVisible(name in control_names)
            if not field.hasFocus():
                field.set_text(SETTING_SPECS[name].format_value(state.scene.settings))
        self.temperature_control.setVisible("temperature" in control_names)
        self.temperature_control.update_view(state)
        self.setVisible(any(name != "panel" for name in control_names))
