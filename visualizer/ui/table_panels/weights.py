"""The Weights panel and its controls."""

from typing import override

import numpy as np

from visualizer.common.i18n import tr
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    LayoutItem,
    create_action_button,
    create_label,
    create_row_layout,
)


class WeightsPanel(TablePanel):
    """The weights table, whose values can be typed, dragged and randomized."""

    @override
    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        self.table_view.on_value_entered = self._set_weight
        self.hint_label = create_label(tr("Type a number, or drag it."), "caption")
        return [
            create_row_layout(
                self.ui_style,
                self.hint_label,
                STRETCH,
                create_action_button(self.ui_style, actions["randomise"]),
            )
        ]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        self.hint_label.setVisible(state.scene.run.model.is_linear)

    def _set_weight(self, cell: tuple[int, int], value: float) -> None:
        model = self.workspace.scene.run.model
        # The model may have changed while the cell was being edited.
        if model.is_linear and all(np.less(cell, model.output_layer.shape)):
            self.workspace.model_editor.set_weight(*cell, value)
