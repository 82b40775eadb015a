"""The interactive loss curve: hover for values, drag to rewind, and scroll to zoom."""

from collections.abc import Callable
from functools import partial
from typing import override

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.training.history import (
    ACCURACY_COLUMN,
    LOSS_COLUMN,
    STEP_COLUMN,
    TEST_LOSS_COLUMN,
)
from visualizer.rendering.drawing import ALIGN_CENTER, draw_badge
from visualizer.rendering.panels.loss_curve import LossChart
from visualizer.rendering.theme import get_pen
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.widgets.chart_canvas import ChartCanvas
from visualizer.ui.widgets.controls import create_button
from visualizer.ui.widgets.ui_style import UiStyle

MIN_VISIBLE_STEPS = 4
KEY_ZOOM_FACTORS: frozendict[int, float] = frozendict(
    {Qt.Key.Key_Plus: 1.5, Qt.Key.Key_Equal: 1.5, Qt.Key.Key_Minus: 1 / 1.5}
)
KEY_DIRECTIONS: frozendict[int, int] = frozendict({Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1})
KEY_PAN_FRACTION = 0.2


class HoverLossChart(LossChart):
    """The loss chart, with the values under the pointer."""

    hovered_step: float | None = None
    has_focus = False

    def get_hover_readout(self, state: RenderState) -> tuple[float, str] | None:
        """Return the recorded step nearest to the pointer and its formatted metrics, or None."""
        curve = state.scene.run.history.curve
        if self.hovered_step is None or len(curve) < 2:
            return None
        # An edit records two rows with the same step. Search in reverse to find the later one.
        row = curve[::-1][np.abs(curve[::-1, STEP_COLUMN] - self.hovered_step).argmin()]
        parts = [
            f"{tr('step')} {row[STEP_COLUMN]:,.0f}",
            f"{tr('loss')} {number_formatting.format_fixed(row[LOSS_COLUMN])}",
        ]
        if not np.isnan(row[TEST_LOSS_COLUMN]):
            parts.append(f"{tr('test')} {number_formatting.format_fixed(row[TEST_LOSS_COLUMN])}")
        parts.append(number_formatting.format_percent(row[ACCURACY_COLUMN]))
        return row[STEP_COLUMN], "   ".join(parts)

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        super().paint_plot_area(painter, state)
        if self.has_focus:
            painter.setPen(get_pen(self.theme.accent, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(self.transform.rect)
        if readout := self.get_hover_readout(state):
            step, text = readout
            x = self.transform.map_to_pixel((step, 0)).x()
            rect = self.transform.rect
            if 0 <= x <= rect.width():
                painter.setPen(get_pen(self.theme.muted))
                painter.drawLine(QLineF(x, 0, x, rect.height()))
            draw_badge(painter, QPointF(x, 0), text, self.theme, rect, ALIGN_CENTER)


class LossView(ChartCanvas[HoverLossChart]):
    """The widget of a `HoverLossChart`. Zooming selects the steps, and the loss axis follows."""

    def __init__(self, ui_style: UiStyle, workspace: Workspace) -> None:
        super().__init__(ui_style, HoverLossChart(ui_style.theme, is_live=True))
        self.workspace = workspace
        self._pan_x = 0.0  # of the previous mouse event, in pixels
        self.reset_zoom_button = create_button(
            ui_style, tr("Reset Zoom"), tr("Show the whole run (0)"), self.reset_zoom
        )
        self.reset_zoom_button.setParent(self)
        self.reset_zoom_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.reset_zoom_button.hide()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(tr("Loss curve"))
        self.setAccessibleDescription(
            tr(
                "Drag along the curve to rewind. Scroll, or press + and −, to zoom. "
                "Shift+drag, or press Shift+← and Shift+→, to pan. Press 0 to reset the zoom."
            )
        )
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)

    @override
    def update_view(self, state: RenderState) -> None:
        if state.curve is None:
            return
        super().update_view(state)
        button = self.reset_zoom_button
        button.setVisible(self.chart.step_range is not None)
        if self.chart.step_range:  # beside the title of the step axis, where it covers no data
            size = button.sizeHint()
            button.setGeometry(
                self.width() - size.width(), self.height() - size.height(), *size.toTuple()
            )

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        return state.current_scene.run, state.current_scene.reference_curves

    @override
    def get_chart_bounds(self) -> QRectF:
        return QRectF(QPointF(), self.chart.size)  # the legend lies outside the plot area

    def reset_zoom(self) -> None:
        """Show the whole run."""
        self._set_step_range(None)

    @override
    def handle_zoom_gesture(self, factor: float, pixel: QPointF) -> None:
        self._zoom_steps(factor, self.chart.transform.map_to_data(pixel)[0])

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pan_x = self.map_event_to_pixel(event).x()
        self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        is_left_drag = bool(event.buttons() & Qt.MouseButton.LeftButton)
        is_rewinding = is_left_drag and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if (is_left_drag and not is_rewinding) or event.buttons() & Qt.MouseButton.MiddleButton:
            self._pan_steps((self._pan_x - pixel.x()) / self.chart.transform.width)
        self._pan_x = pixel.x()
        step = self.chart.transform.map_to_data(pixel)[0]
        self._set_hovered_step(step)
        if is_rewinding:
            self.workspace.model_editor.rewind_to_step(round(step))

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_step(None)

    @override
    def event(self, event: QEvent) -> bool:
        """Give the curve's keys priority over the window's shortcuts."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self._get_key_handler(event) is not None)
            return True
        return bool(super().event(event))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if handler := self._get_key_handler(event):
            handler()
        else:
            event.ignore()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self._update_focus_outline()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._update_focus_outline()

    def _get_key_handler(self, event: QKeyEvent) -> Callable[[], None] | None:
        key = event.key()
        if key in KEY_ZOOM_FACTORS:
            return partial(self._zoom_steps, KEY_ZOOM_FACTORS[key], self.workspace.scene.run.step)
        if key in KEY_DIRECTIONS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return partial(self._pan_steps, KEY_DIRECTIONS[key] * KEY_PAN_FRACTION)
        if key in KEY_DIRECTIONS:
            return partial(self._move_to_adjacent_checkpoint, KEY_DIRECTIONS[key])
        return self.reset_zoom if key == Qt.Key.Key_0 else None

    def _move_to_adjacent_checkpoint(self, direction: int) -> None:
        """Show the previous checkpoint if `direction` is −1, or the next one if it is 1."""
        run = self.workspace.scene.run
        steps = [checkpoint.step for checkpoint in run.history.checkpoints[::direction]]
        step = next((step for step in steps if (step - run.step) * direction > 0), run.step)
        self.workspace.model_editor.rewind_to_step(step)

    def _zoom_steps(self, factor: float, anchor_step: float) -> None:
        """Magnify the step axis by `factor` around the visible step nearest to `anchor_step`."""
        first, last, *_ = self.chart.transform.view
        anchor_step = min(max(anchor_step, first), last)
        factor = min(factor, (last - first) / MIN_VISIBLE_STEPS)
        new_first = anchor_step - (anchor_step - first) / factor
        self._set_step_range((new_first, new_first + (last - first) / factor))

    def _pan_steps(self, fraction: float) -> None:
        """Move the zoomed range by `fraction` of its length."""
        if self.chart.step_range:
            first, last = self.chart.step_range
            offset = fraction * (last - first)
            self._set_step_range((first + offset, last + offset))

    def _set_step_range(self, step_range: tuple[float, float] | None) -> None:
        self.chart.step_range = step_range
        self.update_view(self.workspace.render_state)

    def _set_hovered_step(self, step: float | None) -> None:
        self.chart.hovered_step = step
        self.chart_layer.update()

    def _update_focus_outline(self) -> None:
        self.chart.has_focus = self.hasFocus()
        self.chart_layer.update()
