"""Interactive network panel: hover highlighting, and dragging an edge to change its weight."""

import math
from typing import override

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from visualizer.common.i18n import tr
from visualizer.rendering.panels.network.chart import NetworkChart
from visualizer.rendering.panels.network.layout import Edge, Node
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import LayoutItem, create_label
from visualizer.ui.widgets.ui_style import UiStyle

WEIGHT_PER_PIXEL = 0.02  # for a weight whose input is about 1
PIXELS_PER_KEY = 5


class NetworkView(SecondaryChartView[NetworkChart]):
    """Handles mouse and keyboard input for the network diagram."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, NetworkChart(ui_style.theme, is_live=True))
        self._drag_start: tuple[float, float] | None = None  # (pointer y, weight)
        self._mouse_hint = tr("Drag an edge up or down to change its weight.")
        self._key_hint = tr("Arrows: node. Shift+←→: edge. Shift+↑↓: its weight.")
        self.hint_label = create_label(self._mouse_hint, "caption", word_wrap=True)
        self.setAccessibleDescription(self._key_hint)

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [] if self.ui_style.is_presenting else [self.hint_label]

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        scene = state.scene
        hover_key = (state.query_point, state.interaction.hovered_unit, self.chart.hovered_item)
        return scene.run.model, scene.dataset, scene.display.view, hover_key

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            pixel = self.map_event_to_pixel(event)
            self._update_hover(pixel)
            if isinstance(edge := self.chart.hovered_item, Edge):
                self.workspace.start_gesture()
                self._drag_start = pixel.y(), self._get_weight(edge)

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        edge = self.chart.hovered_item
        if (
            self._drag_start
            and event.buttons()
            and self.workspace.is_in_gesture
            and isinstance(edge, Edge)
        ):
            start_y, start_weight = self._drag_start
            self._adjust_weight(edge, start_weight, start_y - pixel.y())
        else:
            self._end_drag()
            self._update_hover(pixel)

    @override
    @report_exceptions()
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._end_drag()
            self._update_hover(self.map_event_to_pixel(event))

    @override
    def leaveEvent(self, event: QEvent) -> None:
        if not self._drag_start:
            self._set_hovered_item(None)

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self.hint_label.setText(self._key_hint)

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.hint_label.setText(self._mouse_hint)
        self.leaveEvent(event)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = KEY_DIRECTIONS.get(Qt.Key(event.key()))
        if direction is None or self._drag_start or not self._can_edit:
            event.ignore()
            return
        self.update_view(self.workspace.render_state)  # key presses may outpace redraws
        horizontal_step = int(direction.x())
        vertical_step = int(direction.y())
        item = self.chart.hovered_item
        layers = self.workspace.scene.run.model.layers
        if item is None:
            self._set_hovered_item(Node(0, 0))
        elif not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            layer = (item.layer + horizontal_step) % len(layers)
            self._set_hovered_item(Node(layer, (item.row + vertical_step) % len(layers[layer])))
        elif isinstance(item, Node):
            self._set_hovered_item(Edge(*item, 0))
        elif horizontal_step:
            column = (item.column + horizontal_step) % layers[item.layer].shape[1]
            self._set_hovered_item(item._replace(column=column))
        else:
            self._adjust_weight(item, self._get_weight(item), -vertical_step * PIXELS_PER_KEY)

    @property
    def _can_edit(self) -> bool:
        """False until hidden layers are randomly initialized, since zeros could never learn."""
        run = self.workspace.scene.run
        return run.model.is_linear or not run.needs_initialization

    def _update_hover(self, pixel: QPointF) -> None:
        self.update_view(self.workspace.render_state)
        if self._can_edit:
            self._set_hovered_item(
                self.chart.layout.find_node_at(pixel) or self.chart.edges.find_edge_at(pixel)
            )

    def _set_hovered_item(self, item: Node | Edge | None) -> None:
        hidden_layer_count = len(self.workspace.scene.settings.hidden)
        cursors = Qt.CursorShape
        unit = item if isinstance(item, Node) and item.layer < hidden_layer_count else None
        if (item, unit) != (self.chart.hovered_item, self.workspace.interaction.hovered_unit):
            self.chart.hovered_item = item
            is_edge = isinstance(item, Edge)
            self.viewport().setCursor(cursors.SizeVerCursor if is_edge else cursors.ArrowCursor)
            self.workspace.update_interaction(hovered_unit=unit)

    def _end_drag(self) -> None:
        if self._drag_start:
            self._drag_start = None
            self.workspace.end_gesture()

    def _get_weight(self, edge: Edge) -> float:
        return float(self.workspace.scene.run.model.layers[edge.layer][edge.row, edge.column])

    def _adjust_weight(self, edge: Edge, start_weight: float, pixel_offset: float) -> None:
        weight_per_pixel = self._compute_weight_per_pixel(edge)
        value = round(
            start_weight + pixel_offset * weight_per_pixel,
            -math.floor(math.log10(weight_per_pixel)),
        )
        with self.session.handle_input_errors():
            if edge.layer < len(self.workspace.scene.settings.hidden):
                self.workspace.model_editor.set_hidden_weight(*edge, value)
            else:
                self.workspace.model_editor.set_weight(edge.row, edge.column, value)

    def _compute_weight_per_pixel(self, edge: Edge) -> float:
        """Return the weight change per dragged pixel for `edge`.

        It is inversely proportional to the input's range, so that a drag has the same effect on any
        axes.
        """
        model = self.workspace.scene.run.model
        view = self.workspace.scene.display.view
        if edge.layer > 0:
            return WEIGHT_PER_PIXEL
        input_range = float(
            np.ptp(model.compute_inputs(np.linspace(view.low, view.high, 3).T)[edge.column])
        )
        return WEIGHT_PER_PIXEL * 12 / max(input_range, 1e-12) if input_range else WEIGHT_PER_PIXEL
