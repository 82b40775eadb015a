"""The training buttons, the learning rate and the button that opens the other settings."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from visualizer.common.i18n import tr
from visualizer.model.training.settings import OPTIMIZER_TITLES, SETTING_SPECS, Settings
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    EditableComboBox,
    create_action_button,
    create_column_layout,
    create_label,
    create_row_layout,
    describe_widget,
    set_description,
)
from visualizer.ui.widgets.popup_button import PopupButton
from visualizer.ui.widgets.ui_style import UiStyle
lazy from visualizer.ui.panels.settings_panel import SettingsPanel

TRAIN_BUTTON_WIDTH = 96
RATE_FIELD_WIDTH = 106


class TrainButton(QToolButton):
    """The primary button. It reads Pause only while training takes steps, and otherwise Train."""

    def __init__(self, ui_style: UiStyle, session: Session, show_text: bool = True) -> None:
        super().__init__()
        self._ui_style = ui_style
        self._session = session
        self._display_key: object = None
        self.setObjectName("primary")
        self.setIconSize(ui_style.icon_size)
        if show_text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.setFixedWidth(ui_style.scale_length(TRAIN_BUTTON_WIDTH))
            self.setProperty("hasText", True)
        self.clicked.connect(self._train_or_pause)
        self.update_view(session.render_state)

    def update_view(self, state: RenderState) -> None:
        scene = state.current_scene
        has_stopped = scene.run.stop_reason is not None
        if self._display_key == (scene.is_training, has_stopped):
            return
        self._display_key = scene.is_training, has_stopped
        if scene.is_training:
            description = tr("Pause training (Space)")
        elif has_stopped:
            description = tr("Train again from the initial weights (Space)")
        else:
            description = tr("Train the model (Space)")
        self.setText(tr("Pause") if scene.is_training else tr("Train"))
        describe_widget(self, self.text(), description)
        icon_name = "pause" if scene.is_training else "play"
        self.setIcon(self._ui_style.create_icon(icon_name, self._ui_style.theme.on_accent))

    def _train_or_pause(self) -> None:
        if not self.hasFocus():
            self.window().setFocus()  # commit a typed learning rate first
        with self._session.handle_input_errors():
            if self.text() == tr("Pause"):
                self._session.workspace.model_editor.pause_training()
            else:
                self._session.training_controller.start_training()


class TrainingButtons(QWidget):
    """Train, Step and Reset Weights."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self.train_button = TrainButton(ui_style, session)
        self.step_button = create_action_button(ui_style, actions["step"])
        self.reset_button = create_action_button(ui_style, actions["reset"])
        self.setLayout(
            create_row_layout(ui_style, self.train_button, self.step_button, self.reset_button)
        )

    def update_view(self, state: RenderState) -> None:
        self.train_button.update_view(state)


class TrainingControls(QWidget):
    """The training buttons, above the learning rate and the Settings button."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self._session = session
        self._displayed_settings: Settings | None = None
        self.buttons = TrainingButtons(ui_style, session, actions)
        self.rate_field = EditableComboBox(
            tr("Learning rate"), "", [tr("Automatic"), *SETTING_SPECS["lr"].suggested_values]
        )
        self.rate_field.setFixedWidth(ui_style.scale_length(RATE_FIELD_WIDTH))
        self.rate_field.value_selected.connect(self._set_learning_rate)
        rate_label = create_label(tr("Learning rate"))
        self.optimizer_label = create_label(role="caption", word_wrap=True)
        self.optimizer_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.settings_button = PopupButton(
            ui_style,
            session,
            tr("Settings"),
            tr("Optimizer, model, regularization, test set and speed"),
            "settings",
            lambda: SettingsPanel(ui_style, session),
        )
        button_row = create_row_layout(ui_style, self.buttons, STRETCH)
        rate_row = create_row_layout(
            ui_style, rate_label, self.rate_field, self.optimizer_label, self.settings_button
        )
        rate_row.setStretchFactor(self.optimizer_label, 1)
        self.setLayout(
            create_column_layout(ui_style, button_row, rate_row, spacing=8, margins=(14, 9))
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def update_view(self, state: RenderState) -> None:
        self.buttons.update_view(state)
        self.settings_button.update_view(state)
        settings = state.scene.settings
        if settings == self._displayed_settings:
            return
        self._displayed_settings = settings
        is_fixed = settings.has_fixed_learning_rate
        self.rate_field.set_text(
            SETTING_SPECS["lr"].format_value(settings) if is_fixed else tr("Automatic")
        )
        set_description(
            self.rate_field,
            tr(
                "α, the step size. A new value restarts training, and the previous loss curve "
                "stays for comparison."
            ),
        )
        is_default_optimizer = settings.optimizer == Settings().optimizer
        self.optimizer_label.setText(
            "" if is_default_optimizer else tr(OPTIMIZER_TITLES[settings.optimizer])
        )
        # Mark non-default settings, since they carry over to the next scene and could be missed.
        is_customized = (
            settings.l2 or settings.test_fraction or settings.hidden or settings.degree > 1
        )
        self.settings_button.setProperty("isCustomized", bool(is_customized))
        self.settings_button.style().polish(self.settings_button)

    def _set_learning_rate(self, text: str) -> None:
        is_automatic = text.strip().casefold() in ("auto", "automatic", tr("Automatic").casefold())
        with self._session.handle_input_errors():
            self._session.training_controller.set_learning_rate(
                None if is_automatic else SETTING_SPECS["lr"].parse(text)
            )
