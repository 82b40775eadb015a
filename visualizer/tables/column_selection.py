"""Selection of the input and label columns, from the user's choice or by heuristics."""

import math
import re
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE
from visualizer.scene.image_shape import (
    ImageShape,
    check_image_limits,
    format_image_shape,
    infer_image_shape,
)
from visualizer.tables.layout import create_non_numeric_error
from visualizer.tables.names import (
    format_list,
    is_index_heading,
    is_label_heading,
    normalize_name,
    parse_class_name,
)
from visualizer.tables.table import Column, Table

MAX_PAIR_CANDIDATES = 30  # the number of features that are evaluated in pairs
MAX_LISTED_NAMES = 12
MAX_SINGLETON_CLASS_ROWS = 10  # up to this length, each row may be its own class

_ID_HEADING = re.compile(
    r"(?i)(^|[ _.-])(code|number|num|no|nr|key|serial|sample|subject|patient|case|record)\.?$"
)


class ColumnIndices(NamedTuple):
    """The indices of the three selected columns."""

    x1: int
    x2: int
    label: int


class ImageColumns(NamedTuple):
    """The indices of the pixel columns and of the label column, and the shape of an image."""

    pixels: tuple[int, ...]
    label: int
    shape: ImageShape
    is_column_major: bool = False  # as MATLAB flattens an image


type SelectedColumns = ColumnIndices | ImageColumns


def select_default_columns(table: Table) -> SelectedColumns:
    """Return the image columns if the file specifies an image shape, or else guess three."""
    if table.image_shape:
        return select_image_columns(table, table.image_shape)
    return select_columns(table)


def select_image_columns(table: Table, shape: ImageShape, label: str | None = None) -> ImageColumns:
    """Select each numeric column but `label` as a pixel of an image of `shape`.

    `label` is a column name, a 1-based column number, or None to guess the column.
    """
    check_image_limits(shape, len(table))
    label_index = _guess_image_label(table) if label is None else _find_column(table, label)
    choices = _list_pixel_choices(table, label_index)
    for pixels in choices:
        if len(pixels) == math.prod(shape):
            return ImageColumns(pixels, label_index, shape)
    is_named = label or table.label or is_label_heading(table.columns[label_index].heading)
    if not is_named and sum(table.numeric_mask[: len(table.layout.header)]) == math.prod(shape):
        raise InputError(
            tr(
                "The {count:,} numeric columns are all pixels, so the images have no labels. "
                "Open the label file together with this one, or give --label-file.",
                count=math.prod(shape),
            )
        )
    raise InputError(
        tr(
            "An image of {shape} has {expected:,} values, but the table has {count:,} numeric "
            "columns besides the label “{label}”.",
            shape=format_image_shape(shape),
            expected=math.prod(shape),
            count=len(choices[0]),
            label=table.column_names[label_index],
        )
    )


def suggest_image_columns(table: Table) -> ImageColumns | None:
    """Return the columns of square images if the width of `table` fits them, or else None."""
    label_index = _guess_image_label(table)
    for pixels in _list_pixel_choices(table, label_index):
        if shape := infer_image_shape(len(pixels)):
            return ImageColumns(pixels, label_index, shape)
    return None


def _list_pixel_choices(table: Table, label_index: int) -> list[tuple[int, ...]]:
    """Return the numeric columns besides the label, with and without a leading index column."""
    excluded = (label_index, *table.columns[label_index].parts)
    pixels = tuple(
        index
        for index, column in enumerate(table.columns)
        if column.is_numeric and not column.derive_cells and index not in excluded
    )
    return [pixels, pixels[1:]] if pixels and table.columns[pixels[0]].is_index else [pixels]


def _guess_image_label(table: Table) -> int:
    """Return the label column of a table of images.

    Pixels have few distinct values too, so a label without a heading must be text, or at an end.
    """
    if table.label is not None:
        return table.label
    width = len(table.layout.header)
    first = int(table.columns[0].is_index)

    def compute_label_score(index: int) -> tuple[float, ...]:
        column = table.columns[index]
        is_at_end = bool({first, width - 1} & {*(column.parts or [index])})
        has_label_heading = is_label_heading(column.heading) or column.heading in ("y", "Y")
        is_text = not (column.is_numeric or column.parts)
        is_candidate = has_label_heading or is_at_end or is_text
        if not (is_candidate and column.non_missing_cells and column.class_count <= MAX_CLASSES):
            return (False,)
        # Most values of a corner pixel are the background, but classes are roughly balanced.
        mode_count = Counter(column.non_missing_cells).most_common(1)[0][1]
        mode_fraction = mode_count / len(column.non_missing_cells)
        is_categorical = is_text or bool(column.parts) or column.is_integer
        return (True, has_label_heading, is_text, is_categorical, -mode_fraction, index)

    return max(reversed(range(len(table.columns))), key=compute_label_score)


