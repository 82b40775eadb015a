"""The pointer feedback that is painted over the plot, and is never exported."""

import time

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from visualizer.common.i18n import tr
from visualizer.rendering.drawing import ALIGN_CENTER, draw_badge, draw_marker, draw_ring, draw_text
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.panels.weights import get_boundary_equation
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import get_pen
from visualizer.scene.interaction_state import RenderState, Tool
from visualizer.scene.scene import Scene
from visualizer.ui.plot_view.boundary_handle import BoundaryHandle
from visualizer.ui.plot_view.gestures import ERASER_RADIUS
from visualizer.ui.widgets.chart_canvas import PaintLayer

RIPPLE_SECONDS = 0.6


class CursorOverlay(PaintLayer):
    """Paint the brush outline, the keyboard cursor, click ripples and a boundary's equation."""

    def __init__(self, chart: DecisionRegionsChart, is_presenting: bool) -> None:
        super().__init__(self._paint_overlay)
        self.chart = chart
        self._is_presenting = is_presenting
        self.pixel: QPointF | None = None  # None while the pointer is outside the plot
        self.is_keyboard_cursor = False
        self.has_focus_outline = False
        self.drag_tool: Tool | None = None
        self.ripples: list[tuple[QPointF, float]] = []

    def add_ripple(self, pixel: QPointF) -> None:
        self.ripples.append((pixel, time.monotonic()))

    def update_ripples(self) -> None:
        now = time.monotonic()
        self.ripples = [
            (pixel, start_time)
            for pixel, start_time in self.ripples
            if now - start_time < RIPPLE_SECONDS
        ]
        self.update()

    def find_boundary_handle(self, scene: Scene) -> BoundaryHandle | None:
        if self.pixel is None:
            return None
        return BoundaryHandle.from_pixel(self.chart, scene, self.pixel)

    def get_boundary_label(self, scene: Scene) -> str:
        """Return the classes and equation of the linear boundary under the pointer, or ""."""
        if not (handle := self.find_boundary_handle(scene)):
            return ""
        first_name, second_name = (scene.dataset.class_names[label] for label in handle.class_pair)
        return f"{first_name} | {second_name}:  {get_boundary_equation(scene, *handle.class_pair)}"

    def _paint_overlay(self, painter: QPainter) -> None:
        if (state := self.chart.render_state) is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setClipRect(self.boundingRect())
        painter.translate(self.chart.plot_rect.topLeft())
        if len(state.scene.dataset) == 0 and state.scene.run.model.is_uninitialized:
            self._paint_empty_state(painter, state.scene.is_playing)
        if self.has_focus_outline:
            painter.setPen(get_pen(self.chart.theme.accent, 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.chart.transform.rect.adjusted(4, 4, -4, -4))
        if self.pixel is not None:
            self._paint_pointer(painter, state, self.pixel)
        else:
            self.chart.paint_unpinned_query_point(painter, state)
        for pixel, start_time in self.ripples:
            age = min((time.monotonic() - start_time) / RIPPLE_SECONDS, 1)
            pen = get_pen(self.chart.theme.accent, 3, opacity=round(1 - age, 1))
            draw_ring(painter, pixel, 8 + 34 * age**0.5, pen)

    def _paint_empty_state(self, painter: QPainter, is_playing: bool) -> None:
        rect = self.chart.transform.rect
        theme = self.chart.theme
        center = rect.center()
        heading = tr("Click to add points")
        subheading = (
            tr("Training starts when two classes have points")
            if is_playing
            else tr("Add points of two or more classes, then press Train")
        )
        draw_text(
            painter,
            center.x(),
            center.y() - 40,
            heading,
            theme.foreground,
            ALIGN_CENTER,
            19,
            bold=True,
        )
        for row, line in enumerate(wrap_text(subheading, max(rect.width() - 24, 60), 13)):
            y = center.y() - 15 + 18 * row
            draw_text(painter, center.x(), y, line.strip(), theme.muted, ALIGN_CENTER, 13)

    def _paint_pointer(self, painter: QPainter, state: RenderState, pixel: QPointF) -> None:
        scene = state.scene
        theme = self.chart.theme
        transform = self.chart.transform
        tool = self.drag_tool or state.interaction.tool
        point_layer = self.chart.get_point_layer(scene)
        if self.is_keyboard_cursor:
            draw_marker(
                painter,
                pixel,
                5.5,
                scene.dataset.classes[state.interaction.active_label],
                theme,
                True,
            )
            draw_ring(painter, pixel, 12, get_pen(theme.accent, 2))
        elif tool is Tool.ERASE:
            draw_ring(painter, pixel, ERASER_RADIUS, get_pen(theme.muted, 1, dashed=True))
        elif self.drag_tool or tool is Tool.PAN or point_layer.find_nearest(pixel) is not None:
            return  # a ring around a hovered point would resemble the misclassified mark
        elif self._is_presenting and (state.interaction.panels.lesson_ids or not state.is_querying):
            return  # an idle pointer must not display labels during a presentation
        elif equation := self.get_boundary_label(scene):
            draw_badge(
                painter, pixel - QPointF(0, 22), equation, theme, transform.rect, ALIGN_CENTER
            )
            is_locked = "weights" in state.interaction.locks
            if not is_locked and (handle := self.find_boundary_handle(scene)):
                hint = tr("Drag to rotate") if handle.is_rotation else tr("Drag to move")
                draw_badge(
                    painter, pixel + QPointF(0, 26), hint, theme, transform.rect, ALIGN_CENTER
                )
                if handle.is_rotation:
                    draw_ring(painter, QPointF(*handle.pivot), 2.5, get_pen(theme.accent, 5))
