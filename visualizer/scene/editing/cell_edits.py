"""Applies typed or pasted cells to the points table, whose columns are x₁, x₂ and the class."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_COORDINATE
from visualizer.common.number_parsing import is_number, parse_bounded_number
from visualizer.model.array_types import FloatArray
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.split import extend_split_keys

COLUMN_COUNT = 3
CLASS_COLUMN = 2
CHUNK_ROWS = 5000


def apply_cell_edits(
    dataset: Dataset,
    cells: Sequence[Sequence[str]],
    corner: tuple[int, int],
    label: int,
    first_point_id: int,
    progress: ProgressCallback = ignore_progress,
    parse_class_name: Callable[[str], str] = str,
) -> Dataset:
    """Return `dataset` with `cells` written from `corner`, the top left (row, column).

    Rows past the end become new points with IDs from `first_point_id`. Their class is `label`
    unless the cells name one.
    """
    first_row, first_column = corner
    if len(cells) > 1 and first_column < CLASS_COLUMN and not any(map(is_number, cells[0])):
        cells = cells[1:]  # a header
    if not cells:
        raise InputError(tr("The clipboard holds no cells."))
    column_count = len(cells[0])
    added_count = first_row + len(cells) - len(dataset)
    if first_column + column_count > COLUMN_COUNT:
        raise InputError(
            tr(
                "The cells do not fit: they end in column {column}, but a point has only "
                "x₁, x₂ and a class.",
                column=first_column + column_count,
            )
        )
    if added_count > 0:
        if first_column > 0 or column_count < CLASS_COLUMN:
            raise InputError(tr("A new point needs both x₁ and x₂."))
        dataset = dataset.with_points(np.zeros((2, added_count)), label, first_point_id)
    xy = dataset.xy.copy()
    names = list[str]()
    axis_count = min(column_count, CLASS_COLUMN - first_column)

    def parse_rows(start: int, stop: int) -> None:
        rows = cells[start:stop]
        columns = list(zip(*rows, strict=True)) if set(map(len, rows)) == {column_count} else []
        columns[axis_count:] = [
            tuple(map(parse_class_name, texts)) for texts in columns[axis_count:]
        ]
        if not columns or not all(all(map(str.strip, texts)) for texts in columns):
            raise InputError(tr("A cell is missing, or there is one too many."))
        for axis, texts in enumerate(columns[:axis_count], first_column):
            xy[axis, first_row + start : first_row + stop] = _parse_coordinates(texts)
        names.extend(columns[-1] if axis_count < column_count else ())

    for start in range(0, len(cells), CHUNK_ROWS):
        progress(start / len(cells))
        stop = min(start + CHUNK_ROWS, len(cells))
        with suppress(InputError):
            parse_rows(start, stop)
            continue
        for row in range(start, stop):  # repeat row by row, to report the invalid point
            try:
                parse_rows(row, row + 1)
            except InputError as error:
                location = tr("Point {number:,}: ", number=first_row + row + 1)
                raise InputError(f"{location}{error}") from None
    dataset = _with_class_names(replace(dataset, xy=xy), first_row, names)
    # The classes of the added points are known only now.
    old_keys = dataset.split_keys[: len(dataset) - max(added_count, 0)]
    return replace(dataset, split_keys=extend_split_keys(old_keys, dataset.labels))


def _parse_coordinates(texts: Sequence[str]) -> FloatArray:
    """Parse `texts` with `float`, which is much faster, or else with support for −1 and 1/2."""
    with suppress(ValueError):
        values = np.fromiter(map(float, texts), float, len(texts))
        if (abs(values) <= MAX_COORDINATE).all() and "_" not in "".join(texts):
            return values
    return np.array([parse_bounded_number(MAX_COORDINATE, text) for text in texts])


def _with_class_names(dataset: Dataset, first_row: int, names: Sequence[str]) -> Dataset:
    """Return `dataset` with the points from `first_row` assigned to the classes in `names`.

    A new name renames an empty class that has a default name, or else adds a class.
    """
    rows = slice(first_row, first_row + len(names))
    requested_names = dict.fromkeys(names)
    used_labels = set(np.unique(np.delete(dataset.labels, rows)).tolist())
    label_by_name = {name: label for label, name in enumerate(dataset.class_names)}
    # "b" matches the class "B", unless `names` contains both.
    label_by_name |= {
        name: label_by_name[name.upper()]
        for name in requested_names.keys() - label_by_name.keys()
        if name.upper() in label_by_name.keys() - requested_names.keys()
        and name.upper() in DEFAULT_CLASS_NAMES
    }
    used_labels |= {label_by_name[name] for name in requested_names if name in label_by_name}
    for name in (name for name in requested_names if name not in label_by_name):
        unused_labels = (
            index
            for index, class_name in enumerate(dataset.class_names)
            if class_name in DEFAULT_CLASS_NAMES and index not in used_labels
        )
        if (label := next(unused_labels, None)) is None:
            label = len(dataset.classes)
            dataset = dataset.with_new_class()
        dataset = dataset.with_class(label, replace(dataset.classes[label], name=name))
        label_by_name[name] = label
        used_labels.add(label)
    labels = dataset.labels.copy()
    labels[rows] = [label_by_name[name] for name in names]
    return replace(dataset, labels=labels)
