"""The click and drag gestures of the plot. A `pixel` is relative to the plot area."""

from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from visualizer.model.array_types import FloatArray
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.plot_layers.points import PointLayer
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import Tool
from visualizer.scene.view_range import Point
from visualizer.ui.plot_view.boundary_handle import BoundaryHandle

SPRAY_SPREAD = 11
SPRAY_SPACING = 9  # pixels of travel for each sprayed point
ERASER_RADIUS = 14
SPRAY_BURST_COUNT = 3
QUERY_POINT_HIT_RADIUS = 15
LESSON_QUERY_POINT_HIT_RADIUS = 48  # a near miss must not add points to a lesson's data


class PlotEditor:
    """Translate pointer and keyboard positions into workspace edits."""

    def __init__(self, workspace: Workspace, chart: DecisionRegionsChart) -> None:
        self.workspace = workspace
        self.chart = chart
        self._rng = np.random.default_rng(0)

    @property
    def point_layer(self) -> PointLayer:
        return self.chart.get_point_layer(self.workspace.scene.at_displayed_step)

    @property
    def dataset(self) -> Dataset:
        """The displayed dataset, to which the indices from `point_layer` refer."""
        return self.workspace.scene.at_displayed_step.dataset

    @property
    def is_in_lesson(self) -> bool:
        return bool(self.workspace.interaction.panels.lesson_ids)

    @property
    def are_points_locked(self) -> bool:
        return "points" in self.workspace.interaction.locks

    def clamp_pixel(self, pixel: QPointF) -> QPointF:
        _, width, height = self.chart.transform
        return QPointF(min(max(pixel.x(), 0), width), min(max(pixel.y(), 0), height))

    def map_to_data(self, pixel: QPointF) -> Point:
        """Return the data coordinates of `pixel`, snapped to the grid if that is enabled.

        They are rounded to pixel precision, so that the prediction panel's sums are short and
        exact.
        """
        transform = self.chart.transform
        decimals = np.ceil(-np.log10(np.abs(transform.pixel_size))).astype(int).tolist()
        position = np.array(transform.map_to_data(self.clamp_pixel(pixel)))
        if self.workspace.scene.display.snap_to_grid:
            position = (position / transform.snap_spacing).round() * transform.snap_spacing + 0.0
        x, y = map(round, position.tolist(), decimals, strict=False)
        return x, y

    def snap_to_point(self, pixel: QPointF) -> Point:
        """Return the data coordinates of the point under `pixel`, or else of `pixel`."""
        if (index := self.point_layer.find_nearest(pixel)) is None:
            return self.map_to_data(pixel)
        x, y = self.dataset.xy[:, index].tolist()
        return x, y

    def is_on_query_point(self, pixel: QPointF) -> bool:
        """Return whether a press at `pixel` grabs the pinned query point."""
        query_point = self.workspace.scene.display.query_point
        radius = LESSON_QUERY_POINT_HIT_RADIUS if self.is_in_lesson else QUERY_POINT_HIT_RADIUS
        return bool(
            query_point
            and QLineF(pixel, self.chart.transform.map_to_pixel(query_point)).length() < radius
        )

    def find_movable_point(self, pixel: QPointF) -> int | None:
        """Return the index of the point under `pixel`, or None if there is none or it is locked."""
        return None if self.are_points_locked else self.point_layer.find_nearest(pixel)

    def pin_query_point(self, pixel: QPointF) -> None:
        self.hover_at(pixel)
        self.workspace.set_display_options(query_point=self.snap_to_point(pixel))

    def hover_at(self, pixel: QPointF) -> None:
        index = self.point_layer.find_nearest(pixel)
        workspace = self.workspace
        selected_point_id = (
            workspace.interaction.selected_point_id
            if index is None
            else int(self.dataset.point_ids[index])
        )
        workspace.update_interaction(
            pointer_position=self.snap_to_point(pixel), selected_point_id=selected_point_id
        )

    def add_points(self, pixels: list[QPointF]) -> None:
        xy = np.array([self.map_to_data(pixel) for pixel in pixels]).T
        self.workspace.dataset_editor.add_points(xy)
        self._expand_view(xy)

    def spray_points(self, centers: list[QPointF]) -> None:
        offsets = self._rng.normal(0, SPRAY_SPREAD, (len(centers), 2)).tolist()
        pixels = [
            center + QPointF(*offset) for center, offset in zip(centers, offsets, strict=True)
        ]
        if visible_pixels := [
            pixel for pixel in pixels if self.chart.transform.rect.contains(pixel)
        ]:
            self.add_points(visible_pixels)

    def move_point(self, point_id: int, pixel: QPointF) -> None:
        position = self.map_to_data(pixel)
        self.workspace.dataset_editor.move_point(point_id, position)
        self.workspace.update_interaction(pointer_position=position, selected_point_id=point_id)
        self._expand_view(np.array([position]).T)

    def erase_nearest(self, pixel: QPointF) -> None:
        if (index := self.point_layer.find_nearest(pixel, ERASER_RADIUS)) is not None:
            self.workspace.dataset_editor.erase_points(self.dataset.point_ids[[index]])

    def _expand_view(self, xy: FloatArray) -> None:
        """Expand the view range to include `xy`, shape (2, n).

        A wide window displays more than the view range, and points there must be exported too.
        """
        view = self.workspace.scene.display.view
        if ((view.low > xy.T) | (view.high < xy.T)).any():
            self.workspace.set_display_options(
                view=view.expand_to_include(xy, self.chart.transform.view)
            )


