"""Interactive loss landscape panel: selecting its two weights, zooming, and dragging the marker."""

from functools import partial
from typing import override

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent, QShowEvent

from visualizer.common.i18n import tr
from visualizer.model.landscape import (
    LossLandscape,
    compute_landscape,
    compute_preview_landscape,
    get_cached_landscape,
    get_landscape_cache_key,
)
from visualizer.model.objective import MAX_WEIGHTS_FOR_CHEAP_HESSIAN
from visualizer.rendering.panels.loss_landscape import (
    LandscapeChart,
    format_axis_title,
    get_unavailable_reason,
)
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    LayoutItem,
    ValueComboBox,
    create_button,
    create_container,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import Job, JobQueue

DRAG_THROTTLE_MS = 300  # minimum interval between jobs during a drag, which needs the CPU more
KEY_STEP_PIXELS = 8
ZOOM_FACTOR = 1.5
EDGE_MARGIN = 8  # minimum distance in pixels from the marker to the plot's edge


class LandscapeView(SecondaryChartView[LandscapeChart]):
    """Moving the marker puts the model on the slice, so that its loss J is the plotted value."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, LandscapeChart(ui_style.theme, is_live=True))
        self.axis_combos = (
            ValueComboBox(tr("Horizontal axis"), tr("The weight on the horizontal axis")),
            ValueComboBox(tr("Vertical axis"), tr("The weight on the vertical axis")),
        )
        for axis, combo in enumerate(self.axis_combos):
            combo.value_selected.connect(partial(self._select_axis_weight, axis))
        self.zoom_in_button, self.zoom_out_button, self.fit_button = buttons = [
            create_button(ui_style, name, "", on_click, icon, show_text=False)
            for name, on_click, icon in (
                (tr("Zoom In"), partial(self._zoom, ZOOM_FACTOR), "add"),
                (tr("Zoom Out"), partial(self._zoom, 1 / ZOOM_FACTOR), "minus"),
                (tr("Fit to the Run"), self._reset_zoom, "fit"),
            )
        ]
        for button in buttons:
            button.setObjectName("compact")
        horizontal_combo, vertical_combo = self.axis_combos
        self._toolbar = create_container(
            create_row_layout(
                ui_style,
                create_label("↔"),
                horizontal_combo,
                create_label("↕"),
                vertical_combo,
                *buttons,
                spacing=3,
            )
        )
        self._axis_options_key: object = None
        self._zoom_key: object = None
        self._job: Job[LossLandscape] | None = None
        self._preview_job: Job[LossLandscape] | None = None
        self._job_key: object = None
        self._throttle_timer = QTimer(self, singleShot=True, interval=DRAG_THROTTLE_MS)
        self._throttle_timer.timeout.connect(session.schedule_redraw)
        self.setAccessibleDescription(tr("Drag the point, or move it with the arrow keys."))

    @property
    def is_computing(self) -> bool:
        return self._job is not None and self._job.is_active

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self._toolbar]

    @override
    def update_view(self, state: RenderState) -> None:
        scene = state.scene
        self._request_landscape(scene)
        self.chart.is_dragged &= self.workspace.is_in_gesture
        super().update_view(state)
        if self.chart.is_zoomed and self._zoom_key != self._get_zoom_key():
            self._reset_zoom()
        self._update_axis_options(scene)
        self._toolbar.setVisible(self.chart.landscape is not None)
        self.fit_button.setEnabled(self.chart.is_zoomed)

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        scene = state.scene
        chart = self.chart
        return scene.run, scene.reference_curves, chart.landscape, chart.message, chart.is_stale

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.session.schedule_redraw()  # resubmits a job that hiding canceled

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self._cancel_job()

    @override
    @report_exceptions()
    def handle_zoom_gesture(self, factor: float, pixel: QPointF) -> None:
        if self._is_inside_plot(pixel) and not self.chart.is_dragged:
            self._zoom(factor, pixel)

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        if event.button() == Qt.MouseButton.LeftButton and self._is_inside_plot(pixel):
            self.workspace.start_gesture()
            self.chart.is_dragged = True
            self._move_weights_to(pixel)

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pixel = self.map_event_to_pixel(event)
        if not (event.buttons() & Qt.MouseButton.LeftButton and self.workspace.is_in_gesture):
            self._end_drag()  # a dialog may have received the release event
        if self.chart.is_dragged:
            self._move_weights_to(pixel)
        cursors = Qt.CursorShape
        self.viewport().setCursor(
            cursors.CrossCursor if self._is_inside_plot(pixel) else cursors.ArrowCursor
        )

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._end_drag()

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = KEY_DIRECTIONS.get(Qt.Key(event.key()))
        landscape = self.chart.landscape
        if direction is None or landscape is None:
            event.ignore()
            return
        self.update_view(self.workspace.render_state)  # key repeat may outpace redraws
        x, y = (0, 0) if self.chart.current_position is None else self.chart.current_position
        self._move_weights_to(
            self.chart.transform.map_to_pixel((x, y)) + direction * KEY_STEP_PIXELS
        )

    def _request_landscape(self, scene: Scene) -> None:
        if get_unavailable_reason(scene.run) or not self.isVisible():
            self._cancel_job()
        elif not (
            self.workspace.is_in_gesture and (self._throttle_timer.isActive() or self.is_computing)
        ):
            self._submit_job(scene)
            if self.is_computing:
                self._throttle_timer.start()

    def _submit_job(self, scene: Scene) -> None:
        """Compute the landscape of `scene` unless it is cached, and cancel an outdated job."""
        arguments = scene.run.problem, scene.run.model, scene.display.landscape_axes
        job_key = scene.run.problem.points, get_landscape_cache_key(*arguments)
        if job_key != self._job_key:
            self._cancel_job()
        if not (self.is_computing or get_cached_landscape(*arguments)):
            self._job_key = job_key
            if scene.run.model.active_layers[-1].size > MAX_WEIGHTS_FOR_CHEAP_HESSIAN:
                self._preview_job = self.session.jobs.submit(
                    partial(compute_preview_landscape, *arguments),
                    self._show_preview,
                    owner=self,
                    queue=JobQueue.LANDSCAPE,
                )
            self._job = self.session.jobs.submit(
                partial(compute_landscape, *arguments), owner=self, queue=JobQueue.LANDSCAPE
            )

    def _show_preview(self, landscape: LossLandscape) -> None:
        """Show `landscape` until the final one is ready, unless an earlier one is displayed."""
        self.chart.landscape = self.chart.landscape or landscape
        self.session.schedule_redraw()

    def _cancel_job(self) -> None:
        for job in filter(None, (self._preview_job, self._job)):
            job.cancel()

    def _zoom(self, factor: float, pixel: QPointF | None = None) -> None:
        """Zoom by `factor` about `pixel`.

        The default is the current weights' marker, or the plot's center if the marker is outside
        it.
        """
        transform = self.chart.transform
        position = self.chart.current_position
        if pixel is None and position is not None:
            pixel = transform.map_to_pixel((position[0], position[1]))
        if pixel is None or not self._is_inside_plot(pixel):
            pixel = transform.rect.center()
        self.chart.zoom(factor, transform.map_to_data(pixel))
        self._zoom_key = self._get_zoom_key()
        self.update_view(self.workspace.render_state)

    def _reset_zoom(self) -> None:
        self.chart.reset_zoom()
        self.update_view(self.workspace.render_state)

    def _get_zoom_key(self) -> object:
        """Return the key that resets the zoom: it changes with the document or axes, not edits."""
        landscape = self.chart.landscape
        axes = (
            (landscape.axes, landscape.optimal_model.degree, landscape.scaling is None)
            if landscape
            else None
        )
        return self.workspace.document, axes

    def _is_inside_plot(self, pixel: QPointF) -> bool:
        return self.chart.landscape is not None and self.chart.transform.rect.contains(pixel)

    def _move_weights_to(self, pixel: QPointF) -> None:
        transform = self.chart.transform
        landscape = self.chart.landscape
        if landscape is None:
            return
        x = min(max(pixel.x(), EDGE_MARGIN), transform.width - EDGE_MARGIN)
        y = min(max(pixel.y(), EDGE_MARGIN), transform.height - EDGE_MARGIN)
        output_layer = landscape.compute_output_layer(
            np.array(transform.map_to_data(QPointF(x, y)))
        )
        with self.session.handle_input_errors():
            self.workspace.model_editor.set_weights(
                output_layer, landscape.optimal_model.active_mask
            )

    def _end_drag(self) -> None:
        if self.chart.is_dragged:
            self.chart.is_dragged = False
            self.workspace.end_gesture()

    def _update_axis_options(self, scene: Scene) -> None:
        landscape = self.chart.landscape
        model = scene.run.model
        key = (landscape, scene.dataset.classes)
        if self._axis_options_key == key:
            return
        self._axis_options_key = key
        labels = model.active_classes.tolist() if landscape else []
        options = [
            (format_axis_title(scene, label, column), (label, column))
            for label in (labels[1:] if len(labels) == 2 else labels)
            for column in range(model.output_layer.shape[1])
        ]
        for axis, combo in enumerate(self.axis_combos):
            selected = landscape.axes[2 * axis : 2 * axis + 2] if landscape else None
            combo.set_options(options, selected)

    def _select_axis_weight(self, axis: int, weight: tuple[int, int]) -> None:
        """Plot `weight`, a (label, column) pair, on `axis`. Swap axes if the other has it."""
        if landscape := self.chart.landscape:
            weights = [landscape.axes[:2], landscape.axes[2:]]
            if weights[1 - axis] == weight:
                weights.reverse()
            weights[axis] = weight
            self.workspace.set_display_options(landscape_axes=(*weights[0], *weights[1]))
