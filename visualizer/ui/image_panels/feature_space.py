"""The Feature Space panel for images, with a selector for each of its three classes."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent

from visualizer.rendering.panels.images.feature_space import ImageFeatureSpaceChart
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.panel_page import PanelContext
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.secondary_views.class_selector import ComparedClassSelector
from visualizer.ui.secondary_views.sample_selection import open_sample_prediction
from visualizer.ui.widgets.controls import LayoutItem


class ImageFeatureSpaceView(SecondaryChartView[ImageFeatureSpaceChart]):
    """Clicking a thumbnail opens its arithmetic in the Prediction panel."""

    def __init__(self, context: PanelContext) -> None:
        chart = ImageFeatureSpaceChart(context.ui_style.theme, is_live=True)
        super().__init__(context.ui_style, context.session, chart)
        self.class_selector = ComparedClassSelector(context.ui_style, context.session)

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self.class_selector]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        self.class_selector.update_view(state)

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.chart.find_sample(self.map_event_to_pixel(event))
        if index is not None and event.button() == Qt.MouseButton.LeftButton:
            open_sample_prediction(self.workspace, index)
