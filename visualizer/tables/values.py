"""Formatting of array, JSON and workbook values as text cells, so that one parser reads all.

Formatting a million numbers takes seconds, so arrays are formatted only where text is needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Self, override

import numpy as np
from numpy.typing import NDArray

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.tables.lines import Lines, check_line_lengths

Array = NDArray[Any]

CELL_CHARACTERS = 10  # the typical length of a formatted value


class ArrayCells(Sequence[str]):
    """A slice of one array column, formatted as text on access."""

    def __init__(self, values: Array) -> None:
        self.array = values

    @cached_property
    def values(self) -> list[Any]:
        return convert_to_list(self.array)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, row: Any) -> Any:
        return _format_cell(self.values[row])

    def __iter__(self) -> Iterator[str]:
        with suppress(TypeError):  # a list is unhashable, so it cannot be cached
            return iter([*map(_format_cell_cached, self.values)])
        return map(_format_cell, self.values)

    def to_floats(self) -> FloatArray | None:
        """Return the values as floats, or None if any is text that needs a `NumberFormat`."""
        if self.array.dtype.kind in "iuf":
            return self.array.astype(float)
        if set(map(type, self.values)) <= {float, int, type(None)}:
            with suppress(OverflowError):
                return np.array(self.values, float)
        return None


class ArrayLines(Lines):
    """A selection of rows from equally long array columns."""

    def __init__(self, columns: Sequence[Array], numbers: IntArray | None = None) -> None:
        self.columns = columns
        self.numbers = np.arange(len(columns[0])) + 1 if numbers is None else numbers

    def __getitem__(self, selection: slice | list[int]) -> Self:
        return type(self)(self.columns, self.numbers[selection])

    @cached_property
    def texts(self) -> NDArray[np.object_]:  # type: ignore[override]
        columns = (convert_to_list(column[self.numbers - 1]) for column in self.columns)
        return np.array(format_lines(zip(*columns, strict=True)), object)

    @override
    def estimate_line_count(self, character_count: int) -> int:
        return max(1, character_count // (CELL_CHARACTERS * len(self.columns)))

    def get_cells(self, column: int) -> ArrayCells:
        return ArrayCells(self.columns[column][self.numbers - 1])


def convert_to_list(array: Array) -> list[Any]:
    """Convert a 1-D `array` to Python values.

    A float16 or float32 goes through its shortest decimal form, so that 0.1 stays 0.1 as a label.
    """
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        unique_values, indices = np.unique(array, return_inverse=True)
        array = unique_values.astype(str).astype(float)[indices]
    values: list[Any] = array.tolist()
    return values


def format_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """Format `rows` as tab-separated lines."""
    lines = ["\t".join(map(_format_quoted_cell, row)) for row in rows]
    check_line_lengths(lines)
    return lines


def to_single_line(text: str) -> str:
    """Collapse whitespace, and replace lone surrogates.

    JSON can encode a lone surrogate, but files and widgets do not accept one.
    """
    return " ".join(text.encode(errors="replace").decode().split())


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # Write 1.234 as 1234e-3, so that its point cannot be parsed as a thousands separator.
        return text.replace(".", "") + "e-3" if text[-4:-3] == "." else text
    if isinstance(value, int):  # fast path: common, and needs no sanitizing
        return str(value)
    if value is None:
        return "null"
    if isinstance(value, list | dict):
        return "…"
    return to_single_line(
        value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    )


@lru_cache(256, typed=True)
def _format_cell_cached(value: object) -> str:
    text = _format_cell(value)
    check_line_lengths([text])
    return text


def _format_quoted_cell(value: object) -> str:
    text = _format_cell(value)
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
