"""The toolbar that replaces the main toolbar in presentation mode."""

from typing import override

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QGraphicsOpacityEffect, QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.application import get_application
from visualizer.rendering.drawing import elide_text
from visualizer.rendering.theme import TEXT_SIZE
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import get_model_view_ids
from visualizer.ui.panels.training_controls import TrainButton
from visualizer.ui.presentation.panels_button import create_panels_button
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_action_button,
    create_container,
    create_row_layout,
)
from visualizer.ui.widgets.legend_widget import LegendWidget
from visualizer.ui.widgets.ui_style import UiStyle

CLASS_COMBO_WIDTH = 110
HIDE_DELAY_MS = 2_500
POINTER_EVENTS = (QEvent.Type.MouseMove, QEvent.Type.MouseButtonPress, QEvent.Type.TouchBegin)
TOOL_ACTIONS = ("tool_point", "tool_erase", "pin")
TRAINING_ACTIONS = ("reset", "step")


class PresentationToolbar(QWidget):
    """The legend, and the few controls that a touch screen needs.

    The controls are transparent until the pointer moves or one of them has keyboard focus. They
    keep their space and their Tab stops, so the layout never changes.
    """

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self.legend = LegendWidget(ui_style.magnified_style)
        self.class_combo = ValueComboBox(tr("Class for new points"))
        self.class_combo.setFixedWidth(ui_style.scale_length(CLASS_COMBO_WIDTH))
        self.class_combo.value_selected.connect(session.workspace.dataset_editor.select_class)
        tool_buttons, training_buttons, other_buttons = (
            [create_action_button(ui_style, actions[name], show_text=False) for name in names]
            for names in (TOOL_ACTIONS, TRAINING_ACTIONS, ("pointer", "palette", "present"))
        )
        self.train_button = TrainButton(ui_style, session, show_text=False)
        training_buttons.insert(1, self.train_button)
        self.panels_button = create_panels_button(ui_style, actions)
        self._model_view_actions = [actions[f"explain_{name}"] for name in get_model_view_ids()]
        self._plot_controls = [self.legend, self.class_combo, *tool_buttons]
        self._training_controls = training_buttons
        # Controls that can be hidden are on the left, so that the others do not move.
        layout_items = self.class_combo, *tool_buttons, *training_buttons, self.panels_button
        self.controls = create_container(
            create_row_layout(ui_style, *layout_items, *other_buttons, spacing=1)
        )
        self._opacity_effect = QGraphicsOpacityEffect(self.controls, opacity=0)
        self.controls.setGraphicsEffect(self._opacity_effect)
        self.hide_timer = QTimer(self, singleShot=True, interval=HIDE_DELAY_MS)
        self.hide_timer.timeout.connect(self._hide_idle_controls)
        get_application().focusChanged.connect(self._on_focus_changed)
        layout = create_row_layout(ui_style, self.legend, self.controls, margins=(12, 3))
        layout.setStretchFactor(self.legend, 1)
        layout.insertStretch(1)  # for when the legend is hidden
        self.setLayout(layout)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        # The native window receives the pointer events of every widget, tracked or not.
        self.window().windowHandle().installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in POINTER_EVENTS:
            self._show_controls()
        return False

    def update_control_visibility(self, has_plot: bool, has_points: bool) -> None:
        """Show only the controls that apply, given whether a plot and points are displayed."""
        for control in self._plot_controls:
            control.setVisible(has_plot)
        for control in self._training_controls:
            control.setVisible(has_plot or has_points)
        self.panels_button.setVisible(
            any(action.isEnabled() for action in self._model_view_actions)
        )

    def update_view(self, state: RenderState) -> None:
        self.train_button.update_view(state)
        available_width = CLASS_COMBO_WIDTH - 38  # minus the padding and the arrow
        names = [
            elide_text(name, available_width, TEXT_SIZE) for name in state.scene.dataset.class_names
        ]
        self.class_combo.set_options(
            zip(names, range(len(names)), strict=True), state.interaction.active_label
        )

    def _show_controls(self) -> None:
        self._opacity_effect.setEnabled(False)
        self.hide_timer.start()

    def _hide_idle_controls(self) -> None:
        has_focus = self.controls.isAncestorOf(self.window().focusWidget())
        if has_focus or self.controls.underMouse() or QApplication.activePopupWidget():
            self.hide_timer.start()
        else:
            self._opacity_effect.setEnabled(True)

    def _on_focus_changed(self, _: QWidget | None, focused_widget: QWidget | None) -> None:
        if focused_widget and self.isAncestorOf(focused_widget):
            self._show_controls()
