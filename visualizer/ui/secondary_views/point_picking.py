"""Base class of charts that plot transformed points, which can become the query point."""

from typing import NamedTuple, override

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent

from visualizer.common.i18n import tr
from visualizer.rendering.chart import Chart
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.scene.dataset import Dataset
from visualizer.ui.exception_handling import report_exceptions
from visualizer.ui.plot_view.view import KEY_DIRECTIONS
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.session import Session
from visualizer.ui.widgets.ui_style import UiStyle

HIT_RADIUS = 16


class PlottedPoints(NamedTuple):
    """The same points, in the same order, as model inputs and as markers."""

    inputs: Dataset
    layer: PointLayer


class PointPickingView[ChartType: Chart](SecondaryChartView[ChartType]):
    """Hovering over a point moves the query point to it. A click or an arrow key pins it."""

    def __init__(self, ui_style: UiStyle, session: Session, chart: ChartType) -> None:
        super().__init__(ui_style, session, chart)
        self.setAccessibleDescription(
            tr("The arrow keys move the query point from point to point. Delete unpins it.")
        )

    def get_plotted_points(self) -> PlottedPoints | None:
        """Return the points that can be picked, or None if there are none."""
        raise NotImplementedError

    @override
    @report_exceptions()
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.get_plotted_points() and event.button() == Qt.MouseButton.LeftButton:
            self._set_query_point(self._find_point_at(event), pin=True)

    @override
    @report_exceptions()
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._find_point_at(event)
        cursors = Qt.CursorShape
        self.viewport().setCursor(
            cursors.ArrowCursor if index is None else cursors.PointingHandCursor
        )
        if index is not None:
            self._set_query_point(index, pin=False)

    @override
    @report_exceptions()
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in KEY_DIRECTIONS:
            self._move_query_point(KEY_DIRECTIONS[key])
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._set_query_point(None, pin=True)
        else:
            event.ignore()

    def _find_point_at(self, event: QMouseEvent) -> int | None:
        points = self.get_plotted_points()
        if not points:
            return None
        return points.layer.find_nearest(self.map_event_to_pixel(event), HIT_RADIUS)

    def _move_query_point(self, direction: QPointF) -> None:
        """Pin the query point to the next point in `direction`, or the first if none is pinned."""
        if not (points := self.get_plotted_points()):
            return
        distances = (direction.x(), -direction.y()) @ points.layer.dataset.xy
        candidates = np.argsort(distances, kind="stable")
        if pinned_position := self.workspace.scene.display.query_point:
            ranks = np.flatnonzero((points.inputs.xy.T[candidates] == pinned_position).all(axis=1))
            candidates = candidates[ranks[-1] + 1 :] if len(ranks) else candidates
        if len(candidates):
            self._set_query_point(int(candidates[0]), pin=True)

    def _set_query_point(self, index: int | None, pin: bool) -> None:
        """Move the query point to the input coordinates of the plotted point `index`.

        If `pin` is true, pin it there, or unpin it if `index` is None.
        """
        position = None
        if index is not None and (points := self.get_plotted_points()):
            position = tuple(points.inputs.xy[:, index].tolist())
            self.workspace.update_interaction(
                pointer_position=position, selected_point_id=int(points.inputs.point_ids[index])
            )
        if pin:
            self.workspace.set_display_options(query_point=position)
