"""The content of the Settings popup, and the combo box of one setting."""

import math
from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from visualizer.common.i18n import tr
from visualizer.model.optimizers import OPTIMIZERS
from visualizer.model.training.settings import (
    LECTURE_HIDDEN_SIZES,
    SETTING_SPECS,
    SettingSpec,
    format_linear_model_required,
    translate_choice,
)
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import SPEEDS
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    EditableComboBox,
    ValueComboBox,
    create_check_box,
    create_label,
    set_description,
)
from visualizer.ui.widgets.ui_style import UiStyle

FIELD_WIDTH = 214


class SettingsPanel(QWidget):
    """A form of the model, optimization and evaluation settings. Unused ones are disabled."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self.workspace = session.workspace
        self._display_key: object = None
        self.fields: dict[str, ValueComboBox] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(ui_style.scale_length(14))
        self._grid.setVerticalSpacing(ui_style.scale_length(4))
        self._grid.setColumnMinimumWidth(1, ui_style.scale_length(FIELD_WIDTH))

        self._add_heading(tr("Model"))
        self._add_field("model", self._create_model_field())
        self._add_settings("hidden", "degree", "l2")
        self._add_heading(tr("Optimization"))
        self._add_settings("optimizer")
        self._add_field(
            "lr", create_setting_field(SETTING_SPECS["lr"], session), tr("Initial learning rate")
        )
        self._add_settings("batch_size", "start")
        setting = SETTING_SPECS["standardize"]
        self.standardize_check_box = create_check_box(
            tr(setting.title),
            setting.help_text,
            lambda is_checked: _apply_setting(session, setting, str(is_checked)),
        )
        self._grid.addWidget(self.standardize_check_box, self._grid.rowCount(), 1)
        self._add_heading(tr("Experiment"))
        self._add_settings("test_fraction", "seed")
        self._add_field("speed", self._create_speed_field())

    def update_view(self, state: RenderState) -> None:
        self.fields["speed"].select_value(
            next(speed for speed in SPEEDS if speed >= state.scene.display.speed)
        )
        settings = state.scene.settings
        if self._display_key == (settings, state.dataset_kind):
            return
        self._display_key = settings, state.dataset_kind
        for name, setting in SETTING_SPECS.items():
            control = self.fields.get(name) or self.standardize_check_box
            disabled_reason = setting.get_unused_reason(settings)
            if name == "lr" and settings.has_fixed_learning_rate:
                disabled_reason = tr("Only the Automatic optimizer adapts its learning rate.")
            if name == "degree" and state.dataset_kind is DatasetKind.IMAGES:
                disabled_reason = tr("Polynomial features are not available for images.")
            control.setEnabled(not disabled_reason)
            set_description(control, disabled_reason or setting.help_text)
            if isinstance(control, ValueComboBox):
                control.set_text(setting.format_value(settings))
        self.standardize_check_box.setChecked(settings.standardize)
        self.fields["model"].select_value(LECTURE_HIDDEN_SIZES if settings.hidden else ())
        for index, (name, optimizer_class) in enumerate(OPTIMIZERS.items()):
            is_unsupported = settings.hidden and not optimizer_class.supports_hidden_layers
            self.fields["optimizer"].set_disabled_reason(
                index, format_linear_model_required(name) if is_unsupported else ""
            )

    def _add_heading(self, text: str) -> None:
        label = create_label(text, "title")
        label.setContentsMargins(0, self.ui_style.scale_length(8) if self.fields else 0, 0, 0)
        self._grid.addWidget(label, self._grid.rowCount(), 0, 1, 2)

    def _add_settings(self, *names: str) -> None:
        for name in names:
            self._add_field(name, create_setting_field(SETTING_SPECS[name], self.session))

    def _add_field(self, name: str, field: ValueComboBox, title: str = "") -> None:
        self.fields[name] = field
        field.setAccessibleName(title or field.accessibleName())
        row = self._grid.rowCount()
        self._grid.addWidget(create_label(field.accessibleName()), row, 0)
        self._grid.addWidget(field, row, 1)

    def _create_model_field(self) -> ValueComboBox:
        field = ValueComboBox(
            tr("Model type"), tr("Linear: z = Wx + b. A neural network adds ReLU layers before it.")
        )
        field.set_options(
            [(tr("Linear (softmax regression)"), ()), (tr("Neural network"), LECTURE_HIDDEN_SIZES)]
        )
        field.value_selected.connect(self._select_model)
        return field

    def _create_speed_field(self) -> ValueComboBox:
        field = ValueComboBox(tr("Speed"), tr("Training steps per second"))
        field.set_options(
            (tr("Fastest") if speed == math.inf else tr("{speed:g} steps/s", speed=speed), speed)
            for speed in SPEEDS
        )
        field.value_selected.connect(lambda speed: self.workspace.set_display_options(speed=speed))
        return field

    def _select_model(self, hidden_sizes: tuple[int, ...]) -> None:
        if bool(hidden_sizes) != bool(self.workspace.scene.settings.hidden):
            _apply_setting(self.session, SETTING_SPECS["hidden"], " ".join(map(str, hidden_sizes)))


def create_setting_field(setting: SettingSpec, session: Session) -> ValueComboBox:
    """Create a combo box that edits `setting` in the workspace of `session`."""
    title = tr(setting.title)
    description = setting.help_text
    if setting.choices:
        field = ValueComboBox(title, description)
        field.set_options((translate_choice(choice), choice) for choice in setting.choices)
    else:
        field = EditableComboBox(title, description, setting.suggested_values)
    field.value_selected.connect(partial(_apply_setting, session, setting))
    return field


def _apply_setting(session: Session, setting: SettingSpec, input_text: str) -> None:
    with session.handle_input_errors():
        session.workspace.model_editor.update_settings(**{setting.name: setting.parse(input_text)})
