"""Concatenation of named arrays, such as X and y, into the columns of one table."""

import re
from collections.abc import Mapping

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.scene.image_shape import check_image_limits
from visualizer.tables.formats.grid import Grid, check_shape, format_headings
from visualizer.tables.names import format_list, is_label_heading
from visualizer.tables.values import Array, ArrayLines

MAX_LISTED_NAMES = 6


def combine_variables(variables: Mapping[str, Array | None]) -> Grid:
    """Select arrays from `variables` and concatenate them, with one row per point.

    A value of None marks a variable that could not be read.
    """
    arrays = {
        name: array.squeeze()
        for name, array in variables.items()
        if array is not None and array.squeeze().ndim in (1, 2) and array.size
    }
    pair = _find_xy_pair(arrays)
    if not pair and (grid := _combine_image_stack(variables, arrays)):
        return grid
    unreadable = [name for name, array in variables.items() if array is None]
    if unreadable and not pair:  # the unreadable variable may hold the labels
        raise InputError(
            tr(
                "“{name}” is not a plain array, and cannot be read. Save it as numbers.",
                name=format_headings(unreadable)[0],
            )
        )
    if not arrays:
        raise InputError(
            tr("There is no array of one or two dimensions. Save X with a row for each point.")
        )
    names = pair or _select_same_length(arrays)
    point_count = _infer_point_count({name: arrays[name] for name in names})
    blocks = {
        name: arrays[name] if len(arrays[name]) == point_count else arrays[name].T for name in names
    }
    check_shape(point_count, sum(block.size for block in blocks.values()) // point_count)
    columns = [column for name, block in blocks.items() for column in _split_columns(name, block)]
    header, values = zip(*columns, strict=True)
    has_unused_variables = len(names) < len(arrays) + len(unreadable)
    return Grid(
        ArrayLines(values),
        "\t",
        format_headings(header),
        ends_with_label=bool(pair) and blocks[names[1]].ndim == 1,
        notice=describe_selection(names, len(variables)) if has_unused_variables else "",
    )


def _combine_image_stack(
    variables: Mapping[str, Array | None], flat_arrays: Mapping[str, Array]
) -> Grid | None:
    """Return a grid with one row for each image of the largest array of three or four dimensions.

    Its labels are one of `flat_arrays`. Return None if there is no such array with labels, unless
    it is the only variable, whose labels can be in a second file.
    """
    stacks = {
        name: array.squeeze()
        for name, array in variables.items()
        if array is not None and array.squeeze().ndim in (3, 4) and array.dtype.kind in "biuf"
    }
    if not stacks:
        return None
    name = max(stacks, key=lambda name: stacks[name].size)
    images = stacks[name]
    label_name = _find_stack_labels(name, images, flat_arrays)
    if label_name is None and len(variables) > 1:
        return None
    label_columns = []
    if label_name is not None:
        labels = flat_arrays[label_name]
        if len(labels) != len(images):
            images = np.moveaxis(images, -1, 0)  # MATLAB counts images along the last axis
        if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            labels = labels.argmax(axis=1)
        label_columns = _split_columns(label_name, labels)
    if not images.size:
        return None
    check_image_limits(images.shape[1:], len(images))
    pixels = images.reshape(len(images), -1)
    pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    header, values = zip(*_split_columns(name or "x", pixels), *label_columns, strict=True)
    names = [name, label_name or ""]
    return Grid(
        ArrayLines(values),
        "\t",
        format_headings(header),
        ends_with_label=len(label_columns) == 1,
        notice=describe_selection(names, len(variables)) if len(variables) > len(names) else "",
        image_shape=images.shape[1:],
    )


def _find_stack_labels(name: str, images: Array, flat_arrays: Mapping[str, Array]) -> str | None:
    """Return the name of the array with one label for each of `images`, which is named `name`."""
    candidates = [
        label_name
        for label_name, array in flat_arrays.items()
        if len(array) in (len(images), images.shape[-1])
    ]
    # Longest first, since an array of class names can be as long as the channel axis.
    candidates.sort(key=lambda label_name: -len(flat_arrays[label_name]))
    paired_name = re.sub("images?", "labels", name.lower()) if "image" in name.lower() else None
    expected_names = (paired_name or name.lower().replace("x", "y", 1), "y")
    named = [label_name for label_name in candidates if label_name.lower() in expected_names]
    named += filter(is_label_heading, candidates)
    if named:
        return named[0]
    is_only_vector = len(candidates) == 1 and flat_arrays[candidates[0]].ndim == 1
    return candidates[0] if is_only_vector else None


def describe_selection(names: list[str], variable_count: int) -> str:
    return tr(
        "Read {names}, of {count} variables.",
        names=format_list(format_headings(names), MAX_LISTED_NAMES),
        count=variable_count,
    )


def _find_xy_pair(arrays: Mapping[str, Array]) -> list[str]:
    """Return the names X and y, or else the largest pair such as X_train and y_train, or []."""
    pairs = [
        [input_name, label_name]
        for input_name in [name for name, array in arrays.items() if array.ndim == 2][:100]
        for label_name in arrays
        if input_name != label_name
        and input_name.lower().replace("x", "y", 1) == label_name.lower() != input_name.lower()
    ]
    return max(pairs, key=lambda pair: (len(pair[0]) == 1, arrays[pair[0]].size), default=[])


def _select_same_length(arrays: Mapping[str, Array]) -> list[str]:
    """Return the names of the arrays as long as the labels, or else as the largest array."""
    labels = [array for name, array in arrays.items() if array.ndim == 1 and is_label_heading(name)]
    length = max(max(labels or arrays.values(), key=np.size).shape)
    return [name for name, array in arrays.items() if length in array.shape]


def _infer_point_count(arrays: Mapping[str, Array]) -> int:
    """Return the longest dimension that all `arrays` share. Points may be rows or columns."""
    shared_lengths = set.intersection(*(set(array.shape) for array in arrays.values()))
    if not shared_lengths:
        shapes = [f"{name} ({' × '.join(map(str, array.shape))})" for name, array in arrays.items()]
        raise InputError(
            tr(
                "{names} differ in length. Give each point one label.",
                names=format_list(format_headings(shapes), MAX_LISTED_NAMES),
            )
        )
    return int(max(shared_lengths))


def _split_columns(name: str, block: Array) -> list[tuple[str, Array]]:
    if block.dtype.names and block.ndim == 1:
        return [(field, block[field]) for field in block.dtype.names]
    if block.ndim == 1:
        return [(name, block)]
    return [(name and f"{name}{number}", column) for number, column in enumerate(block.T, 1)]