def select_columns(
    table: Table, x1: str | None = None, x2: str | None = None, label: str | None = None
) -> ColumnIndices:
    """Resolve `x1`, `x2` and `label` to column indices of `table`.

    Each is a column name, a 1-based column number, or None to guess the column.
    """
    x1_index = None if x1 is None else _find_column(table, x1)
    x2_index = None if x2 is None else _find_column(table, x2)
    label_index = None if label is None else _find_column(table, label)
    specified_indices = [index for index in (x1_index, x2_index) if index is not None]
    if label_index is None:
        label_index = table.label
    if label_index is None:
        label_index = table.resolve_one_hot_column(_guess_label(table, specified_indices))
    if label is None:
        _validate_guessed_label(table, label_index)
    guesses = iter(_guess_features(table, label_index, specified_indices))
    return ColumnIndices(
        next(guesses) if x1_index is None else x1_index,
        next(guesses) if x2_index is None else x2_index,
        label_index,
    )


def _find_column(table: Table, name_or_number: str) -> int:
    names = table.column_names
    numbers = [str(number) for number in range(1, len(names) + 1)]
    if name_or_number in numbers:
        return numbers.index(name_or_number)
    matches = [index for index, name in enumerate(names) if name == name_or_number]
    if not matches:
        matches = [
            index
            for index, name in enumerate(names)
            if normalize_name(name) == normalize_name(name_or_number)
        ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            tr(
                "Several columns are called “{name}”. Give its number: {numbers}.",
                name=names[matches[0]],
                numbers=", ".join(numbers[index] for index in matches),
            )
        )
    raise InputError(
        tr(
            "There is no column “{name}”. Give a number from 1 to {count}, or a name: {names}.",
            name=name_or_number,
            count=len(names),
            names=format_list(names, MAX_LISTED_NAMES),
        )
    )