class Gesture:
    """A button press. It calls `on_drag` past the drag threshold, or else `on_click` on release."""

    def __init__(self, editor: PlotEditor, start: QPointF) -> None:
        self.editor = editor
        self.workspace = editor.workspace
        self.start_pixel = start
        self.last_pixel = start

    def on_click(self) -> None:
        pass

    def on_drag(self, pixel: QPointF) -> None:
        pass


class AddPointGesture(Gesture):
    """A click adds one point. A drag from an empty area sprays points along its path."""

    @override
    def on_click(self) -> None:
        self.editor.add_points([self.start_pixel])

    @override
    def on_drag(self, pixel: QPointF) -> None:
        segment = QLineF(self.last_pixel, pixel)
        if count := int(min(segment.length(), 2_000) / SPRAY_SPACING):
            self.editor.spray_points(
                [segment.pointAt((index + 1) / count) for index in range(count)]
            )
            self.last_pixel = pixel


class MovePointGesture(AddPointGesture):
    """A drag moves the point under the pointer, but a click still adds one."""

    def __init__(self, editor: PlotEditor, start: QPointF, index: int) -> None:
        super().__init__(editor, start)
        self.point_id = int(editor.dataset.point_ids[index])
        self.drag_offset = editor.chart.transform.map_to_pixel(editor.snap_to_point(start)) - start

    @override
    def on_drag(self, pixel: QPointF) -> None:
        self.editor.move_point(self.point_id, pixel + self.drag_offset)


class MoveBoundaryGesture(AddPointGesture):
    """A drag translates or rotates the boundary under the pointer. A click adds a point."""

    def __init__(self, editor: PlotEditor, start: QPointF, handle: BoundaryHandle) -> None:
        super().__init__(editor, start)
        self.handle = handle

    @override
    def on_drag(self, pixel: QPointF) -> None:
        model = self.workspace.scene.run.model
        # A shortcut may have added a class during the drag.
        if model.output_layer.shape == self.handle.model.output_layer.shape:
            # Mark no row as manually set, so a class that loses its points is still deactivated.
            self.workspace.model_editor.set_weights(
                self.handle.compute_weights(pixel), np.zeros_like(model.active_mask)
            )


class EraseGesture(Gesture):
    """Erase the points under the brush."""

    @override
    def on_click(self) -> None:
        self.editor.erase_nearest(self.start_pixel)

    @override
    def on_drag(self, pixel: QPointF) -> None:
        erase_mask = self.editor.point_layer.compute_brush_mask(
            self.last_pixel, pixel, ERASER_RADIUS
        )
        self.workspace.dataset_editor.erase_points(self.editor.dataset.point_ids[erase_mask])
        self.last_pixel = pixel


class PanGesture(Gesture):
    """Translate the view range."""

    def __init__(self, editor: PlotEditor, start: QPointF) -> None:
        super().__init__(editor, start)
        self.transform = editor.chart.transform

    @override
    def on_drag(self, pixel: QPointF) -> None:
        offset = self.start_pixel - pixel
        self.workspace.set_display_options(
            view=self.transform.view.translate(self.transform.pixel_size * (offset.x(), offset.y()))
        )


class QueryPointGesture(Gesture):
    """A click or a drag pins the query point at the pointer."""

    @override
    def on_click(self) -> None:
        self.editor.pin_query_point(self.start_pixel)

    @override
    def on_drag(self, pixel: QPointF) -> None:
        self.editor.pin_query_point(pixel)


class MoveQueryPointGesture(QueryPointGesture):
    """A drag moves the pinned query point, but a click still adds a point."""

    @override
    def on_click(self) -> None:
        self.editor.add_points([self.start_pixel])


def create_gesture(tool: Tool, editor: PlotEditor, pixel: QPointF) -> Gesture:
    """Return the gesture that a press at `pixel` starts with `tool`."""
    if tool is Tool.ERASE:
        return EraseGesture(editor, pixel)
    if tool is Tool.PAN:
        return PanGesture(editor, pixel)
    index = editor.find_movable_point(pixel)
    # A lesson pins the query point on its marked point, and the text asks to drag that point.
    is_on_marked_point = index is not None and "point" in editor.workspace.interaction.highlights
    if editor.is_on_query_point(pixel) and not is_on_marked_point:
        return (QueryPointGesture if editor.is_in_lesson else MoveQueryPointGesture)(editor, pixel)
    if index is not None:
        return MovePointGesture(editor, pixel, index)
    workspace = editor.workspace
    handle = BoundaryHandle.from_pixel(editor.chart, workspace.scene.at_displayed_step, pixel)
    can_move_boundary = handle and "weights" not in workspace.interaction.locks
    if editor.are_points_locked and workspace.scene.display.query_point and not can_move_boundary:
        return QueryPointGesture(editor, pixel)  # the only item that the challenge leaves movable
    return MoveBoundaryGesture(editor, pixel, handle) if handle else AddPointGesture(editor, pixel)
