"""The plot widget, which converts mouse and keyboard events into gestures."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QLineF, QPointF, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QMouseEvent

from visualizer.common.i18n import tr
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState, Tool
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.plot_view.cursor_overlay import CursorOverlay
from visualizer.ui.plot_view.gestures import (
    SPRAY_BURST_COUNT,
    Gesture,
    PlotEditor,
    QueryPointGesture,
    create_gesture,
)
from visualizer.ui.session import Session
from visualizer.ui.widgets.chart_canvas import ChartCanvas
from visualizer.ui.widgets.ui_style import UiStyle

DRAG_THRESHOLD = 6  # screen pixels of movement that turn a click into a drag
KEY_STEP_PIXELS = 16
KEY_DIRECTIONS = frozendict(
    {
        Qt.Key.Key_Left: QPointF(-1, 0),
        Qt.Key.Key_Right: QPointF(1, 0),
        Qt.Key.Key_Up: QPointF(0, -1),
        Qt.Key.Key_Down: QPointF(0, 1),
    }
)
KEYBOARD_FOCUS_REASONS = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
BUTTON_TOOLS = frozendict(
    {Qt.MouseButton.RightButton: Tool.ERASE, Qt.MouseButton.MiddleButton: Tool.PAN}
)


class PlotView(ChartCanvas[DecisionRegionsChart]):
    """The interactive widget of a `DecisionRegionsChart`."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, DecisionRegionsChart(ui_style.theme, is_live=True))
        self.session = session
        self.workspace = session.workspace
        self.editor = PlotEditor(self.workspace, self.chart)
        self.cursor_overlay = CursorOverlay(self.chart, ui_style.is_presenting)
        self.addItem(self.cursor_overlay)
        self._gesture: Gesture | None = None
        self._button = Qt.MouseButton.NoButton
        self._has_moved = False
        self._press_timestamp = 0
        self._overlay_key: object = None
        self._ripple_timer = QTimer(self, interval=16)
        self._ripple_timer.timeout.connect(self._animate_ripples)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("Decision Regions"))
        self.setAccessibleDescription(
            tr("Shift and the arrow keys move a cursor. Enter adds a point.")
        )

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        overlay_key = (state.interaction, self.cursor_overlay.pixel)
        if overlay_key != self._overlay_key:
            self._overlay_key = overlay_key
            self.cursor_overlay.update()
            # A resize can precede the redraw that hides this view for an image dataset.
            if not self._gesture and self.workspace.scene.dataset.kind is DatasetKind.POINTS:
                self.viewport().setCursor(self._get_cursor_shape())

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        """Return the chart's inputs, without the frequently changing pointer position."""
        scene = state.scene
        interaction = state.interaction
        selected_point_id = (
            interaction.selected_point_id if interaction.is_selection_visible else None
        )
        annotation_key = (
            interaction.panels.selected_id,
            selected_point_id,
            interaction.confusion_cell,
            interaction.hovered_unit,
            state.metrics,
            state.baseline,
        )
        return scene.dataset, scene.run, scene.is_playing, scene.display, annotation_key

    @override
    def lay_out_layers(self) -> None:
        super().lay_out_layers()
        self.cursor_overlay.set_bounds(self.chart.plot_rect.adjusted(3, 3, -3, -3))

    def zoom(self, factor: float, pixel: QPointF | None = None) -> None:
        """Zoom by `factor` around `pixel` (default: the center of the view)."""
        self.update_view(self.workspace.render_state)  # wheel events can outpace redraws
        transform = self.chart.transform
        anchor = (
            transform.map_to_data(self.editor.clamp_pixel(pixel))
            if pixel
            else transform.view.center
        )
        self.workspace.set_display_options(view=transform.view.zoom(factor, anchor))

    def spray_at_pointer(self) -> None:
        """Add a few points around the pointer, if it is inside the plot."""
        if (pixel := self.cursor_overlay.pixel) is not None:
            self.editor.spray_points([pixel] * SPRAY_BURST_COUNT)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Treat the event as a press, unless its first click went to another widget.

        That click may have closed the command palette or the blank screen.
        """
        interval = QGuiApplication.styleHints().mouseDoubleClickInterval()
        if event.timestamp() - self._press_timestamp <= interval:
            self.mousePressEvent(event)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        self._press_timestamp = event.timestamp()
        if self._gesture and event.buttons() & self._button and event.button() != self._button:
            return  # a second button in the middle of a gesture
        self.end_gesture()
        if not self.chart.transform.rect.contains(pixel):
            return
        tool = BUTTON_TOOLS.get(event.button())
        if event.button() == Qt.MouseButton.LeftButton:
            is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            tool = Tool.PAN if is_shifted else self.workspace.interaction.tool
        if tool is None:
            return
        self.workspace.start_gesture()
        if tool is Tool.POINT and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._gesture = QueryPointGesture(self.editor, pixel)
        else:
            self._gesture = create_gesture(tool, self.editor, pixel)
        self._button = event.button()
        self._has_moved = False
        self.cursor_overlay.drag_tool = tool
        if self.ui_style.is_presenting:
            self.cursor_overlay.add_ripple(pixel)
            self._ripple_timer.start()

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        if not (event.buttons() and self.workspace.is_in_gesture):
            self.end_gesture()  # its release may have gone to a dialog
        if self._gesture:
            self._drag_to(self._gesture, pixel)
        else:
            self._hover_at(pixel)

    @override
    @report_exceptions()
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture and event.button() == self._button:
            try:
                if self.workspace.is_in_gesture:
                    self._finish_gesture(self._gesture, self.map_event_to_pixel(event))
            finally:
                self.end_gesture()
            self._hover_at(self.map_event_to_pixel(event))

    @override
    def handle_zoom_gesture(self, factor: float, pixel: QPointF) -> None:
        if not self._gesture:
            self.zoom(factor, pixel)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._set_cursor_position(None)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        pixel = self.cursor_overlay.pixel
        if key in KEY_DIRECTIONS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            pixel = self.chart.transform.rect.center() if pixel is None else pixel
            self._hover_at(
                self.editor.clamp_pixel(pixel + KEY_DIRECTIONS[key] * KEY_STEP_PIXELS),
                by_keyboard=True,
            )
        elif (
            key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and self.cursor_overlay.is_keyboard_cursor
            and pixel is not None
        ):
            self._run_edit(
                create_gesture(self.workspace.interaction.tool, self.editor, pixel).on_click
            )
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and pixel is not None:
            self._run_edit(partial(self.editor.erase_nearest, pixel))
        else:
            event.ignore()

    def end_gesture(self) -> None:
        if self._gesture:
            self._gesture = None
            self.cursor_overlay.drag_tool = None
            self.workspace.end_gesture()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        """Show the focus outline if the keyboard moved the focus here."""
        super().focusInEvent(event)
        self.cursor_overlay.has_focus_outline = event.reason() in KEYBOARD_FOCUS_REASONS
        self.cursor_overlay.update()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.cursor_overlay.has_focus_outline = False
        self.cursor_overlay.update()

    def _run_edit(self, edit: Callable[[], None]) -> None:
        with self.session.handle_input_errors():
            edit()

    def _drag_to(self, gesture: Gesture, pixel: QPointF) -> None:
        self._has_moved |= (
            QLineF(gesture.start_pixel, pixel).length() * self.ui_style.scale >= DRAG_THRESHOLD
        )
        self._set_cursor_position(pixel)
        if self._has_moved:
            self._run_edit(partial(gesture.on_drag, pixel))

    def _finish_gesture(self, gesture: Gesture, pixel: QPointF) -> None:
        if pixel != self.cursor_overlay.pixel:
            self._drag_to(gesture, pixel)
        if not self._has_moved:
            self._run_edit(gesture.on_click)

    def _hover_at(self, pixel: QPointF, by_keyboard: bool = False) -> None:
        is_inside = self.chart.transform.rect.contains(pixel)
        self._set_cursor_position(pixel if is_inside else None, by_keyboard)
        if is_inside:
            self.editor.hover_at(pixel)

    def _set_cursor_position(self, pixel: QPointF | None, by_keyboard: bool = False) -> None:
        self.cursor_overlay.pixel = pixel
        self.cursor_overlay.is_keyboard_cursor = by_keyboard
        self.workspace.on_change()  # coalesce this repaint with that of a following edit

    def _get_cursor_shape(self) -> Qt.CursorShape:
        """Return a hand for the Pan tool, a move cursor over a draggable marker, or a cross."""
        tool = self.workspace.interaction.tool
        pixel = self.cursor_overlay.pixel
        if tool is Tool.PAN:
            return Qt.CursorShape.OpenHandCursor
        is_over_marker = (
            tool is Tool.POINT
            and pixel is not None
            and (
                self.editor.is_on_query_point(pixel)
                or self.editor.find_movable_point(pixel) is not None
            )
        )
        return Qt.CursorShape.SizeAllCursor if is_over_marker else Qt.CursorShape.CrossCursor

    def _animate_ripples(self) -> None:
        self.cursor_overlay.update_ripples()
        if not self.cursor_overlay.ripples:
            self._ripple_timer.stop()
