"""The Gradient Step panel and its controls."""

from typing import override

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar

from visualizer.common.i18n import tr
from visualizer.rendering.drawing import measure_text_width
from visualizer.rendering.panels import gradient_step
from visualizer.rendering.table_content.blocks import TableContent
from visualizer.rendering.table_content.layout import MAX_NAME_WIDTH
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    LayoutItem,
    describe_widget,
)

MAX_POINTS_WITHOUT_SCROLLING = 6


class GradientStepPanel(TablePanel):
    """The gradient step table, with a scroll bar for its point columns."""

    @override
    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        self._selected_point_id: int | None = None
        self.table_view.shrink_to_fit_height = True
        self.table_view.cell_clicked.connect(
            lambda point_id: self.workspace.update_interaction(selected_point_id=point_id)
        )
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_bar.setObjectName("track")
        describe_widget(self.scroll_bar, tr("Scroll through the points"))
        self.scroll_bar.valueChanged.connect(self.session.schedule_redraw)
        return [self.scroll_bar]

    @override
    def build_table_content(self, state: RenderState) -> TableContent:
        breakdown = self.session.training_controller.get_step_breakdown()
        point_ids = (
            breakdown.before.points.point_ids[breakdown.point_indices] if breakdown else np.empty(0)
        )
        name_column_width = (
            min(max(map(measure_text_width, state.scene.dataset.class_names)), MAX_NAME_WIDTH) + 72
        )
        column_count = max(
            int(
                (self.table_view.available_width - name_column_width)
                // gradient_step.POINT_COLUMN_WIDTH
            ),
            1,
        )
        # Display every point of a hand-calculation exercise, even if the table must shrink.
        if len(point_ids) <= MAX_POINTS_WITHOUT_SCROLLING:
            column_count = MAX_POINTS_WITHOUT_SCROLLING
        self.scroll_bar.setRange(0, max(len(point_ids) - column_count, 0))
        self.scroll_bar.setPageStep(column_count)
        self.scroll_bar.setVisible(self.scroll_bar.maximum() > 0)
        selected_point_id = state.interaction.selected_point_id
        if (
            selected_point_id != self._selected_point_id
            and selected_point_id is not None
            and selected_point_id in point_ids
        ):
            index = int(np.searchsorted(point_ids, selected_point_id))
            self.scroll_bar.setValue(
                min(max(self.scroll_bar.value(), index - column_count + 1), index)
            )
        self._selected_point_id = selected_point_id
        return gradient_step.build_step_table(
            state, breakdown, self.scroll_bar.value(), column_count
        )
