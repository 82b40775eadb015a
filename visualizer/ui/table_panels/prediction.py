"""The Prediction panel and its controls."""

from functools import partial
from typing import override

from PySide6.QtCore import Qt

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_COORDINATE
from visualizer.common.number_parsing import format_exact, parse_bounded_number
from visualizer.rendering.panels.prediction import build_prediction_table
from visualizer.rendering.table_content.blocks import TableContent
from visualizer.rendering.table_content.layout import ROW_HEIGHT
from visualizer.scene.interaction_state import SAMPLES_COLUMN, RenderState
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.table_panels.sample_button import create_sample_button
from visualizer.ui.table_panels.temperature_control import TemperatureControl
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    LayoutItem,
    create_action_button,
    create_button,
    create_container,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.text_field import TextField

MIN_BAR_COUNT = 4
FIELD_WIDTH = 54


class PredictionPanel(TablePanel):
    """The probability bars. Sampling, the math or a pinned query point reveals more controls."""

    @override
    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        ui_style = self.ui_style
        self.table_view.wrap_columns = True
        self._shows_all_controls = False
        self.position_fields = [
            TextField(
                tr("Query point {axis}", axis=name),
                self.session,
                partial(self._set_query_coordinate, axis),
            )
            for axis, name in enumerate(number_formatting.INPUT_NAMES)
        ]
        for field in self.position_fields:
            field.setFixedWidth(ui_style.scale_length(FIELD_WIDTH))
        x1_label, x2_label = (
            create_label(name, "caption") for name in number_formatting.INPUT_NAMES
        )
        self._position_row = create_container(
            create_row_layout(
                ui_style,
                x1_label,
                self.position_fields[0],
                x2_label,
                self.position_fields[1],
                spacing=3,
            )
        )
        self.temperature_control = TemperatureControl(ui_style, self.session)
        self.pin_button = create_action_button(ui_style, actions["pin"])
        self.pin_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the action has a shortcut
        self._log_curve_button = create_action_button(ui_style, actions["log_curve"])
        self.sample_button = create_sample_button(ui_style, self.workspace)
        self.math_button = create_button(
            ui_style,
            tr("Show math"),
            tr("Show how softmax turns the logits into probabilities"),
            self._toggle_math,
        )
        self.math_button.setCheckable(True)
        input_row = create_row_layout(ui_style, self._position_row, self.temperature_control)
        input_row.setStretch(1, 1)
        return [
            input_row,
            create_row_layout(
                ui_style,
                self.pin_button,
                STRETCH,
                self._log_curve_button,
                self.sample_button,
                self.math_button,
                spacing=2,
            ),
        ]

    @override
    def build_table_content(self, state: RenderState) -> TableContent:
        bar_count = int(self.table_view.available_height // ROW_HEIGHT) - 1  # the header
        return build_prediction_table(state, max(bar_count, MIN_BAR_COUNT))

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        display = state.scene.display
        is_pinned = display.query_point is not None
        has_samples = SAMPLES_COLUMN in state.interaction.columns
        self._position_row.setVisible(is_pinned)
        for field, value in zip(self.position_fields, display.query_point or (), strict=False):
            field.set_text(format_exact(value))
        # Once shown, these stay, so that a control never disappears while it is in use.
        self._shows_all_controls |= (
            state.shows_math or is_pinned or has_samples or display.temperature != 1
        )
        self.temperature_control.setVisible(self._shows_all_controls)
        self.pin_button.setVisible(self._shows_all_controls)
        self.temperature_control.update_view(state)
        self._log_curve_button.setVisible(state.shows_math or display.show_log_curve)
        self._update_sample_button_focus()
        self.sample_button.setChecked(has_samples)
        self.math_button.setVisible(not state.is_lesson_or_export)  # a lesson selects the columns
        self.math_button.setChecked(state.shows_math)

    def _update_sample_button_focus(self) -> None:
        """Keep Sample 100 out of the first screen's Tab stops. Show math or Pin adds it."""
        policy = Qt.FocusPolicy.TabFocus if self._shows_all_controls else Qt.FocusPolicy.NoFocus
        if self.sample_button.focusPolicy() != policy:
            self.sample_button.setFocusPolicy(policy)
            # Each call moves its second widget, so both end up at the position of `math_button`.
            self.setTabOrder(self.math_button, self.sample_button)
            self.setTabOrder(self.sample_button, self.math_button)

    def _toggle_math(self) -> None:
        self._shows_all_controls = False
        self.workspace.update_interaction(show_math=self.math_button.isChecked())

    def _set_query_coordinate(self, axis: int, input_text: str) -> None:
        position = list(self.workspace.render_state.prediction_point)
        position[axis] = parse_bounded_number(MAX_COORDINATE, input_text)
        self.workspace.set_problem_layout(query_point=(position[0], position[1]))
