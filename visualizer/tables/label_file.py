"""Labels from a second file, matched to the table's rows by position."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.tables.cells import WHITESPACE, Row, split_rows
from visualizer.tables.formats.grid import Grid
from visualizer.tables.layout import DEFINITE_COMMENT
from visualizer.tables.lines import Lines
from visualizer.tables.names import is_label_heading, parse_class_name, parse_column_name
from visualizer.tables.numerals import is_number
from visualizer.tables.one_hot import decode_one_hot, find_one_hot_groups
from visualizer.tables.table import DETECTION_SAMPLE_ROWS, Column, Table, sample_rows
from visualizer.tables.values import ArrayLines

type TextColumns = list[Sequence[str]]


def attach_labels(table: Table, grid: Grid, file_name: str) -> Table:
    """Return `table` with the labels in `grid` appended as its label column."""
    rows = _drop_comment_lines(table.lines)
    columns = _read_label_columns(grid, rows, any(table.layout.header))
    header = grid.header
    notice = ""
    if header is None and columns and _has_header(columns, len(rows), any(table.layout.header)):
        header = [parse_column_name(cells[0]) for cells in columns]
        columns = [cells[1:] for cells in columns]
        if is_number(header[-1]):
            notice = tr("The first line of {name} was taken as its header.", name=file_name)
    label_count = len(columns[0]) if columns else 0
    if label_count != len(rows):
        raise InputError(
            tr(
                "There are {labels:,} labels for {rows:,} rows. Give each row one label.",
                labels=label_count,
                rows=len(rows),
            )
        )
    header = header or [""] * len(columns)
    heading, cells = _extract_labels(columns, header)
    if len(columns) == 2 and cells is columns[1]:
        _check_row_order(table, rows, columns[0])
    labels = np.array(cells, object)

    def get_labels(lines: Lines) -> Sequence[str]:
        selected_labels: list[str] = labels[np.searchsorted(rows.numbers, lines.numbers)].tolist()
        return selected_labels

    if len(rows) < len(table):
        table = Table.from_lines(rows, table.layout, notice=table.notice)
    column = Column.from_function(
        file_name if is_number(heading) else heading or file_name, get_labels, sample_rows(rows)
    )
    return replace(
        table,
        columns=(*table.columns, column),
        label=len(table.columns),
        notice=" ".join(filter(None, (table.notice, grid.notice, notice))),
    )


def _read_label_columns(grid: Grid, rows: Lines, table_has_header: bool) -> TextColumns:
    """Split `grid` into columns.

    Empty lines count as missing labels if that gives exactly one label for each of `rows`.
    """
    lines = _drop_comment_lines(grid.lines)
    columns = _split_label_lines(lines.texts.tolist(), grid)
    if len(columns) != 1 or not _count_empty_lines(lines) or _count_empty_lines(rows):
        return columns
    padded_cells = np.full(len(lines) + _count_empty_lines(lines), "", object)
    padded_cells[lines.numbers - lines.numbers[0]] = columns[0]
    padded_columns: TextColumns = [padded_cells.tolist()]
    header_count = grid.header is None and _has_header(padded_columns, len(rows), table_has_header)
    return padded_columns if len(padded_cells) - header_count == len(rows) else columns


def _drop_comment_lines(lines: Lines) -> Lines:
    if isinstance(lines, ArrayLines):  # an array has no comments
        return lines
    return lines[
        [index for index, line in enumerate(lines.texts) if not DEFINITE_COMMENT.match(line)]
    ]


def _count_empty_lines(lines: Lines) -> int:
    """Count the empty lines that were dropped between the first and the last of `lines`."""
    return int((np.diff(lines.numbers) - 1).sum())


def _split_label_lines(lines: list[str], grid: Grid) -> TextColumns:
    if not lines:
        return []
    separator = grid.separator or _detect_separator(lines)
    rows = split_rows(lines, separator)
    if len(rows) == 1:  # all on one line
        return [[cell for cell in rows[0] if cell.strip()]]
    width = max(map(len, rows[-DETECTION_SAMPLE_ROWS:]))
    if len(rows[0]) == width - 1:  # R writes no heading for row names
        rows[0].insert(0, "")
    columns: TextColumns = [
        [row[index] if index < len(row) else "" for row in rows] for index in range(width)
    ]
    return [cells for cells in columns if grid.header or any(map(str.strip, cells))]


def _detect_separator(lines: list[str]) -> str:
    """Return a separator that splits `lines` into rows of equal width.

    Whitespace may be part of a label, so it is a separator only if the rows start with numbers.
    """
    sample = lines[1 : 1 + DETECTION_SAMPLE_ROWS] or lines
    for separator in ("\t", ";", ",", "|", WHITESPACE):
        rows = split_rows(sample, separator)
        is_uniform = len(set(map(len, rows))) == 1 and len(rows[0]) > 1
        if is_uniform and (separator != WHITESPACE or len(lines) == 1 or _are_rows_numbered(rows)):
            return separator
    return "\t"


def _are_rows_numbered(rows: list[Row]) -> bool:
    first_cells = [row[0] for row in rows]
    is_all_numbers = all(is_number(cell) for row in rows for cell in row)
    return is_all_numbers or (
        all(map(is_number, first_cells)) and len(set(first_cells)) == len(first_cells)
    )


def _has_header(columns: TextColumns, row_count: int, table_has_header: bool) -> bool:
    first_cell = columns[-1][0]
    other_cells = columns[-1][1:]
    is_unique_text = not is_number(first_cell) and first_cell not in other_cells
    if len(other_cells) == row_count:  # pandas writes 0 as the heading of an unnamed column
        is_numbered = first_cell.strip() == str(len(columns) - 1) or not columns[0][0]
        return is_unique_text or (table_has_header and is_numbered)
    precedes_numbers = all(map(is_number, other_cells[:DETECTION_SAMPLE_ROWS])) and bool(
        parse_class_name(first_cell)
    )
    return is_unique_text and (precedes_numbers or is_label_heading(parse_column_name(first_cell)))


def _extract_labels(columns: TextColumns, header: Row) -> tuple[str, Sequence[str]]:
    """Return the heading and the cells of the single label that `columns` encode."""
    if len(columns) == 1:
        return header[0], columns[0]
    for group in find_one_hot_groups(columns, header):
        if group.stop == len(columns) and group.start <= 1:
            return "", decode_one_hot(columns[group.start :], header[group.start :])
    ids = columns[0]
    are_measurements = any(
        "." in name and is_number(name)
        for name in map(parse_class_name, ids[:DETECTION_SAMPLE_ROWS])
    )
    if len(columns) == 2 and len(set(ids)) == len(ids) and not are_measurements:
        return header[1], columns[1]
    raise InputError(
        tr(
            "Found {count} columns, but expected 1. Give one label on each line.",
            count=len(columns),
        )
    )


def _check_row_order(table: Table, rows: Lines, ids: Sequence[str]) -> None:
    """Raise `InputError` if both files have row IDs, and their order differs."""
    table_ids = [cell.strip() for cell in table.extract_cells(rows, [0]).columns[0]]
    label_ids = [cell.strip() for cell in ids]
    if table_ids != label_ids and (set(table_ids) == set(label_ids) or table.columns[0].is_index):
        row = next(
            index
            for index, (table_id, label_id) in enumerate(zip(table_ids, label_ids, strict=True))
            if table_id != label_id
        )
        raise InputError(
            tr(
                "Found ID “{label_id}” where the table has “{table_id}”. Sort both files alike.",
                label_id=parse_column_name(label_ids[row]),
                table_id=parse_column_name(table_ids[row]),
            )
        )
