"""The sortable table of grades, and the summary of their counts."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QTableView

from visualizer.common.i18n import mark_for_translation, tr
from visualizer.grading.results import Diagnosis, Grade, Status, count_diagnoses
from visualizer.ui.widgets.controls import format_tooltip
from visualizer.ui.widgets.ui_style import UiStyle

STATUS_TITLES = frozendict(
    {
        Status.CORRECT: mark_for_translation("Correct"),
        Status.INCOMPLETE: mark_for_translation("Incomplete"),
        Status.INCORRECT: mark_for_translation("Incorrect"),
        Status.UNREADABLE: mark_for_translation("Unreadable"),
    }
)
DIAGNOSIS_TITLES = frozendict(
    {
        Diagnosis.SUM_INSTEAD_OF_MEAN: mark_for_translation("Sum instead of mean"),
        Diagnosis.GRADIENT_SIGN: mark_for_translation("Gradient sign"),
        Diagnosis.LEARNING_RATE: mark_for_translation("Learning rate"),
        Diagnosis.LOG_BASE: mark_for_translation("Logarithm base"),
        Diagnosis.BIAS_NOT_UPDATED: mark_for_translation("Bias not updated"),
        Diagnosis.STEP_COUNT: mark_for_translation("Step count"),
        Diagnosis.PENALTY: mark_for_translation("L2 penalty"),
        Diagnosis.NOT_FINITE: mark_for_translation("NaN or infinity"),
    }
)
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
FILE_ROLE = Qt.ItemDataRole.UserRole


class GradeTable(QTableView):
    """One row for each grade: its file, status and message."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        theme = ui_style.theme
        self._status_colors = {Status.CORRECT: theme.success, Status.INCORRECT: theme.warning}
        self._items = QStandardItemModel(self)
        self._items.setHorizontalHeaderLabels([tr("File"), tr("Status"), tr("Message")])
        self.setModel(self._items)
        self.setObjectName("points")  # shares the style of the points table
        self.setAccessibleName(tr("Grades"))
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setColumnWidth(0, ui_style.scale_length(140))
        self.setColumnWidth(1, ui_style.scale_length(95))
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    @property
    def selected_file(self) -> str:
        """The `Grade.file` of the current row, or an empty string."""
        return str(self.currentIndex().siblingAtColumn(0).data(FILE_ROLE) or "")

    def set_grades(self, grades: Sequence[Grade], selected_file: str) -> None:
        """Replace the rows with `grades`, in the current sort order, and select `selected_file`."""
        self._items.setRowCount(0)
        parents = [Path(grade.file).parent for grade in grades if Path(grade.file).is_absolute()]
        has_common_root = len({parent.anchor for parent in parents}) == 1
        prefix = os.path.commonpath(parents) + os.sep if has_common_root else ""
        for grade in grades:
            texts = grade.file.removeprefix(prefix), tr(STATUS_TITLES[grade.status]), grade.message
            row = [QStandardItem(text) for text in texts]
            row[0].setData(grade.file, FILE_ROLE)
            row[0].setToolTip(format_tooltip(grade.file))
            if color := self._status_colors.get(grade.status):
                row[1].setForeground(QColor(color))
            self._items.appendRow(row)
        header = self.horizontalHeader()
        self._items.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        for row_index in range(len(grades)):
            if self._items.index(row_index, 0).data(FILE_ROLE) == selected_file:
                self.selectRow(row_index)


def summarize_grades(grades: Sequence[Grade]) -> str:
    """Return one line with the count of each status, and one with that of each diagnosis."""
    status_counts = Counter(grade.status for grade in grades)
    lines = (
        [(STATUS_TITLES[status], status_counts[status]) for status in Status],
        [(DIAGNOSIS_TITLES[name], count) for name, count in count_diagnoses(grades).most_common()],
    )
    return "\n".join(
        "   ".join(
            f"{tr(title)}: {count:,}".replace(" ", NO_BREAK_SPACE) for title, count in line if count
        )
        for line in lines
    )
