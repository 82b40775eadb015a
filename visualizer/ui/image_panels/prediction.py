"""The Prediction panel for images: a drawing pad, and controls that select and shift a sample."""

from dataclasses import replace
from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from visualizer.common.i18n import tr
from visualizer.rendering.panels.images.prediction import ImagePredictionChart
from visualizer.scene.image_query import MAX_STROKE_VERTICES, ImageQuery
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import Point
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.panel_page import PanelContext
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.secondary_views.sample_selection import select_sample
from visualizer.ui.widgets.controls import (
    LayoutItem,
    ValueComboBox,
    create_button,
)
from visualizer.ui.widgets.text_field import IntegerSpinBox

VERTEX_DECIMALS = 2  # of a fraction of the pad's side


class ImagePredictionView(SecondaryChartView[ImagePredictionChart]):
    """Drag on the pad to draw. The arrow keys shift the image by one pixel."""

    def __init__(self, context: PanelContext) -> None:
        ui_style = context.ui_style
        chart = ImagePredictionChart(ui_style.theme, is_live=True)
        super().__init__(ui_style, context.session, chart)
        self._is_drawing = False
        if not ui_style.is_presenting:  # where the arrow keys belong to the presentation remote
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Drawing pad"))
        self.setAccessibleDescription(
            tr("Drag to draw. The arrow keys shift the image by one pixel, and Delete clears it.")
        )
        self.clear_button = create_button(
            ui_style,
            tr("New Drawing"),
            tr("Clear the pad, then drag on it to draw"),
            self._clear_pad,
        )
        self.sample_spin_box = IntegerSpinBox(tr("Sample number"), 1, 1)
        self.sample_spin_box.setKeyboardTracking(False)
        self.sample_spin_box.setPrefix("# ")
        self.sample_spin_box.valueChanged.connect(
            lambda number: select_sample(self.workspace, number - 1)
        )
        self.shift_buttons = [
            create_button(ui_style, name, "", partial(self._shift_image, right, 0), icon, False)
            for name, right, icon in (
                (tr("Shift left by one pixel"), -1, "previous"),
                (tr("Shift right by one pixel"), 1, "next"),
            )
        ]
        self.class_combo = ValueComboBox(tr("The class whose logit is computed"))
        self.class_combo.value_selected.connect(self._select_class)

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self.clear_button, self.sample_spin_box, *self.shift_buttons, self.class_combo]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        scene = state.scene
        number = min(scene.display.image_query.sample_index + 1, len(scene.dataset))
        spin_box = self.sample_spin_box
        # Setting an unchanged value would discard the text that is being typed.
        if spin_box.maximum() != len(scene.dataset) or spin_box.value() != number:
            with QSignalBlocker(spin_box):
                spin_box.setMaximum(len(scene.dataset))
                spin_box.setValue(number)
        options = [
            (tr("Class {name}", name=scene.dataset.classes[label].name), label)
            for label in scene.run.model.active_classes.tolist()
        ]
        self.class_combo.set_options(
            [(tr("Predicted"), None), *options], self.chart.explained_label
        )

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        return state.current_scene, self.chart.explained_label, self.chart.hovered_cell

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        if self.chart.pad_rect.contains(pixel):
            if event.button() == Qt.MouseButton.RightButton:
                self._clear_pad()
            elif event.button() == Qt.MouseButton.LeftButton:
                self._is_drawing = True
                self._add_vertex(pixel, starts_stroke=True)
        for row, rect in self.chart.bar_rects.items():
            if rect.contains(pixel):
                label = int(self.workspace.scene.run.model.active_classes[row])
                self._select_class(None if label == self.chart.explained_label else label)
                break

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        if self._is_drawing and event.buttons() & Qt.MouseButton.LeftButton:
            self._add_vertex(pixel, starts_stroke=False)
        cursors = Qt.CursorShape
        is_on_pad = self.chart.pad_rect.contains(pixel)
        self.viewport().setCursor(cursors.CrossCursor if is_on_pad else cursors.ArrowCursor)
        self._set_pointer(pixel)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_drawing = False

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._set_pointer(None)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in KEY_DIRECTIONS:
            self._shift_image(int(KEY_DIRECTIONS[key].x()), int(KEY_DIRECTIONS[key].y()))
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._clear_pad()
        else:
            event.ignore()

    @property
    def _query(self) -> ImageQuery:
        return self.workspace.scene.display.image_query

    def _set_pointer(self, pixel: QPointF | None) -> None:
        previous_cell = self.chart.hovered_cell
        self.chart.pointer = pixel
        if self.chart.hovered_cell != previous_cell:
            self.session.schedule_redraw()

    def _select_class(self, label: int | None) -> None:
        self.chart.explained_label = label
        self.session.schedule_redraw()

    def _clear_pad(self) -> None:
        self.workspace.set_display_options(image_query=ImageQuery(self._query.sample_index, ()))

    def _shift_image(self, right: int, down: int) -> None:
        height, width = self.workspace.scene.dataset.images.shape[1:3]
        x, y = self._query.shift
        shift = (min(max(x + right, -width), width), min(max(y + down, -height), height))
        self.workspace.set_display_options(image_query=replace(self._query, shift=shift))

    def _add_vertex(self, pixel: QPointF, starts_stroke: bool) -> None:
        """Extend the drawing to `pixel`. A drawing replaces a sample, and resets the shift."""
        strokes = list(self._query.strokes or ())
        vertex = self._map_to_pad(pixel)
        if sum(map(len, strokes)) >= MAX_STROKE_VERTICES:
            self.session.show_status(tr("The drawing pad is full. Start a new drawing."), True)
            return
        if starts_stroke or not strokes:
            strokes.append((vertex,))
        elif vertex != strokes[-1][-1]:
            strokes[-1] += (vertex,)
        self.workspace.set_display_options(
            image_query=ImageQuery(self._query.sample_index, tuple(strokes))
        )

    def _map_to_pad(self, pixel: QPointF) -> Point:
        """Return the point of the unit square that is nearest to `pixel`."""
        rect = self.chart.pad_rect
        offset = (pixel - rect.topLeft()) / rect.width()
        x, y = (
            round(min(max(value, 0.0), 1.0), VERTEX_DECIMALS) for value in (offset.x(), offset.y())
        )
        return x, y