def _guess_label(table: Table, feature_indices: list[int]) -> int:
    candidates = table.candidate_columns
    has_x = any(column.heading.casefold() == "x" for column in table.columns)
    numeric_count = sum(
        table.columns[index].is_numeric for index in {*candidates, *feature_indices}
    )

    def compute_label_score(index: int) -> tuple[int, ...]:
        """Return a sort key of label indicators, with the most significant first."""
        column = table.columns[index]
        leaves_two_features = not column.is_numeric or numeric_count > 2
        is_eligible = leaves_two_features and not (column.is_index and index == 0)
        has_label_heading = is_label_heading(column.heading) or (
            column.heading in ("y", "Y") and not has_x
        )
        min_class_count = (
            1 if has_label_heading or index == candidates[-1] or not column.is_numeric else 2
        )
        if not min_class_count <= column.class_count <= MAX_CLASSES:
            return (is_eligible, has_label_heading and len(candidates) == 3, False, index)
        has_small_integers = column.is_integer and bool(np.nanmax(abs(column.values)) < 1000)
        missing_count = len(column.cells) - len(column.non_missing_cells)
        max_numeric_class_count = max(3, min(10, len(column.cells) // 2))
        return (
            is_eligible,
            has_label_heading,
            True,  # within the limit on classes
            column.class_count > 1 or len(candidates) == 3,
            has_small_integers or not column.is_numeric,
            column.class_count < len(column.non_missing_cells)
            or index == candidates[-1],  # values repeat
            column.class_count <= max_numeric_class_count or not column.is_numeric,
            index in (candidates[0], candidates[-1]),
            missing_count <= max(2, 0.02 * len(column.cells)),  # tolerate a footer or a typo
            index == candidates[-1],
            not column.is_numeric,
            index,
        )

    return max(
        (index for index in candidates if index not in feature_indices), key=compute_label_score
    )


def _validate_guessed_label(table: Table, index: int) -> None:
    """Raise `InputError` if the guessed label at `index` suggests a table without classes."""
    column = table.columns[index]
    row_count = len(table)
    column_count = len(table.layout.header)
    if is_label_heading(column.heading) or column.parts:
        return
    has_repeats = column.class_count < len(column.non_missing_cells)
    is_categorical = has_repeats and (
        not column.is_numeric or 2 <= column.class_count <= row_count / 2
    )
    if column_count >= max(6, 2 * row_count) and not is_categorical and table.label is None:
        raise InputError(
            tr(
                "The table is {rows} × {columns}, and looks transposed. Give each point a row, "
                "or name the label's column with --label.",
                rows=row_count,
                columns=column_count,
            )
        )
    is_measurement = column.is_numeric and set(np.diff(np.sort(column.values))) != {1}
    if (
        not has_repeats
        and 2 < column.class_count <= MAX_CLASSES
        and (is_measurement or row_count > MAX_SINGLETON_CLASS_ROWS)
    ):
        raise InputError(
            tr(
                "Each row has a different value in “{name}”, so it would be a class of its own. "
                "Add a column of labels, or name this one with --label.",
                name=table.column_names[index],
            )
        )


def _guess_features(table: Table, label_index: int, specified_indices: list[int]) -> list[int]:
    """Return the indices of the features that are not in `specified_indices`, in table order."""
    missing_count = 2 - len(specified_indices)
    used_indices = (label_index, *table.columns[label_index].parts, *specified_indices)
    candidates = [
        index
        for index, is_numeric in enumerate(table.numeric_mask)
        if is_numeric and index not in used_indices
    ]
    if len(candidates) < missing_count:
        raise create_non_numeric_error(column.cells for column in table.columns)
    for is_unsuitable in (
        lambda column: column.is_index,
        lambda column: is_index_heading(column.heading) or is_label_heading(column.heading),
        lambda column: column.class_count < 2,
        lambda column: _is_probable_id(column, is_first=column is table.columns[0]),
        lambda column: column.class_count < 5,  # so few values would plot as stripes
        lambda column: column.is_count_or_year,
    ):
        preferred = [index for index in candidates if not is_unsuitable(table.columns[index])]
        if 0 < len(preferred) < missing_count:
            return sorted(preferred + _guess_features(table, label_index, preferred))
        candidates = preferred or candidates
    if missing_count in (0, len(candidates)):
        return candidates[:missing_count]
    features = [table.columns[index] for index in specified_indices + candidates]
    pair = _select_best_pair(
        features, table.columns[label_index], is_first_fixed=bool(specified_indices)
    )
    return [(specified_indices + candidates)[index] for index in pair[len(specified_indices) :]]


def _is_probable_id(column: Column, is_first: bool) -> bool:
    """Return True if `column` has an ID's values, and its heading or position also suggests one.

    The values alone are not enough: prices and populations are long integers too.
    """
    if column.heading:
        return column.has_id_values and _ID_HEADING.search(column.heading) is not None
    return column.has_id_values and is_first


def _select_best_pair(
    features: list[Column], label: Column, is_first_fixed: bool
) -> tuple[int, int]:
    """Return the indices of the two `features` with the largest Pillai's trace, tr(T⁻¹B)."""
    values = np.array([column.values for column in features]).clip(-MAX_COORDINATE, MAX_COORDINATE)
    is_finite = np.isfinite(values)
    mean = np.nansum(values, axis=1, keepdims=True) / is_finite.sum(axis=1, keepdims=True).clip(1)
    normalized = np.where(is_finite, values - mean, 0)
    normalized /= np.linalg.norm(normalized, axis=1, keepdims=True).clip(1e-150)

    names = np.array([parse_class_name(cell) for cell in label.cells])
    membership = names[:, None] == np.array(sorted(set(names.tolist()) - {""})[:MAX_CLASSES], str)
    centers = normalized @ membership / np.sqrt(membership.sum(axis=0))  # B = centers · centersᵀ

    individual_scores = (centers**2).sum(axis=1)

    def compute_trace(pair: tuple[int, int]) -> float:
        first, second = pair
        correlation = normalized[first] @ normalized[second]  # T = [[1, r], [r, 1]]
        explained_variance = (
            individual_scores[first]
            + individual_scores[second]
            - 2 * correlation * (centers[first] @ centers[second])
        ) / (1.001 - correlation**2)
        complete_fraction = (
            is_finite[first] & is_finite[second]
        ).mean()  # rows with missing values are skipped
        return round(float(explained_variance * complete_fraction), 9)

    if is_first_fixed:
        return max(((0, other) for other in range(1, len(features))), key=compute_trace)
    shortlist = sorted(np.argsort(-individual_scores, kind="stable")[:MAX_PAIR_CANDIDATES].tolist())
    return max(combinations(shortlist, 2), key=compute_trace)
