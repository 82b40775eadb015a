"""Widget that selects the encoding of a non-Unicode table and previews the decoded text."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.storage.table_files import TableFiles
from visualizer.tables import Table
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_column_layout,
    create_label,
    create_separator,
)
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import Job, JobQueue, JobScheduler

ENCODING_TITLES = frozendict(
    {
        "gb18030": mark_for_translation("Simplified Chinese (GBK)"),
        "cp950": mark_for_translation("Traditional Chinese (Big5)"),
        "cp932": mark_for_translation("Japanese (Shift JIS)"),
        "euc_jp": mark_for_translation("Japanese (EUC-JP)"),
        "cp949": mark_for_translation("Korean (CP949)"),
        "cp1252": mark_for_translation("Western European (Windows-1252)"),
        "mac-roman": mark_for_translation("Western European (Mac)"),
        "cp1250": mark_for_translation("Central European (Windows-1250)"),
        "cp1251": mark_for_translation("Cyrillic (Windows-1251)"),
        "cp1253": mark_for_translation("Greek (Windows-1253)"),
        "cp1254": mark_for_translation("Turkish (Windows-1254)"),
        "cp1255": mark_for_translation("Hebrew (Windows-1255)"),
        "cp1256": mark_for_translation("Arabic (Windows-1256)"),
        "cp1257": mark_for_translation("Baltic (Windows-1257)"),
        "cp1258": mark_for_translation("Vietnamese (Windows-1258)"),
        "cp874": mark_for_translation("Thai (Windows-874)"),
    }
)
SUPERSET_ENCODINGS = frozendict(gb2312="gb18030", gbk="gb18030")
EXCERPT_ROWS = 3
EXCERPT_CHARACTERS = 60


class EncodingSelector(QWidget):
    """A combo box of encodings above an excerpt. The table is reread on a worker thread."""

    read_started = Signal()
    table_read = Signal(object)
    read_failed = Signal(str)

    def __init__(
        self, ui_style: UiStyle, table: Table, files: TableFiles, jobs: JobScheduler
    ) -> None:
        super().__init__()
        self.files = files
        self.jobs = jobs
        self._job: Job[Table] | None = None
        guessed_encoding = SUPERSET_ENCODINGS.get(table.guessed_encoding, table.guessed_encoding)
        encoding_titles = {name: tr(title) for name, title in ENCODING_TITLES.items()}
        encoding_titles.setdefault(guessed_encoding, guessed_encoding.upper())
        self.combo = ValueComboBox(tr("Encoding"))
        self.combo.set_options(
            [(title, name) for name, title in encoding_titles.items()], guessed_encoding
        )
        self.combo.value_selected.connect(self._read_with_encoding)
        self.excerpt_label = create_label(_format_excerpt(table), "excerpt")
        self.excerpt_label.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignAbsolute)
        self.excerpt_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.excerpt_label.setMinimumHeight(ui_style.scale_length(20 * (EXCERPT_ROWS + 1) + 12))
        hint = tr("This file is not Unicode. If its text looks wrong, choose another encoding.")
        combo_layout = create_column_layout(
            ui_style, create_label(hint, "caption"), self.combo, spacing=2
        )
        self.setLayout(
            create_column_layout(
                ui_style, combo_layout, self.excerpt_label, create_separator(ui_style), spacing=10
            )
        )

    def stop(self) -> None:
        """Cancel the pending read, if any."""
        if self._job:
            self._job.cancel()

    def _read_with_encoding(self, encoding: str) -> None:
        files = self.files
        self.stop()
        self.read_started.emit()
        self._job = self.jobs.submit(
            lambda progress: files.read(progress, encoding),
            self._show_table,
            owner=self,
            queue=JobQueue.FILE_IO,
            description=tr("Reading {name}…", name=files.path.name),
            on_input_error=self._show_error,
        )

    def _show_table(self, table: Table) -> None:
        self.excerpt_label.setText(_format_excerpt(table))
        self.table_read.emit(table)

    def _show_error(self, error: InputError) -> None:
        self.excerpt_label.clear()
        self.read_failed.emit(str(error))


def _format_excerpt(table: Table) -> str:
    """Format the header and a few rows of `table`, preferring rows with distinct non-ASCII text."""
    columns = [column for column in table.columns if not column.parts]
    rows: dict[str, tuple[str, ...]] = {}
    for row in zip(*(column.cells for column in columns), strict=True):
        rows.setdefault(re.sub(r"[\0-\x7f]", "", "".join(row)), row)
    sample_rows = [
        rows[non_ascii_text]
        for non_ascii_text in sorted(rows, key=bool, reverse=True)[:EXCERPT_ROWS]
    ]
    header = [tuple(column.heading for column in columns)] if any(table.layout.header) else []
    return "\n".join(
        _truncate_line(",  ".join(map(str.strip, row))) for row in header + sample_rows
    )


def _truncate_line(line: str) -> str:
    """Cut `line` to `EXCERPT_CHARACTERS` around its first non-ASCII character."""
    first_non_ascii = next(
        (index for index, character in enumerate(line) if not character.isascii()), 0
    )
    start = max(0, min(first_non_ascii - 10, len(line) - EXCERPT_CHARACTERS))
    end = start + EXCERPT_CHARACTERS
    prefix = "…" if start > 0 else ""
    suffix = "…" if end < len(line) else ""
    return prefix + line[start:end] + suffix
