"""Table view for entering, pasting, copying and deleting points."""

from collections.abc import Sequence
from functools import cache, partial
from typing import override

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QItemSelectionRange, QModelIndex, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QHeaderView, QTableView, QWidget

from visualizer.common import number_parsing
from visualizer.common.errors import ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_COORDINATE
from visualizer.model.array_types import IntArray
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.cell_edits import CLASS_COLUMN, apply_cell_edits
from visualizer.scene.interaction_state import RenderState
from visualizer.tables.cells import split_pasted_rows
from visualizer.tables.names import escape_text_cell, normalize_cell, parse_class_name
from visualizer.ui.secondary_views.points_model import PointsModel
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import describe_widget
from visualizer.ui.widgets.ui_style import UiStyle

ROW_HEIGHT = 25
MAX_SYNCHRONOUS_ROWS = 2_000
EndEditHint = QAbstractItemDelegate.EndEditHint


class PointsTable(QTableView):
    """The current row is the point that is selected in the plot and in the Step tab."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.session = session
        self.workspace = session.workspace
        self.points_model = PointsModel(ui_style, self._on_cell_edited)
        self.points_model.setParent(self)
        self._selected_point_id: int | None = None
        self._was_edit_rejected = False
        self._document = self.workspace.document
        self.setModel(self.points_model)
        describe_widget(self, tr("Table of Points"))
        self.setToolTip("")
        self.setObjectName("points")
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        horizontal_header = self.horizontalHeader()
        vertical_header = self.verticalHeader()
        horizontal_header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        horizontal_header.setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        horizontal_header.setTextElideMode(Qt.TextElideMode.ElideRight)
        # With the table's selection model, the header would query every row's selection.
        horizontal_header.setSelectionModel(QItemSelectionModel(self.points_model, self))
        vertical_header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        vertical_header.setDefaultSectionSize(ui_style.scale_length(ROW_HEIGHT))
        vertical_header.setDefaultAlignment(
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        )
        self.selectionModel().currentRowChanged.connect(self._select_point)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, on_triggered in (
            (tr("Copy"), self._copy_selection),
            (tr("Paste"), self._paste_cells),
            (tr("Delete These Points"), self._delete_selection),
        ):
            self.addAction(text).triggered.connect(on_triggered)

    def update_view(self, state: RenderState) -> None:
        if self.workspace.document is not self._document:
            self._document = self.workspace.document
            self.points_model.pending_row = ["", ""]
        self._sync_dataset()
        if (point_id := state.interaction.selected_point_id) != self._selected_point_id:
            self._selected_point_id = point_id
            row = None if point_id is None else self.points_model.dataset.find_point_index(point_id)
            # The pointer may hover a point on its way here, which must not interrupt editing.
            if row is not None and not self.isAncestorOf(self.window().focusWidget()):
                self.setCurrentIndex(self.points_model.index(row, 0))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy_selection()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self._paste_cells()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            with self.session.handle_input_errors():
                self._delete_selection()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != QTableView.State.EditingState:
                self._set_current_cell(
                    min(self.currentIndex().row() + 1, len(self.points_model.dataset)), 0
                )
        else:
            super().keyPressEvent(event)

    @override
    def keyboardSearch(self, search: str) -> None:
        """Disable type-ahead search, for which Qt would read up to a million cells one by one."""

    @override
    def closeEditor(self, editor: QWidget, hint: EndEditHint) -> None:
        """Advance on Enter as on Tab, but stay on a cell whose input was rejected."""
        was_rejected = self._was_edit_rejected
        self._was_edit_rejected = False
        super().closeEditor(editor, EndEditHint.NoHint)
        if not was_rejected and hint in (EndEditHint.EditNextItem, EndEditHint.SubmitModelCache):
            self.focusNextChild()
        elif hint == EndEditHint.EditPreviousItem:
            self.focusPreviousChild()

    def _set_current_cell(self, row: int, column: int) -> None:
        self.setCurrentIndex(self.points_model.index(row, column))

    def _sync_dataset(self) -> None:
        if (dataset := self.workspace.scene.dataset) is not self.points_model.dataset:
            self.points_model.set_dataset(dataset)
            for widget in (self, self.horizontalHeader(), self.verticalHeader()):
                widget.viewport().update()

    def _select_point(self, index: QModelIndex) -> None:
        dataset = self.points_model.dataset
        row = index.row()
        if 0 <= row < len(dataset) and self.hasFocus():
            self._selected_point_id = int(dataset.point_ids[row])
            position = tuple(dataset.xy[:, row].tolist())
            self.workspace.update_interaction(
                selected_point_id=self._selected_point_id, pointer_position=position
            )

    def _on_cell_edited(self, row: int, column: int, text: str) -> None:
        pending_row = self.points_model.pending_row
        self._was_edit_rejected = True
        with self.session.handle_input_errors():
            if row < len(self.points_model.dataset) or column == CLASS_COLUMN:
                self._apply_cells([[normalize_cell(text)]], (row, column))
            else:
                if text:
                    number_parsing.parse_bounded_number(MAX_COORDINATE, text)
                pending_row[column] = text
                if all(pending_row):
                    self._apply_cells([pending_row], (row, 0))
                    self.points_model.pending_row = ["", ""]
            self._was_edit_rejected = False

    def _apply_cells(self, cells: Sequence[Sequence[str]], top_left: tuple[int, int]) -> None:
        scene = self.workspace.scene
        label = self.workspace.interaction.active_label
        edited_dataset = apply_cell_edits(
            scene.dataset, cells, top_left, label, scene.next_point_id
        )
        self.workspace.dataset_editor.apply_point_edits(scene.dataset, edited_dataset)
        self._sync_dataset()

    def _paste_cells(self) -> None:
        text = QGuiApplication.clipboard().text()
        scene = self.workspace.scene
        label = self.workspace.interaction.active_label
        ranges = self._get_selection_ranges()
        top_left = min(
            ((cell_range.top(), cell_range.left()) for cell_range in ranges),
            default=(len(scene.dataset), 0),
        )

        @cache
        def parse_class_cell(cell: str) -> str:
            """Parse `cell` as in a table file, which undoes the formula escaping of Copy."""
            cell = cell.strip()
            return (
                cell
                if cell in scene.dataset.class_names
                else parse_class_name(cell) or normalize_cell(cell)
            )

        def parse_clipboard(progress: ProgressCallback) -> Dataset:
            cells = (
                [line.split("\t") for line in text.strip().splitlines()]
                if top_left[1] == CLASS_COLUMN  # a space or a comma is part of a class name
                else split_pasted_rows(text, lambda fraction: progress(fraction / 2))
            )
            return apply_cell_edits(
                scene.dataset,
                cells,
                top_left,
                label,
                scene.next_point_id,
                lambda fraction: progress((1 + fraction) / 2),
                parse_class_cell,
            )

        run_synchronously = text.count("\n") <= MAX_SYNCHRONOUS_ROWS
        # The session owns the job, because a theme change deletes this table and its model.
        self.session.jobs.submit(
            parse_clipboard,
            partial(self.workspace.dataset_editor.apply_point_edits, scene.dataset),
            owner=self.session,
            description=tr("Reading…"),
            run_synchronously=run_synchronously,
        )
        self._sync_dataset()

    def _get_selection_ranges(self) -> list[QItemSelectionRange]:
        """Return the selected ranges. Listing a million individual cells would take minutes."""
        return self.selectionModel().selection().toList()

    def _get_selected_rows(self) -> IntArray:
        is_selected = np.zeros(len(self.points_model.dataset), bool)
        for cell_range in self._get_selection_ranges():
            is_selected[cell_range.top() : cell_range.bottom() + 1] = True
        return np.flatnonzero(is_selected)

    def _copy_selection(self) -> None:
        dataset = self.points_model.dataset
        rows = self._get_selected_rows()
        ranges = self._get_selection_ranges()
        if not len(rows):
            return
        columns = sorted(
            {
                column
                for cell_range in ranges
                for column in range(cell_range.left(), cell_range.right() + 1)
            }
        )

        def format_selection(progress: ProgressCallback) -> str:
            class_names = [escape_text_cell(name) for name in dataset.class_names]
            column_texts = [
                map(number_parsing.format_exact, values) for values in dataset.xy[:, rows].tolist()
            ]
            column_texts.append(map(class_names.__getitem__, dataset.labels[rows].tolist()))
            lines = zip(*(column_texts[column] for column in columns), strict=True)
            return "".join("\t".join(line) + "\n" for line in lines)

        clipboard = QGuiApplication.clipboard()
        self.session.jobs.submit(
            format_selection,
            clipboard.setText,
            owner=self.session,
            description=tr("Copying…"),
            run_synchronously=len(rows) <= MAX_SYNCHRONOUS_ROWS,
        )

    def _delete_selection(self) -> None:
        rows = self._get_selected_rows()
        self.points_model.pending_row = ["", ""]
        self.workspace.dataset_editor.erase_points(self.points_model.dataset.point_ids[rows])
        self._sync_dataset()
        self._set_current_cell(int(rows[0]) if len(rows) else len(self.points_model.dataset), 0)
        self.viewport().update()
