"""Base class of the chart panels in the secondary view."""

from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt

from visualizer.rendering.chart import Chart
from visualizer.ui.session import Session
from visualizer.ui.widgets.chart_canvas import ChartCanvas
from visualizer.ui.widgets.controls import LayoutItem
from visualizer.ui.widgets.ui_style import UiStyle


class SecondaryChartView[ChartType: Chart](ChartCanvas[ChartType]):
    """An interactive chart that implements `PanelView`."""

    def __init__(self, ui_style: UiStyle, session: Session, chart: ChartType) -> None:
        super().__init__(ui_style, chart)
        self.session = session
        self.workspace = session.workspace
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def create_controls(self) -> list[LayoutItem]:
        """Return the items of the row below the chart, which `update_view` keeps up to date."""
        return []

    @override
    def get_chart_bounds(self) -> QRectF:
        return QRectF(QPointF(), self.chart.size)
