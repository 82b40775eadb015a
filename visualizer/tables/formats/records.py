"""Reader for JSON tables: records, rows or columns, in every pandas orientation."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_POINTS
from visualizer.tables.formats.grid import Grid, check_shape, format_headings, format_tab_separated
from visualizer.tables.formats.variables import combine_variables, describe_selection
from visualizer.tables.numerals import is_number
from visualizer.tables.values import Array, ArrayCells, ArrayLines

# Parsed JSON takes up to 30 times its size in memory, so its size is checked first.
MAX_VALUES = 10_000_000
MAX_CONTAINERS = 2 * MAX_POINTS
DETECTION_SAMPLE_ROWS = 100

_IGNORED_TEXT = re.compile(r"(?:\s+|(?://|#|```).*)*+")  # whitespace, comments and code fences
_JSON_START = re.compile(
    _IGNORED_TEXT.pattern + r'(\{\s*(["}]|\Z)|\[\s*([\[{\]"]|[-\d.]+\s*,\s*[-\d]))'
)


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def read_json(text: str, progress: ProgressCallback) -> Grid:
    """Convert the JSON or JSON Lines in `text` to a grid."""
    if text.count(",") > MAX_VALUES or text.count("[") + text.count("{") > MAX_CONTAINERS:
        raise InputError(
            tr(
                "This JSON is not a scene, and is over a table's limit of {rows:,} rows or "
                "{values:,} values. Use a part of it.",
                rows=MAX_POINTS,
                values=MAX_VALUES,
            )
        )
    try:
        root = _parse_json(text, progress)
    except (ValueError, RecursionError) as error:
        reason = str(error).partition(" (char ")[0]
        raise InputError(
            tr("This JSON is damaged: {reason}. Save it again.", reason=reason)
        ) from error
    return (
        _convert_object(root, progress) if isinstance(root, dict) else _convert_list(root, progress)
    )


def _parse_json(text: str, progress: ProgressCallback) -> Any:
    """Parse `text`. Consecutive top-level values, as in JSON Lines, are returned as a list."""
    object_counter = count()

    def report_progress(value: dict[str, Any]) -> dict[str, Any]:
        if next(object_counter) % 2000 == 0:  # otherwise the UI freezes until parsing ends
            progress(0)
        return value

    decoder = json.JSONDecoder(object_hook=report_progress)
    values = []
    position = 0
    while (ignored := _IGNORED_TEXT.match(text, position)) and ignored.end() < len(text):
        value, position = decoder.raw_decode(text, ignored.end())
        values.append(value)
        if not isinstance(value, list | dict):
            raise json.JSONDecodeError("Extra data", text, ignored.end())
    return values[0] if len(values) == 1 else values


def _convert_object(root: dict[str, Any], progress: ProgressCallback) -> Grid:
    lists = {name: value for name, value in root.items() if isinstance(value, list) and value}
    if "columns" in lists and "data" in lists and _are_all(list, lists["data"]):
        return _convert_rows(lists["data"], lists["columns"], progress)
    if _are_all(dict, root.values()):
        return _convert_list(_extract_records(root), progress)
    longest_list = max(lists.values(), key=len, default=[])
    if _are_all(dict, longest_list):
        names = [name for name, value in lists.items() if _are_all(dict, value)]
        selected_names = [name for name in names if lists[name] is longest_list]
        notice = describe_selection(selected_names, len(names)) if len(names) > 1 else ""
        other_lists = [values for values in lists.values() if not _are_all(dict, values)]
        if len(longest_list[0]) < 3 and len(longest_list) in map(
            len, other_lists
        ):  # coordinates, with separate labels
            raise InputError(_describe_nesting(selected_names[0]))
        grid = _convert_list(longest_list, progress)
        return replace(grid, notice=f"{notice} {grid.notice}".strip())
    if len(longest_list) < 2:
        nested_names = [name for name, value in root.items() if isinstance(value, dict)]
        raise (
            InputError(_describe_nesting(nested_names[0]))
            if nested_names
            else _create_no_table_error()
        )
    try:
        arrays = {name: np.array(value, object) for name, value in lists.items()}
    except ValueError as error:
        raise _create_no_table_error() from error
    return combine_variables(arrays)


def _extract_records(root: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """Convert a pandas object of objects to records.

    Either level can be the rows: it is the one with numeric keys, or else with more keys.
    """

    def score_row_keys(keys: dict[str, Any]) -> tuple[bool, int]:
        return all(map(str.isdigit, keys)), len(keys)

    if score_row_keys(root) > score_row_keys(next(iter(root.values()))):
        return list(root.values())
    keys = dict.fromkeys(chain.from_iterable(root.values()))
    check_shape(len(keys), len(root))
    return [{name: column.get(key) for name, column in root.items()} for key in keys]


def _convert_list(items: list[Any], progress: ProgressCallback) -> Grid:
    if _are_all(dict, items):
        names = list(dict.fromkeys(chain.from_iterable(items)))
        if "x" in names and "y" in names:  # keys are unordered, and x is the horizontal axis
            names.sort(key=lambda name: name != "x")
        check_shape(len(items), len(names))
        return _convert_columns(
            [map(dict.get, items, repeat(name)) for name in names], names, progress
        )
    if _are_all(list, items):
        return _convert_rows(items, None, progress)
    if not items or any(isinstance(item, list | dict) for item in items):
        raise _create_no_table_error()
    check_shape(len(items), 1)
    return _convert_columns([items], [""], progress)


def _convert_rows(
    rows: list[list[Any]], names: list[Any] | None, progress: ProgressCallback
) -> Grid:
    """Convert `rows` to a grid. If `names` is None, one of the rows may be a header."""
    widths = set(map(len, rows if names is None else [names, *rows]))
    width = max(widths)
    check_shape(len(rows), width)
    if len(widths) == 1:
        return _convert_columns(
            [map(itemgetter(index), rows) for index in range(width)], names, progress
        )
    return Grid(
        format_tab_separated(rows, len(rows), width, progress),
        "\t",
        names and format_headings(names),
    )


def _convert_columns(
    values: Iterable[Iterable[object]], names: list[Any] | None, progress: ProgressCallback
) -> Grid:
    """Convert columns to a grid. Skip a nested column with a notice if the rest form a table."""
    columns = []
    for column in values:
        progress(0)
        columns.append(np.fromiter(column, object))
    if not columns:
        raise _create_no_table_error()
    lines = ArrayLines(columns)
    notice = ""
    rows = lines.sample(DETECTION_SAMPLE_ROWS).numbers - 1
    samples = [column[rows] for column in columns]
    if nested_indices := [index for index, sample in enumerate(samples) if _is_nested(sample)]:
        notice = _describe_nesting(
            names[nested_indices[0]]
            if names
            else tr("Column {number}", number=nested_indices[0] + 1)
        )
        numeric_count = sum(any(map(is_number, ArrayCells(sample))) for sample in samples)
        if len(columns) - len(nested_indices) < 3 or numeric_count < 2:
            raise InputError(notice)
    return Grid(lines, "\t", names and format_headings(names), notice=notice)


def _is_nested(values: Array) -> bool:
    container_flags = [isinstance(value, list | dict) for value in values if value is not None]
    return 2 * sum(container_flags) > len(container_flags)


def _describe_nesting(name: object) -> str:
    return tr(
        "“{name}” holds nested lists or objects, which are not read. "
        "To use them, flatten the JSON so that each value has a key of its own.",
        name=format_headings([name])[0],
    )


def _are_all(expected_type: type, values: Iterable[object]) -> bool:
    return set(map(type, values)) == {expected_type}


def _create_no_table_error() -> InputError:
    return InputError(
        tr("This JSON is neither a scene nor a table. Give a list with a record for each point.")
    )
