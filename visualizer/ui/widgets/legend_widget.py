"""A widget that displays the legend of the plot."""

from typing import override

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from visualizer.rendering.legend import (
    Legend,
    create_all_point_entries,
    create_point_entries,
    get_active_classes,
)
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.ui.widgets.ui_style import UiStyle

FONT_SIZE = 14


class LegendWidget(QWidget):
    """The legend entries of the classes and symbols, wrapped to the widget's width."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.legend = Legend([], 0, 0, ui_style.theme)
        self._layout_key: object = None
        self.setSizePolicy(self.sizePolicy().Policy.Expanding, self.sizePolicy().Policy.Fixed)

    def update_from_chart(self, chart: DecisionRegionsChart) -> None:
        assert chart.render_state
        ui_style = self.ui_style
        scene = chart.render_state.scene
        symbol_style = chart.get_symbol_style()
        classes = get_active_classes([scene])
        layout_key = (
            scene.dataset.classes,
            classes,
            scene.run.points.has_test_points,
            symbol_style,
            self.width(),
        )
        if layout_key != self._layout_key:
            self._layout_key = layout_key
            width = self.width() / ui_style.scale
            entries = create_point_entries(
                classes, [scene], [symbol_style], ui_style.theme, stable_layout=False
            )
            self.legend = Legend(entries, width, FONT_SIZE, ui_style.theme)
            # Reserve the height of every possible entry, so that the plot never moves.
            all_entries = create_all_point_entries(scene.dataset.classes, ui_style.theme)
            reserved_height = Legend(all_entries, width, FONT_SIZE, ui_style.theme).height
            self.setFixedHeight(ui_style.scale_length(max(reserved_height, self.legend.height)))
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self.ui_style.scale, self.ui_style.scale)
            self.legend.paint(painter, QPointF())
