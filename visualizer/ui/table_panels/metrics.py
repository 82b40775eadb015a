"""The Metrics panel and its controls."""

from typing import override

from visualizer.common.i18n import tr
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    LayoutItem,
    ValueComboBox,
)


class MetricsPanel(TablePanel):
    """The metrics table, whose confusion matrix cells can be selected."""

    @override
    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        self.table_view.cell_clicked.connect(self._toggle_confusion_cell)
        self.split_combo = ValueComboBox(tr("Which points the matrix counts"))
        self.split_combo.value_selected.connect(
            lambda use_test_points: self.workspace.update_interaction(
                use_test_points=use_test_points, confusion_cell=None
            )
        )
        return [self.split_combo]

    @override
    def update_view(self, state: RenderState) -> None:
        if state.metrics:
            super().update_view(state)
        options = [(tr("Training points"), False), (tr("Test points"), True)]
        self.split_combo.set_options(options, state.interaction.use_test_points)
        self.split_combo.setVisible(state.scene.run.points.has_test_points)

    def _toggle_confusion_cell(self, cell: tuple[int, int]) -> None:
        self.workspace.update_interaction(
            confusion_cell=None if cell == self.workspace.interaction.confusion_cell else cell
        )
