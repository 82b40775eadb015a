"""The Calculator panel and its controls."""

from dataclasses import replace
from typing import Any, override

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.common.limits import MIN_CLASSES
from visualizer.scene.calculator import LOGIT_SHIFTS, MAX_LOGITS
from visualizer.scene.interaction_state import SAMPLES_COLUMN, RenderState
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.table_panels.sample_button import create_sample_button
from visualizer.ui.table_panels.temperature_control import TemperatureControl
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    LayoutItem,
    ValueComboBox,
    create_button,
    create_check_box,
    create_row_layout,
)


def _format_logit_shift(shift: float) -> str:
    signed_term = number_formatting.format_signed_sum(["", number_formatting.format_compact(shift)])
    return f"z {signed_term.strip()}"


class CalculatorPanel(TablePanel):
    """The softmax calculator, with controls for its input mode and its columns."""

    @override
    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        ui_style = self.ui_style
        self.table_view.wrap_columns = True
        self.table_view.on_value_entered = self._set_entry
        self.mode_combo = ValueComboBox(tr("Input"), tr("Type logits z, or probabilities a"))
        self.mode_combo.value_selected.connect(self._set_entry_mode)
        self.true_class_combo = ValueComboBox(
            tr("True class"), tr("The true class adds y, L and dz")
        )
        self.true_class_combo.value_selected.connect(
            lambda row: self._update_calculator(true_class=row)
        )
        self.sigmoids_check_box = create_check_box(
            "σ(z)",
            tr("One sigmoid for each class, as in multi-label classification"),
            lambda is_checked: self._update_calculator(show_sigmoids=is_checked),
        )
        self.remove_class_button = create_button(
            ui_style,
            tr("Remove the last class"),
            "",
            lambda: self._adjust_class_count(-1),
            "minus",
            False,
        )
        self.add_class_button = create_button(
            ui_style, tr("Add a class"), "", lambda: self._adjust_class_count(1), "add", False
        )
        self.temperature_control = TemperatureControl(ui_style, self.session)
        self.sample_button = create_sample_button(ui_style, self.workspace)
        description = tr("Softmax ignores a constant added to every logit, but eᶻ can overflow")
        self.shift_combo = ValueComboBox(tr("Add to every logit"), description)
        self.shift_combo.value_selected.connect(lambda shift: self._update_calculator(shift=shift))
        return [
            create_row_layout(
                ui_style,
                self.mode_combo,
                self.true_class_combo,
                self.shift_combo,
                self.sigmoids_check_box,
            ),
            create_row_layout(
                ui_style,
                self.temperature_control,
                self.sample_button,
                self.remove_class_button,
                self.add_class_button,
                spacing=0,
            ),
        ]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        calculator = state.calculator
        self.mode_combo.set_options(
            [(tr("Type z"), False), (tr("Type a"), True)], calculator.is_probability_input
        )
        class_options = [
            (f"y = {point_class.name}", row) for row, point_class in enumerate(calculator.classes)
        ]
        self.true_class_combo.set_options(
            [(tr("No label"), None), *class_options], calculator.true_class
        )
        shift_options = [(_format_logit_shift(shift), shift) for shift in LOGIT_SHIFTS]
        self.shift_combo.set_options(shift_options, calculator.shift)
        self.sigmoids_check_box.setChecked(calculator.show_sigmoids)
        self.remove_class_button.setEnabled(len(calculator.z) > MIN_CLASSES)
        self.add_class_button.setEnabled(len(calculator.z) < MAX_LOGITS)
        self.sample_button.setChecked(SAMPLES_COLUMN in state.interaction.columns)
        self.temperature_control.update_view(state)

    def _set_entry(self, row: int, value: float) -> None:
        self.workspace.update_interaction(
            calculator=self.workspace.render_state.calculator.with_entry(row, value)
        )

    def _set_entry_mode(self, is_probability_input: bool) -> None:
        calculator = self.workspace.render_state.calculator
        self.workspace.update_interaction(
            calculator=calculator.with_entry_mode(is_probability_input)
        )

    def _adjust_class_count(self, delta: int) -> None:
        calculator = self.workspace.render_state.calculator
        self.workspace.update_interaction(
            calculator=calculator.with_class_count(len(calculator.z) + delta)
        )

    def _update_calculator(self, **changes: Any) -> None:
        self.workspace.update_interaction(
            calculator=replace(self.workspace.render_state.calculator, **changes)
        )
