"""Conversion of table columns to points or images, with a report of the skipped rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.scene.dataset import DEFAULT_AXIS_TITLES, Dataset
from visualizer.scene.image_shape import check_image_limits
from visualizer.tables.classes import LabelVariant, resolve_classes
from visualizer.tables.column_selection import ColumnIndices, ImageColumns, SelectedColumns
from visualizer.tables.import_warnings import (
    InvalidRowReport,
    iter_axis_notices,
    iter_class_notices,
    iter_one_hot_notices,
    iter_variant_notices,
)
from visualizer.tables.names import get_class_sort_key
from visualizer.tables.table import Column, Table

NO_CLASS = -1
MAX_LABEL_VARIANTS = 8 * MAX_CLASSES


@dataclass(frozen=True)
class ImportResult:
    """The points extracted from a table, and the notice about the import."""

    dataset: Dataset
    columns: tuple[str, str, str]  # the names of the first input, the last input and the label
    skipped_row_count: int
    warning: str  # one line to show to the user, or ""


class _Samples(NamedTuple):
    """The valid rows of a table, and the notices about the others and about the labels."""

    inputs: FloatArray  # n × m
    labels: IntArray
    names: list[str]
    skipped_row_count: int
    row_notices: list[str]
    variant_notices: list[str]


def extract_points(
    table: Table,
    columns: SelectedColumns,
    progress: ProgressCallback = ignore_progress,
    limit: int | None = None,
) -> ImportResult:
    """Convert the selected `columns` of `table` to points or to images.

    If `limit` is given, only an evenly distributed sample of about that many rows is read.
    """
    if isinstance(columns, ImageColumns):
        check_image_limits(columns.shape, len(table))
        samples = _read_samples(table, [*columns.pixels, columns.label], progress, limit)
        images = samples.inputs.T.reshape(
            -1, *columns.shape, order="F" if columns.is_column_major else "C"
        )
        dataset = Dataset.from_images(images, samples.labels, samples.names)
        named_columns = ColumnIndices(columns.pixels[0], columns.pixels[-1], columns.label)
        noticed_columns = [
            index for index in columns.pixels if table.columns[index].ambiguous_cell
        ][:1]
    else:
        _check_columns(table, columns)
        samples = _read_samples(table, columns, progress, limit)
        x1, x2, _ = (table.columns[index].heading for index in columns)
        axis_titles = (x1 or DEFAULT_AXIS_TITLES[0], x2 or DEFAULT_AXIS_TITLES[1])
        dataset = Dataset.from_arrays(
            samples.inputs, samples.labels, samples.names, axis_titles, equal_axes=False
        )
        named_columns = columns
        noticed_columns = [columns.x1, columns.x2]
    notices = (
        *samples.row_notices,
        *(notice for index in noticed_columns for notice in iter_axis_notices(table, index)),
        *samples.variant_notices,
        *iter_one_hot_notices(table, columns, samples.names),
        *iter_class_notices(table, columns.label, samples.names, samples.labels),
        table.layout.notice,
        table.notice,
    )
    progress(1)
    first, last, label = (table.column_names[index] for index in named_columns)
    warning = " ".join(filter(None, notices))
    return ImportResult(dataset, (first, last, label), samples.skipped_row_count, warning)


def _read_samples(
    table: Table, indices: Sequence[int], progress: ProgressCallback, limit: int | None
) -> _Samples:
    """Read the columns at `indices`, of which the last is the label, from up to `limit` rows."""
    *input_columns, label = (table.columns[index] for index in indices)
    titles = [table.column_names[index] for index in indices]
    encoder = _LabelEncoder(titles[-1], label.number_format.decimal_mark)
    input_chunks = []
    code_chunks = []
    line_number_chunks = []
    report = InvalidRowReport(titles)
    lines = table.lines if limit is None else table.lines.sample(limit)
    for chunk in lines.iter_chunks(progress):
        cells = table.extract_cells(chunk, indices)
        inputs = np.array(
            list(map(Column.parse_values, input_columns, cells.columns, strict=False))
        )
        has_inputs = np.isfinite(inputs).all(axis=0)
        codes = encoder.encode_cells(cells.columns[-1], np.flatnonzero(~has_inputs))
        is_kept = codes != NO_CLASS
        input_chunks.append(inputs.compress(is_kept, axis=1))
        code_chunks.append(codes[is_kept])
        line_number_chunks.append(chunk.numbers[is_kept])
        _check_range(input_chunks[-1], line_number_chunks[-1], titles)
        report.add_chunk(chunk, cells, inputs, is_kept)

    inputs = np.hstack(input_chunks)
    codes = np.concatenate(code_chunks)
    variants = encoder.variants
    classes = resolve_classes(dict(zip(variants, np.bincount(codes).tolist(), strict=True)))
    names = sorted(set(classes.values()) - {""}, key=get_class_sort_key)
    if len(names) > MAX_CLASSES:
        raise _create_class_limit_error(titles[-1])
    class_indices = [
        names.index(classes[variant.name]) if classes[variant.name] else NO_CLASS
        for variant in variants
    ]
    labels = np.array(class_indices, np.int8)[codes]
    if NO_CLASS in class_indices:
        is_kept = labels != NO_CLASS
        report.missing_value_lines += np.concatenate(line_number_chunks)[~is_kept].tolist()
        report.add_cause(-1, variants[class_indices.index(NO_CLASS)].name)
        inputs = inputs.compress(is_kept, axis=1)
        labels = labels[is_kept]
    _check_enough_rows(len(labels), report)

    variant_notices = list(iter_variant_notices(titles[-1], classes, variants))
    row_notices = list(report.iter_notices())
    return _Samples(inputs, labels, names, report.skipped_count, row_notices, variant_notices)


class _LabelEncoder(dict[str, int]):
    """Assigns an integer code to each new label variant. Each distinct cell is parsed only once."""

    def __init__(self, title: str, decimal_mark: str) -> None:
        self.title = title
        self.decimal_mark = decimal_mark
        self.variants: list[LabelVariant] = []

    def encode_cells(self, cells: Sequence[str], ignored_rows: IntArray) -> IntArray:
        if len(ignored_rows):
            cells = list(cells)
            for row in ignored_rows.tolist():
                cells[row] = ""
        return np.fromiter(map(self.__getitem__, cells), np.int16, len(cells))

    def __missing__(self, cell: str) -> int:
        variant = LabelVariant.from_cell(cell, self.decimal_mark)
        if variant.name and variant not in self.variants:
            self.variants.append(variant)
        if len(self.variants) > MAX_LABEL_VARIANTS:
            raise _create_class_limit_error(self.title)
        self[cell] = self.variants.index(variant) if variant.name else NO_CLASS
        return self[cell]


def _create_class_limit_error(title: str) -> InputError:
    return InputError(
        tr(
            "“{name}” has too many different values for a label: the limit is "
            "{limit} classes. Choose another column.",
            name=title,
            limit=MAX_CLASSES,
        )
    )


def _check_enough_rows(point_count: int, report: InvalidRowReport) -> None:
    if not point_count:
        x1, *_, x2, label = report.titles
        raise InputError(
            tr(
                "No row has a value in all of “{x1}”, “{x2}” and “{label}”. Choose other columns.",
                x1=x1,
                x2=x2,
                label=label,
            )
        )
    if len(report.malformed_lines) > point_count or (point_count == 1 and report.skipped_count > 1):
        raise InputError(
            tr(
                "Only {count:,} of {total:,} rows can be read. {causes} Save the table as CSV.",
                count=point_count,
                total=point_count + report.skipped_count,
                causes=" ".join(report.iter_notices()),
            )
        )


def _check_columns(table: Table, columns: ColumnIndices) -> None:
    for index in columns:
        if columns.count(index) > 1:
            raise InputError(
                tr(
                    "“{name}” is chosen twice. Choose three different columns.",
                    name=table.column_names[index],
                )
            )
    for index in columns[:2]:
        if not table.columns[index].is_numeric:
            raise InputError(
                tr(
                    "“{name}” does not hold numbers. Choose another column for the axis.",
                    name=table.column_names[index],
                )
            )


def _check_range(xy: FloatArray, line_numbers: IntArray, titles: Sequence[str]) -> None:
    out_of_range = np.argwhere(abs(xy.T) > MAX_COORDINATE)
    if len(out_of_range):
        row, axis = out_of_range[0]
        raise InputError(
            tr(
                "Line {line} has {value:g} in “{name}”, beyond the limit of ±{limit:g}. "
                "Rescale the column, or remove the row.",
                line=line_numbers[row],
                value=xy[axis, row],
                name=titles[int(axis)],
                limit=MAX_COORDINATE,
            )
        )
