"""The Probability Simplex panel and its controls."""

from typing import override

from PySide6.QtGui import QMouseEvent

from visualizer.rendering.panels.probability.simplex import SimplexChart
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.secondary_views.class_selector import ComparedClassSelector
from visualizer.ui.secondary_views.point_picking import PlottedPoints, PointPickingView
from visualizer.ui.secondary_views.sample_selection import select_sample
from visualizer.ui.session import Session
from visualizer.ui.table_panels.temperature_control import TemperatureControl
from visualizer.ui.widgets.controls import LayoutItem, create_column_layout
from visualizer.ui.widgets.ui_style import UiStyle


class SimplexView(PointPickingView[SimplexChart]):
    """The simplex, with the temperature and, for more than three classes, a choice of three."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, SimplexChart(ui_style.theme, is_live=True))
        self.class_selector = ComparedClassSelector(ui_style, session)
        self.temperature_control = TemperatureControl(ui_style, session)

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [create_column_layout(self.ui_style, self.class_selector, self.temperature_control)]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        self.class_selector.setVisible(len(state.scene.run.model.active_classes) > 3)
        self.class_selector.update_view(state)
        self.temperature_control.update_view(state)

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        scene = state.scene
        return self.chart.points, scene.dataset, scene.run.points, scene.display, state.query_point

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        points = self.chart.points
        if not (points and points.sample.dataset.image_shape):
            super().mousePressEvent(event)
            return
        index = self.chart.point_layer.find_nearest(self.map_event_to_pixel(event))
        if index is not None:
            select_sample(self.workspace, int(points.sample.indices[index]))

    @override
    def get_plotted_points(self) -> PlottedPoints | None:
        points = self.chart.points
        if not points or points.sample.dataset.image_shape:
            return None
        return PlottedPoints(points.sample.dataset, self.chart.point_layer)
