"""The row above the plot: the class chips, Add Class and the legend of the point symbols."""

from typing import override

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from visualizer.rendering.legend import Legend, create_point_entries
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.theme import SMALL_TEXT_SIZE
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panels.class_list import CHIP_HEIGHT, ClassList
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import STRETCH, create_action_button, create_row_layout
from visualizer.ui.widgets.ui_style import UiStyle

LEGEND_WIDTH = 138
MIN_WIDTH_WITH_LEGEND = 480
LEGEND_ROW_SPACING = 16
MAX_LEGEND_ENTRIES = 2


class SymbolLegend(QWidget):
    """The legend entries of misclassified, test and coincident points, at a fixed size."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self._ui_style = ui_style
        self._rows: list[Legend] = []
        self._entries_key: object = None
        self.setFixedSize(
            ui_style.scale_length(LEGEND_WIDTH), ui_style.scale_length(CHIP_HEIGHT + 2)
        )

    def update_from_chart(self, chart: DecisionRegionsChart) -> None:
        """List the symbols that `chart` draws. The last entries, the most important, are kept."""
        assert chart.render_state
        theme = self._ui_style.theme
        symbol_style = chart.get_symbol_style()
        entries = create_point_entries(
            [], [chart.render_state.scene], [symbol_style], theme, stable_layout=False
        )[-MAX_LEGEND_ENTRIES:]
        labels = [entry.label for entry in entries]
        if self._entries_key != (labels, symbol_style):
            self._entries_key = labels, symbol_style
            self._rows = [
                Legend([entry], LEGEND_WIDTH, SMALL_TEXT_SIZE, theme) for entry in entries
            ]
            self.setAccessibleName(", ".join(labels))
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        scale = self._ui_style.scale
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            for index, row in enumerate(self._rows):
                offset = (index - (len(self._rows) - 1) / 2) * LEGEND_ROW_SPACING
                row.paint(painter, QPointF(0, (self.height() / scale - row.height) / 2 + offset))


class ClassBar(QWidget):
    """The class chips, followed by Add Class. The legend is on the right."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self._ui_style = ui_style
        self.class_list = ClassList(ui_style, session)
        self.add_button = create_action_button(ui_style, actions["add_class"], show_text=False)
        self.add_button.setObjectName("outlined")
        self.legend = SymbolLegend(ui_style)
        layout = create_row_layout(
            ui_style,
            self.class_list,
            self.add_button,
            STRETCH,
            self.legend,
            spacing=0,
            margins=(10, 4),
        )
        layout.insertSpacing(2, ui_style.scale_length(8))
        layout.setStretchFactor(self.class_list, 1)
        for widget in (self.add_button, self.class_list, self.legend):
            layout.setAlignment(widget, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def update_view(self, state: RenderState) -> None:
        self.class_list.update_view(state)
        self.legend.setVisible(self.width() >= self._ui_style.scale_length(MIN_WIDTH_WITH_LEGEND))
