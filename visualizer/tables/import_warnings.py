"""Notices about skipped rows and about guesses that may be wrong."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from visualizer.common.i18n import tr
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.tables.cells import CellBlock
from visualizer.tables.classes import LabelVariant, is_na
from visualizer.tables.column_selection import ImageColumns, SelectedColumns
from visualizer.tables.layout import DEFINITE_COMMENT, POSSIBLE_COMMENT
from visualizer.tables.lines import Lines
from visualizer.tables.names import (
    format_list,
    get_similarity_key,
    is_index_heading,
    normalize_cell,
)
from visualizer.tables.numerals import is_number
from visualizer.tables.one_hot import DROPPED_CLASS_NAME, are_exclusive
from visualizer.tables.table import Table

MAX_LISTED_LINES = 5
MAX_LISTED_VALUES = 3
MAX_VALUE_LENGTH = 30
MAX_SINGLETON_CLASSES = 4
MAX_TYPICAL_CLASSES = 10


class InvalidRowReport:
    """The line numbers of invalid rows, grouped by cause."""

    def __init__(self, titles: Sequence[str]) -> None:
        self.titles = titles
        self.causes: dict[str, None] = {}  # ordered set of the first invalid values
        self.missing_value_lines: list[int] = []
        self.malformed_lines: list[int] = []
        self.short_lines: list[int] = []

    @property
    def skipped_count(self) -> int:
        return len(self.missing_value_lines) + len(self.malformed_lines)

    def add_chunk(self, lines: Lines, cells: CellBlock, xy: FloatArray, is_kept: BoolArray) -> None:
        """Record the invalid rows in `lines`. `xy` has shape (2, n), and `is_kept` shape (n,)."""
        comment_rows = {
            row
            for row in cells.malformed_rows + cells.short_rows
            if POSSIBLE_COMMENT.match(lines.texts[row])
        }
        has_missing_value = ~is_kept
        has_missing_value[[*cells.malformed_rows, *comment_rows]] = False
        rows = np.flatnonzero(has_missing_value).tolist()
        missing_rows = [
            row
            for row, text in zip(rows, lines[rows].texts, strict=True)
            if not DEFINITE_COMMENT.match(text)
        ]
        for row in missing_rows[: 2 * MAX_LISTED_LINES]:
            # The first non-finite coordinate is the cause. If there is none, the label is.
            column = [*np.isfinite(xy[:, row]), False].index(False)
            self.add_cause(column, cells.columns[column][row])
        self.missing_value_lines += lines.numbers[missing_rows].tolist()
        self.malformed_lines += lines.numbers[
            [row for row in cells.malformed_rows if row not in comment_rows]
        ].tolist()
        self.short_lines += lines.numbers[
            [row for row in cells.short_rows if is_kept[row]]
        ].tolist()

    def add_cause(self, column: int, cell: str) -> None:
        value = normalize_cell(cell)
        name = self.titles[column]
        if len(value) > MAX_VALUE_LENGTH:
            value = value[:MAX_VALUE_LENGTH] + "…"
        if not value:
            self.causes[tr("nothing in “{name}”", name=name)] = None
        else:
            self.causes[tr("“{value}” in “{name}”", value=value, name=name)] = None

    def iter_notices(self) -> Iterator[str]:
        if self.missing_value_lines:
            yield tr(
                "Rows skipped for a missing or unreadable value: {rows}, with {causes}.",
                rows=_format_line_numbers(sorted(self.missing_value_lines)),
                causes=format_list(list(self.causes), MAX_LISTED_VALUES),
            )
        if self.malformed_lines:
            yield tr(
                "Rows skipped for the wrong number of cells: {rows}.",
                rows=_format_line_numbers(self.malformed_lines),
            )
        if self.short_lines:
            yield tr(
                "Rows kept although they end early: {rows}.",
                rows=_format_line_numbers(self.short_lines),
            )


def _format_line_numbers(line_numbers: list[int]) -> str:
    if len(line_numbers) == 1:
        return tr("1 (line {line})", line=line_numbers[0])
    return tr(
        "{count:,} (lines {lines})",
        count=len(line_numbers),
        lines=format_list(line_numbers, MAX_LISTED_LINES),
    )


def iter_variant_notices(
    title: str, classes: Mapping[str, str], variants: list[LabelVariant]
) -> Iterator[str]:
    """Yield notices about merged or ambiguous `variants`. `classes` maps their names to classes."""
    for first, second in combinations((variant for variant in variants if variant.number_text), 2):
        if first.name == second.name:
            yield tr(
                "“{first}” and “{second}” are the same number, and were read as one class. "
                "To keep such labels apart, put them in single quotes.",
                first=first.number_text,
                second=second.number_text,
            )
            break
    merged_pairs = [
        tr("“{variant}” as “{name}”", variant=variant_name, name=canonical_name)
        for variant_name, canonical_name in classes.items()
        if canonical_name not in ("", variant_name)
    ]
    if merged_pairs:
        yield tr(
            "Rare spellings were joined: {pairs}.",
            pairs=format_list(merged_pairs, MAX_LISTED_LINES),
        )
    for name in (variant.name for variant in variants if not variant.is_literal):
        if is_na(name) and classes[name] == name != "Na":
            yield tr(
                "“{value}” in “{name}” was kept as a class. If it means no label, empty its cells.",
                value=name,
                name=title,
            )


def iter_one_hot_notices(table: Table, columns: SelectedColumns, names: list[str]) -> Iterator[str]:
    """Yield notices about how one-hot columns were interpreted as the label."""
    index = columns.label
    label = table.columns[index]
    title = table.column_names[index]
    if label.parts:
        yield tr("The one-hot columns {names} were read as one label.", names=title)
    if DROPPED_CLASS_NAME in names and label.derive_cells:
        yield tr(
            "Rows with no 1 are the class “{name}”: its column was dropped, or they have no label.",
            name=DROPPED_CLASS_NAME,
        )
    if table.resolve_one_hot_column(index) != index or label.derive_cells:
        return
    if isinstance(columns, ImageColumns):  # the neighbors of the label are pixels
        return
    for neighbor_index in sorted(
        {index - 1, index + 1} & set(table.candidate_columns) - set(columns)
    ):
        if are_exclusive([label.cells, table.columns[neighbor_index].cells]):
            yield tr(
                "“{name}” was read as one class against the rest. If “{other}” is another class "
                "of the same label, begin their names alike, as in is_ash and is_elm.",
                name=title,
                other=table.column_names[neighbor_index],
            )
            break


def iter_axis_notices(table: Table, index: int) -> Iterator[str]:
    """Yield notices if the column at `index` resembles row numbers or has ambiguous numbers."""
    column = table.columns[index]
    name = table.column_names[index]
    is_unnamed = any(table.layout.header) and not column.heading
    if column.is_index and (is_unnamed or is_index_heading(name)):
        yield tr("“{name}” looks like row numbers, not a measurement.", name=name)
    if column.ambiguous_cell:
        yield tr(
            "In “{name}”, {cell} is ambiguous and was read as {value:.15g}.",
            name=name,
            cell=column.ambiguous_cell,
            value=column.number_format.parse_cell(column.ambiguous_cell),
        )


def iter_class_notices(
    table: Table, index: int, names: list[str], labels: IntArray
) -> Iterator[str]:
    """Yield notices if the class `names` and per-row `labels` suggest a misread label column."""
    column = table.columns[index]
    title = table.column_names[index]
    for first, second in combinations(names, 2):
        if get_similarity_key(first) == get_similarity_key(second):
            yield tr(
                "“{first}” and “{second}” look alike but were kept as two classes.",
                first=first,
                second=second,
            )
            break
    has_fractional_names = any("." in name and is_number(name) for name in names)
    if len(names) == 1:
        yield tr("Every row has the same label, “{name}”.", name=names[0])
    elif MAX_SINGLETON_CLASSES < len(names) == len(labels) or (
        len(names) > MAX_TYPICAL_CLASSES and (has_fractional_names or 2 * len(names) > len(labels))
    ):
        yield tr(
            "“{name}” has {count} different values, so it may not be the label.",
            name=title,
            count=len(names),
        )
    elif len(labels) > 4 * len(names):  # enough rows for a singleton class to be unusual
        # A derived column may come from a label file, which can lack a header of its own.
        may_lack_header = column.derive_cells or not any(table.layout.header)
        if labels[0] not in labels[1:] and may_lack_header:
            yield tr(
                "Only the first row has the label “{name}”, so it may be a header.",
                name=names[labels[0]],
            )
        if labels[-1] not in labels[:-1]:
            yield tr(
                "Only the last row has the label “{name}”, so it may be a total.",
                name=names[labels[-1]],
            )
