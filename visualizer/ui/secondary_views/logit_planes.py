"""Interactive logit planes panel: camera rotation, and the animation into probabilities."""

from collections.abc import Callable
from dataclasses import replace
from typing import override

from PySide6.QtCore import QEasingCurve, QPointF, Qt, QTimer, QVariantAnimation
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent

from visualizer.common.i18n import tr
from visualizer.rendering.panels.logit_planes.camera import ELEVATION_RANGE
from visualizer.rendering.panels.logit_planes.chart import LogitPlanesChart
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import DisplayOptions
from visualizer.scene.view_range import Point
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.session import Session
from visualizer.ui.widgets.chart_canvas import PaintLayer
from visualizer.ui.widgets.controls import STRETCH, LayoutItem, create_button, create_check_box
from visualizer.ui.widgets.ui_style import UiStyle

DEGREES_PER_PIXEL = 0.4
DEGREES_PER_KEY = 5
MORPH_DURATION_MS = 600
RESCALE_DURATION_MS = 350
IDLE_DELAY_MS = 200


class LogitPlanesView(SecondaryChartView[LogitPlanesChart]):
    """Dragging or the arrow keys rotate the camera."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, LogitPlanesChart(ui_style.theme, is_live=True))
        # The query line has its own layer, so that moving it does not repaint the fine mesh.
        self.removeItem(self.chart_layer)
        self.chart_layer = PaintLayer(self.chart.paint_surfaces, cached=True)
        self.query_layer = PaintLayer(self.chart.paint_query_line)
        self.addItem(self.chart_layer)
        self.addItem(self.query_layer)
        self.idle_timer = QTimer(self, singleShot=True, interval=IDLE_DELAY_MS)
        self.idle_timer.timeout.connect(self._on_idle)
        self._query_point: Point | None = None
        self.probabilities_check_box = create_check_box(
            tr("Probabilities"),
            tr("Show each class's probability a instead of its logit z"),
            lambda is_checked: self.workspace.set_display_options(
                show_probability_surfaces=is_checked
            ),
        )
        self.reset_button = create_button(
            ui_style,
            tr("Reset Angle"),
            tr("Drag, or use the arrow keys, to rotate the view"),
            self._reset_camera,
        )
        self.morph_animation = self._create_animation(
            MORPH_DURATION_MS, QEasingCurve.Type.InOutCubic, self._update_morph
        )
        self.rescale_animation = self._create_animation(
            RESCALE_DURATION_MS, QEasingCurve.Type.OutCubic, self._update_logit_range
        )
        self._start_morph = 0.0
        self._start_range = self.chart.logit_range
        self._should_animate = False  # changes made while hidden are not animated
        self._has_animation_advanced = False
        session.training_controller.timer.timeout.connect(self._schedule_animation_redraw)
        self._drag_position: QPointF | None = None
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self.probabilities_check_box, STRETCH, self.reset_button]

    @override
    def update_view(self, state: RenderState) -> None:
        chart = self.chart
        display = state.scene.display
        previous = (
            (chart.height_scale, chart.logit_range, chart.scene.display.show_probability_surfaces)
            if chart.render_state
            else None
        )
        if self._has_animation_advanced:
            self._has_animation_advanced = False
            self._repaint_and_restart_timer(True)
        elif chart.render_state and self.get_repaint_key(state) != self.get_repaint_key(
            chart.render_state
        ):
            self._repaint_and_restart_timer(self.idle_timer.isActive() or state.scene.is_training)
        super().update_view(state)
        if self._query_point != state.query_point:
            self._query_point = state.query_point
            self.query_layer.update()
        self.probabilities_check_box.setChecked(display.show_probability_surfaces)
        self.reset_button.setEnabled(display.camera_angles != DisplayOptions.camera_angles)
        if previous and self._should_animate:
            previous_scale, previous_range, showed_probabilities = previous
            if display.show_probability_surfaces != showed_probabilities:
                self._start_morph = chart.animated_morph = previous_scale.morph
                self._repaint_and_restart_timer(True)
                _restart_animation(self.morph_animation)
            if chart.logit_range != previous_range and not display.show_probability_surfaces:
                self._start_range = chart.animated_range = previous_scale.logit_range
                _restart_animation(self.rescale_animation)
        self._should_animate = True

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self._should_animate = False

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        scene = state.scene
        return scene.dataset, scene.run, scene.is_playing, replace(scene.display, query_point=None)

    @override
    def lay_out_layers(self) -> None:
        super().lay_out_layers()
        self.query_layer.set_bounds(self.get_chart_bounds())

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag_position = self.map_event_to_pixel(event)
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_position is not None and event.buttons() & Qt.MouseButton.LeftButton:
            degrees = (self.map_event_to_pixel(event) - self._drag_position) * DEGREES_PER_PIXEL
            self._drag_position = self.map_event_to_pixel(event)
            self._rotate_camera(degrees)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_position = None
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (direction := KEY_DIRECTIONS.get(Qt.Key(event.key()))) is not None:
            self._rotate_camera(direction * DEGREES_PER_KEY)
        elif event.key() == Qt.Key.Key_Space:
            self.probabilities_check_box.click()
        else:
            event.ignore()

    def _rotate_camera(self, degrees: QPointF) -> None:
        """Add `degrees` to the azimuth and elevation, so that the near side follows the pointer."""
        azimuth, elevation = self.workspace.scene.display.camera_angles
        elevation = min(max(elevation + degrees.y(), ELEVATION_RANGE[0]), ELEVATION_RANGE[1])
        self.workspace.set_display_options(
            camera_angles=((azimuth + degrees.x() + 180) % 360 - 180, elevation)
        )

    def _reset_camera(self) -> None:
        self.workspace.set_display_options(camera_angles=DisplayOptions.camera_angles)

    def _repaint_and_restart_timer(self, is_changing: bool) -> None:
        self.idle_timer.start()
        self._repaint(is_changing)

    def _on_idle(self) -> None:
        if self.chart.is_changing and not self.chart.scene.is_training:
            self._repaint(False)

    def _repaint(self, is_changing: bool) -> None:
        """Repaint with a coarse mesh if `is_changing`, and otherwise with a fine, cached mesh."""
        self.chart.is_changing = is_changing
        cache_modes = self.chart_layer.CacheMode
        self.chart_layer.setCacheMode(
            cache_modes.NoCache if is_changing else cache_modes.DeviceCoordinateCache
        )
        self.chart_layer.update()

    def _update_morph(self, fraction: float) -> None:
        target_morph = float(self.chart.scene.display.show_probability_surfaces)
        morph = (1 - fraction) * self._start_morph + fraction * target_morph
        self.chart.animated_morph = morph if fraction < 1 else None
        self._on_animation_advanced()

    def _update_logit_range(self, fraction: float) -> None:
        logit_range = self._start_range.interpolate(self.chart.logit_range, fraction)
        self.chart.animated_range = logit_range if fraction < 1 else None
        self._on_animation_advanced()

    def _on_animation_advanced(self) -> None:
        """Request a redraw.

        During training, wait for the next training frame: extra frames would halve the training
        rate.
        """
        self._has_animation_advanced = True
        if not self.session.training_controller.timer.isActive():
            self._schedule_animation_redraw()

    def _schedule_animation_redraw(self) -> None:
        if self._has_animation_advanced:
            self.session.schedule_redraw()

    def _create_animation(
        self, duration_ms: int, easing: QEasingCurve.Type, on_value_changed: Callable[[float], None]
    ) -> QVariantAnimation:
        animation = QVariantAnimation(self)
        animation.setStartValue(0.0)
        animation.setEndValue(1.0)
        animation.setDuration(duration_ms)
        animation.setEasingCurve(easing)
        animation.valueChanged.connect(on_value_changed)
        return animation


def _restart_animation(animation: QVariantAnimation) -> None:
    animation.stop()
    animation.start()
