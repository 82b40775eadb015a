"""A widget that displays one chart at the UI scale."""

from collections.abc import Callable
from typing import override

import shiboken6
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QResizeEvent,
    QSinglePointEvent,
    QTransform,
    QWheelEvent,
)

from visualizer.rendering.chart import Chart
from visualizer.rendering.pyqtgraph_binding import pg
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.widgets.ui_style import UiStyle

ZOOM_PER_NOTCH = 1.2
PIXELS_PER_NOTCH = 60


class PaintLayer(pg.GraphicsObject):
    """A graphics item that calls `draw(painter)`, and can be invalidated independently."""

    def __init__(self, draw: Callable[[QPainter], None], cached: bool = False) -> None:
        super().__init__()
        self._draw = draw
        self._bounds = QRectF()
        if cached:
            self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def set_bounds(self, bounds: QRectF) -> None:
        self.prepareGeometryChange()
        self._bounds = bounds
        self.update()

    @override
    def boundingRect(self) -> QRectF:
        return self._bounds

    @override
    def paint(self, painter: QPainter, *_: object) -> None:
        with report_exceptions():
            try:
                self._draw(painter)
            except Exception:
                # The traceback outlives Qt's painter. Older PySide would then mistake a new object
                # at the same address, such as an event, for that painter.
                shiboken6.invalidate(painter)
                raise


class ChartCanvas[ChartType: Chart](pg.GraphicsView):
    """A view that repaints `chart` only when the result of `get_repaint_key` changes."""

    resized = Signal()

    def __init__(self, ui_style: UiStyle, chart: ChartType) -> None:
        self.ui_style = ui_style
        self.chart = chart
        self.chart_layer = PaintLayer(chart.paint)
        self._axis_layers = {
            axis: PaintLayer(axis.paint, cached=True)
            for axis in (chart.left_axis, chart.bottom_axis)
        }
        self._layout_key: object = None
        self._repaint_key: object = None
        super().__init__(background=ui_style.theme.background)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setAcceptDrops(False)  # the main window handles drops
        self.viewport().setAcceptDrops(False)
        self.viewport().setAutoFillBackground(False)  # the view fills it already
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for layer in (self.chart_layer, *self._axis_layers.values()):
            self.addItem(layer)

    def update_view(self, state: RenderState) -> None:
        self.chart.update_view(state)
        if self._layout_key != self.chart.layout_key:
            self._layout_key = self.chart.layout_key
            self.lay_out_layers()
        if self._repaint_key != (key := self.get_repaint_key(state)):
            self._repaint_key = key
            self.chart_layer.update()

    def get_repaint_key(self, state: RenderState) -> object:
        """Return the values of `state` that the chart depends on. A change causes a repaint."""
        return state

    def lay_out_layers(self) -> None:
        self.chart_layer.set_bounds(self.get_chart_bounds())
        for axis, layer in self._axis_layers.items():
            layer.set_bounds(axis.bounds)

    def get_chart_bounds(self) -> QRectF:
        return self.chart.plot_rect

    def map_event_to_pixel(self, event: QSinglePointEvent) -> QPointF:
        """Return the position of `event` in unscaled pixels, relative to the plot area."""
        return event.position() / self.ui_style.scale - self.chart.plot_rect.topLeft()

    def handle_zoom_gesture(self, factor: float, pixel: QPointF) -> None:
        """Handle a wheel, scroll or pinch gesture that zooms by `factor` around `pixel`."""

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        # A trackpad keeps sending momentum events after the gesture ends.
        if event.phase() == Qt.ScrollPhase.ScrollMomentum:
            return
        if event.phase() != Qt.ScrollPhase.NoScrollPhase and event.pixelDelta().y():
            notches = event.pixelDelta().y() / PIXELS_PER_NOTCH
        else:
            notches = event.angleDelta().y() / 120
        factor = ZOOM_PER_NOTCH ** min(max(notches, -10), 10)
        self.handle_zoom_gesture(factor, self.map_event_to_pixel(event))

    @override
    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.handle_zoom_gesture(max(1 + event.value(), 0.1), self.map_event_to_pixel(event))
            return True
        return bool(super().viewportEvent(event))

    @override
    def resizeEvent(self, event: QResizeEvent | None) -> None:
        scale = self.ui_style.scale
        self.chart.size = QSizeF(self.size()) / scale
        self.setSceneRect(QRectF(QPointF(), self.chart.size))
        self.setTransform(QTransform.fromScale(scale, scale))
        if self.chart.render_state:
            self.update_view(self.chart.render_state)
        self.resized.emit()

    # The `Scene` owns the view range, so these overrides disable pyqtgraph's panning and zooming.

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pass

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)  # a double click counts as two clicks

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pass

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pass

    @override
    def leaveEvent(self, event: QEvent) -> None:
        pass
