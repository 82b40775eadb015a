"""Detection and decoding of one-hot label columns."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np

from visualizer.common.limits import MAX_CLASSES
from visualizer.model.array_types import IntArray
from visualizer.tables.names import parse_class_name, quote_literal

MIN_VALID_FRACTION = 0.9  # of the rows; below 1 to tolerate a typo or a footer
DROPPED_CLASS_NAME = "(other)"  # the class without a column, as with pandas' drop_first
_FLAG_VALUES = {"0": 0, "-1": 0, "false": 0, "1": 1, "true": 1}
_INVALID_FLAG = 1000  # large enough to invalidate any row sum


def find_one_hot_groups(
    columns: Sequence[Sequence[str]], headings: Sequence[str]
) -> Iterator[range]:
    """Yield the index ranges of adjacent `columns` that have exactly one 1 per row.

    Rows without a 1 are also allowed if the `headings` share a prefix.
    """
    is_flag = [(_parse_flags(cells[:30]) <= 1).mean() >= MIN_VALID_FRACTION for cells in columns]
    flags = {index: _parse_flags(cells) for index, cells in enumerate(columns) if is_flag[index]}
    start = 0
    while start < len(columns):
        stop = start
        row_sums = np.zeros(len(columns[start]), int)
        while stop in flags and stop - start <= MAX_CLASSES:
            if ((row_sums == 1) & (flags[stop] == 1)).mean() > 0.01:
                break
            row_sums += flags[stop]
            stop += 1
        group = range(start, stop)
        if (row_sums == 1).mean() < MIN_VALID_FRACTION:
            group = range(start, start + _count_same_prefix(headings[start:stop]))
            group = group if are_exclusive([columns[index] for index in group]) else range(0)
        is_one_hot = sum(1 in flags[index] for index in group) >= 2
        if is_one_hot:
            yield group
        start = group.stop if is_one_hot else start + 1


def are_exclusive(columns: Sequence[Sequence[str]]) -> bool:
    """Return True if `columns` are flags of which several occur, but never two in one row."""
    flags = np.array([_parse_flags(cells) for cells in columns], ndmin=2)
    is_set = flags == 1
    return bool(
        is_set.any(1).sum() >= 2
        and is_set.sum(0).max() == 1
        and (flags <= 1).mean() >= MIN_VALID_FRACTION
    )


def decode_one_hot(columns: Sequence[Sequence[str]], headings: Sequence[str]) -> list[str]:
    """Return the label of each row of the one-hot `columns`, or "" where the flags are invalid."""
    flags = np.array([_parse_flags(cells) for cells in columns])
    dropped_name = DROPPED_CLASS_NAME if _count_same_prefix(headings) == len(headings) else ""
    cells = np.array([*map(quote_literal, _derive_class_names(headings)), dropped_name, ""], object)
    row_sums = flags.sum(axis=0)
    # Index -2 is the dropped class, and -1 is a missing label.
    indices = np.select([row_sums == 1, row_sums == 0], [flags.argmax(0), -2], -1)
    labels: list[str] = cells[indices].tolist()
    return labels


def _list_prefixes(heading: str) -> list[str]:
    return [heading[: delimiter.end()] for delimiter in re.finditer(r"[_=:. ]", heading)]


def _count_same_prefix(headings: Sequence[str]) -> int:
    """Count the leading `headings` that start with the same word."""
    words = [_list_prefixes(heading)[:1] for heading in headings]
    return len(list(takewhile(lambda word: word and word == words[0], words)))


def _derive_class_names(headings: Sequence[str]) -> list[str]:
    """Strip the common prefix, so that is_ash gives ash. Unnamed columns are numbered from 0."""
    common_prefixes = set.intersection(*(set(_list_prefixes(heading)) for heading in headings))
    names = [heading.removeprefix(max(common_prefixes, default="")) for heading in headings]
    is_usable = all(names) and len({*names, DROPPED_CLASS_NAME}) > len(names)
    return names if is_usable else [*map(str, range(len(names)))]


def _parse_flags(cells: Sequence[str]) -> IntArray:
    return np.fromiter(map(_parse_flag, cells), int, len(cells))


@lru_cache(64)
def _parse_flag(cell: str) -> int:
    return _FLAG_VALUES.get(parse_class_name(cell).lower(), _INVALID_FLAG)
