"""The Points panel: the table of points above the axis controls."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from visualizer.common import number_formatting
from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_COORDINATE
from visualizer.common.number_parsing import format_exact, parse_bounded_number
from visualizer.scene.dataset import DEFAULT_AXIS_TITLES
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import ViewRange
from visualizer.ui.secondary_views.points_table import PointsTable
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    STRETCH,
    LayoutItem,
    create_check_box,
    create_column_layout,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.text_field import TextField
from visualizer.ui.widgets.ui_style import UiStyle


class PointsView(QWidget):
    """Edits exact point coordinates, axis titles and axis limits."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.workspace = session.workspace
        self.table = PointsTable(ui_style, session)
        self.title_fields = [
            TextField(
                tr("The title of {axis}", axis=name), session, partial(self._set_axis_title, axis)
            )
            for axis, name in enumerate(DEFAULT_AXIS_TITLES)
        ]
        names = [
            name
            for axis in DEFAULT_AXIS_TITLES
            for name in (tr("Minimum {axis}", axis=axis), tr("Maximum {axis}", axis=axis))
        ]
        self.range_fields = [
            TextField(name, session, partial(self._set_axis_limit, limit_index))
            for limit_index, name in enumerate(names)
        ]
        self.equal_scales_check_box = create_check_box(
            tr("Equal scales"),
            tr("A unit is equally long on both axes"),
            self._set_equal_axes,
        )
        self.snap_check_box = create_check_box(
            tr("Snap to grid"),
            tr("Clicks and drags land on round numbers"),
            lambda is_checked: self.workspace.set_problem_layout(snap_to_grid=is_checked),
        )
        self.numbers_check_box = create_check_box(
            tr("Numbers"),
            tr("Number the points in the plot, as here and in Gradient Step"),
            lambda is_checked: self.workspace.set_problem_layout(point_numbers=is_checked),
        )
        self.setLayout(create_column_layout(ui_style, self.table, margins=(10, 0)))

    def create_controls(self) -> list[LayoutItem]:
        """Return the axis fields and check boxes for the area below the table."""
        grid = QGridLayout()
        grid.setSpacing(self.ui_style.scale_length(5))
        for axis, name in enumerate(DEFAULT_AXIS_TITLES):
            low, high = self.range_fields[2 * axis : 2 * axis + 2]
            captions = (create_label(text, "caption") for text in (name, tr("from"), tr("to")))
            for index, (caption, field) in enumerate(
                zip(captions, (self.title_fields[axis], low, high), strict=True)
            ):
                grid.addWidget(caption, axis, 2 * index)
                grid.addWidget(field, axis, 2 * index + 1)
                grid.setColumnStretch(2 * index + 1, 1 if index else 2)
        check_box_row = create_row_layout(
            self.ui_style,
            self.equal_scales_check_box,
            self.snap_check_box,
            self.numbers_check_box,
            STRETCH,
            spacing=14,
        )
        return [create_column_layout(self.ui_style, grid, check_box_row, margins=(0, 3))]

    def update_view(self, state: RenderState) -> None:
        dataset = state.current_scene.dataset
        display = state.current_scene.display
        self.table.update_view(state)
        for field, title in zip(self.title_fields, dataset.axis_titles, strict=True):
            field.set_text(title)
        for field, value in zip(self.range_fields, _round_view(display.view), strict=True):
            field.set_text(format_exact(value).replace("-", number_formatting.MINUS))
        self.equal_scales_check_box.setChecked(dataset.equal_axes)
        self.snap_check_box.setChecked(display.snap_to_grid)
        self.numbers_check_box.setChecked(display.point_numbers)

    def _set_equal_axes(self, is_equal: bool) -> None:
        with self.table.session.handle_input_errors():
            self.workspace.dataset_editor.set_axes(equal_axes=is_equal)

    def _set_axis_title(self, axis: int, input_text: str) -> None:
        titles = list(self.workspace.scene.dataset.axis_titles)
        titles[axis] = " ".join(input_text.split()) or DEFAULT_AXIS_TITLES[axis]
        self.workspace.dataset_editor.set_axes(axis_titles=(titles[0], titles[1]))

    def _set_axis_limit(self, limit_index: int, input_text: str) -> None:
        """Set the `ViewRange` field at `limit_index` from `input_text`.

        A limit that crosses the opposite limit moves it too, so that they can be entered in any
        order.
        """
        limits = list(_round_view(self.workspace.scene.display.view))
        opposite_index = limit_index ^ 1
        value = parse_bounded_number(MAX_COORDINATE, input_text)
        span = limits[opposite_index] - limits[limit_index]
        if (limits[opposite_index] - value) * span <= 0:
            limits[opposite_index] = value + span
        limits[limit_index] = value
        view = ViewRange(*limits)
        if not view.is_drawable:
            low, high = sorted((value, limits[opposite_index]))
            raise InputError(
                tr(
                    "The axis range from {low} to {high} is too narrow to draw. "
                    "Enter limits that are farther apart.",
                    low=format_exact(low),
                    high=format_exact(high),
                )
            )
        self.workspace.set_problem_layout(view=view, exact_view=True)


def _round_view(view: ViewRange) -> ViewRange:
    """Round `view` to about a hundredth of a pixel, since zooming leaves seventeen digits."""
    decimals = (4 - np.floor(np.log10(view.span)).astype(int)).repeat(2).tolist()
    return ViewRange(*map(round, map(float, view), decimals, strict=False))
