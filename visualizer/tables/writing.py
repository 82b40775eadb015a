"""CSV export that spreadsheets open correctly and that the reader imports unchanged."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.file_io import open_atomic_writer
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.scene.dataset import Dataset
from visualizer.tables.classes import LabelVariant, resolve_classes
from visualizer.tables.names import escape_header_cell, escape_text_cell, quote_literal

CHUNK_CELLS = 10_000

type ColumnValues = Sequence[str] | FloatArray | IntArray


def write_table(
    path: Path,
    header: Sequence[str],
    columns: Sequence[ColumnValues],
    progress: ProgressCallback = ignore_progress,
    format_label: Callable[[str], str] = escape_text_cell,
) -> None:
    """Write `header` and `columns` to `path` atomically.

    Numbers keep full precision, NaN becomes an empty cell, and text goes through `format_label`.
    """
    row_count = max(map(len, columns), default=0)
    chunk_size = 1 + CHUNK_CELLS // max(1, len(columns))
    with open_atomic_writer(path) as file:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        file.write(
            _encode_lines(
                ["\ufeff" + ",".join(_quote_csv_cell(escape_header_cell(name)) for name in header)]
            )
        )
        for start in range(0, row_count, chunk_size):
            progress(start / row_count)
            cells = [
                _format_cells(column[start : start + chunk_size], format_label)
                for column in columns
            ]
            file.write(_encode_lines([",".join(row) for row in zip(*cells, strict=True)]))
        progress(1)


def write_points(path: Path, data: Dataset, progress: ProgressCallback = ignore_progress) -> None:
    """Write the inputs and the class name of each sample in `data` to `path`."""
    class_counts = {
        name: count
        for name, count in zip(data.class_names, data.class_counts.tolist(), strict=True)
        if count
    }
    classes = resolve_classes(
        {
            LabelVariant.from_cell(escape_text_cell(name)): count
            for name, count in class_counts.items()
        }
    )

    def format_label(name: str) -> str:
        """Escape `name`. Quote it if the reader would merge it into a similar, larger class."""
        return escape_text_cell(name) if classes.get(name, name) == name else quote_literal(name)

    labels = np.array(data.class_names, object)[data.labels].tolist()
    columns: list[ColumnValues] = [*data.xy, labels]
    write_table(path, [*data.input_names, "label"], columns, progress, format_label)


def _format_cells(values: ColumnValues, format_label: Callable[[str], str]) -> list[str]:
    if isinstance(values, np.ndarray):
        return ["" if text == "nan" else text for text in map(repr, values.tolist())]
    cells = {text: _quote_csv_cell(format_label(text)) for text in set(values)}
    return [cells[text] for text in values]


def _quote_csv_cell(cell: str) -> str:
    """Quote `cell` if it could be parsed as containing a separator, a comment, JSON or HTML."""
    if any(character in cell for character in ',;|，"\t\r\n [{<') or cell.startswith(
        ("%", "//", "`")
    ):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _encode_lines(lines: list[str]) -> bytes:
    return ("\r\n".join(lines) + "\r\n").encode(errors="replace")
