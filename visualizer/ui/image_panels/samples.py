"""The Samples panel. Selecting an image opens its arithmetic in the Prediction panel."""

from typing import override

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QScrollBar, QSizePolicy

from visualizer.analysis.image_breakdown import get_query_sample_index
from visualizer.common.i18n import tr
from visualizer.rendering.panels.images.samples import SamplesChart
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.panel_page import PanelContext
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.secondary_views.sample_selection import open_sample_prediction, select_sample
from visualizer.ui.widgets.controls import LayoutItem, create_button, describe_widget


class SamplesView(SecondaryChartView[SamplesChart]):
    """The grid of images, with a scroll bar and a button that removes the filter."""

    def __init__(self, context: PanelContext) -> None:
        ui_style = context.ui_style
        super().__init__(ui_style, context.session, SamplesChart(ui_style.theme, is_live=True))
        self.setAccessibleDescription(
            tr("The arrow keys select an image, and Enter opens its prediction.")
        )
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_bar.setObjectName("track")
        self.scroll_bar.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        describe_widget(self.scroll_bar, tr("Scroll through the images"))
        self.scroll_bar.valueChanged.connect(self._scroll_to_row)
        self.show_all_button = create_button(
            ui_style,
            tr("Show All"),
            tr("Show every image, not only those of the selected confusion matrix cell"),
            lambda: self.workspace.update_interaction(confusion_cell=None),
        )

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self.scroll_bar, self.show_all_button]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        first_row = self.chart.first_row
        self.scroll_bar.setRange(0, self.chart.max_first_row)
        self.scroll_bar.setPageStep(self.chart.visible_row_count)
        self.scroll_bar.setValue(first_row)
        self.show_all_button.setEnabled(state.interaction.confusion_cell is not None)

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        return state.current_scene, self.chart.cells, self.chart.caption_lines

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        QApplication.sendEvent(self.scroll_bar, event)

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        cell = next((cell for cell in self.chart.cells if cell.rect.contains(pixel)), None)
        if cell and event.button() == Qt.MouseButton.LeftButton:
            open_sample_prediction(self.workspace, cell.sample_index)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        selected_index = get_query_sample_index(self.workspace.scene)
        if key in KEY_DIRECTIONS and self.chart.cells:
            self._move_selection(selected_index, KEY_DIRECTIONS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and selected_index is not None:
            open_sample_prediction(self.workspace, selected_index)
        else:
            event.ignore()

    def _move_selection(self, selected_index: int | None, direction: QPointF) -> None:
        """Select the neighbor of `selected_index` if it is visible, or else the first image."""
        chart = self.chart
        rank = chart.first_row * chart.column_count
        if any(cell.sample_index == selected_index for cell in chart.cells):
            rank = int(np.argmax(chart.ranking == selected_index))
            rank += int(direction.x() + direction.y() * chart.column_count)
        rank = min(max(rank, 0), len(chart.ranking) - 1)
        row = rank // chart.column_count
        self._scroll_to_row(min(max(chart.first_row, row - chart.visible_row_count + 1), row))
        select_sample(self.workspace, int(chart.ranking[rank]))

    def _scroll_to_row(self, row: int) -> None:
        self.chart.first_row = row
        self.session.schedule_redraw()
