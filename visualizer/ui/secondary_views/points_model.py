"""Qt table model of a dataset. Only the visible cells are formatted."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from visualizer.common.i18n import tr
from visualizer.common.number_formatting import MINUS, format_compact
from visualizer.common.number_parsing import format_exact
from visualizer.rendering.drawing import draw_marker
from visualizer.scene.dataset import Dataset, PointClass
from visualizer.scene.editing.cell_edits import CLASS_COLUMN, COLUMN_COUNT
from visualizer.ui.widgets.ui_style import UiStyle

type ModelIndex = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT_INDEX = QModelIndex()
ICON_PIXELS = 64
MAX_EXACT_LENGTH = 9  # characters; a longer coordinate would be elided
DISPLAYED_DIGITS = 5


class PointsModel(QAbstractTableModel):
    """One row per point, and a final row for entering a new point."""

    def __init__(self, ui_style: UiStyle, on_cell_edited: Callable[[int, int, str], None]) -> None:
        super().__init__()
        self.ui_style = ui_style
        self._on_cell_edited = on_cell_edited
        self.dataset = Dataset.create_empty()
        self.pending_row = ["", ""]  # the new point's coordinates, until both are entered

    def set_dataset(self, dataset: Dataset) -> None:
        """Display `dataset`. Rows are added or removed at the end, to keep the current cell."""
        old_count = len(self.dataset)
        new_count = len(dataset)
        if new_count > old_count:
            self.beginInsertRows(ROOT_INDEX, old_count + 1, new_count)
        elif new_count < old_count:
            self.beginRemoveRows(ROOT_INDEX, new_count + 1, old_count)
        self.dataset = dataset
        if new_count > old_count:
            self.endInsertRows()
        elif new_count < old_count:
            self.endRemoveRows()

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the editable text of the cell at `row` and `column`."""
        if row == len(self.dataset):
            return [*self.pending_row, ""][column]
        if column == CLASS_COLUMN:
            return self.dataset.class_names[int(self.dataset.labels[row])]
        return format_exact(self.dataset.xy[column, row])

    @override
    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.dataset) + 1

    @override
    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else COLUMN_COUNT

    @override
    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return (*self.dataset.axis_titles, tr("class"))[section]
        return "+" if section == len(self.dataset) else str(section + 1)

    @override
    def data(self, index: ModelIndex, role: int = 0) -> Any:
        row = index.row()
        column = index.column()
        is_pending_row = row == len(self.dataset)
        is_class_column = column == CLASS_COLUMN
        if role == Role.EditRole:
            return self.get_cell_text(row, column)
        is_placeholder = is_pending_row and column == 0 and not any(self.pending_row)
        if role == Role.DisplayRole:
            if is_placeholder:
                return tr("type or paste")
            text = self.get_cell_text(row, column)
            if is_class_column:
                return text
            if len(text) > MAX_EXACT_LENGTH and not is_pending_row:  # editing shows every digit
                return format_compact(self.dataset.xy[column, row], DISPLAYED_DIGITS)
            return text.replace("-", MINUS)
        if role == Role.ForegroundRole and is_placeholder:
            return QColor(self.ui_style.theme.muted)
        if role == Role.DecorationRole and is_class_column and not is_pending_row:
            return _create_marker_pixmap(
                self.dataset.classes[self.dataset.labels[row]], self.ui_style
            )
        return None

    @override
    def setData(self, index: ModelIndex, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.get_cell_text(index.row(), index.column()):
            self._on_cell_edited(index.row(), index.column(), value)
        return True


@lru_cache(maxsize=64)
def _create_marker_pixmap(point_class: PointClass, ui_style: UiStyle) -> QPixmap:
    pixmap = QPixmap(ICON_PIXELS, ICON_PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    pixmap.setDevicePixelRatio(ICON_PIXELS / ui_style.scale_length(16))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ui_style.scale, ui_style.scale)
        draw_marker(painter, QPointF(8, 8), 5, point_class, ui_style.theme)
    return pixmap
