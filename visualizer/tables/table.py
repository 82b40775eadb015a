"""A table of unparsed lines, with a profile of each column computed from a sample."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, override

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.scene.image_shape import ImageShape, infer_image_shape
from visualizer.tables.cells import CellBlock, find_separator, split_columns
from visualizer.tables.formats.grid import Grid
from visualizer.tables.layout import DEFINITE_COMMENT, Layout, create_non_numeric_error, find_layout
from visualizer.tables.lines import Lines, check_column_count, check_row_count
from visualizer.tables.names import is_index_heading, parse_class_name
from visualizer.tables.numerals import (
    NumberFormat,
    NumberFormatHints,
    is_missing,
    resolve_number_formats,
)
from visualizer.tables.one_hot import decode_one_hot, find_one_hot_groups
from visualizer.tables.values import ArrayCells, ArrayLines

DETECTION_SAMPLE_ROWS = 120  # for detecting the separator and the header
SAMPLE_ROWS = 1000  # for profiling the columns
SAMPLE_CHARACTERS = 200_000  # limits the sample of a wide table
MAX_COUNT_RANGE = 20
YEAR_RANGE = (1800, 2100)
MIN_DISTINCT_IDS = 0.7  # as a fraction of the rows
MIN_LONG_ID = 10_000


@dataclass(frozen=True, eq=False)
class Column:
    """The profile of one column, computed from a sample of its cells."""

    heading: str  # "" if the column is unnamed
    number_format: NumberFormat
    ambiguous_cell: str  # a cell with two possible values, or ""
    cells: Sequence[str]  # a sample
    line_numbers: IntArray  # of the sampled cells
    derive_cells: Callable[[Lines], Sequence[str]] | None = None  # for a computed column
    parts: range = range(0)  # the indices of the one-hot columns that it combines

    @classmethod
    def from_function(
        cls,
        heading: str,
        derive_cells: Callable[[Lines], Sequence[str]],
        sample: Lines,
        parts: range = range(0),
    ) -> Self:
        return cls(
            heading, NumberFormat(), "", derive_cells(sample), sample.numbers, derive_cells, parts
        )

    def parse_values(self, cells: Sequence[str]) -> FloatArray:
        numbers = cells.to_floats() if isinstance(cells, ArrayCells) else None
        return (
            self.number_format.parse_cells(cells)
            if numbers is None or self.number_format.unit
            else numbers
        )

    @cached_property
    def values(self) -> FloatArray:
        values = self.number_format.parse_cells(self.cells)
        return np.where(np.isfinite(values), values, np.nan)

    @cached_property
    def non_missing_cells(self) -> list[str]:
        return [cell for cell in self.cells if not is_missing(cell)]

    @cached_property
    def is_numeric(self) -> bool:
        return bool(2 * np.isfinite(self.values).sum() >= max(1, len(self.non_missing_cells)))

    @cached_property
    def class_count(self) -> int:
        """The class count if this column were the label. Approximate far above `MAX_CLASSES`."""
        variants = set(self.non_missing_cells)
        if len(variants) > 4 * MAX_CLASSES:
            return len(variants)
        return len({parse_class_name(cell, self.number_format.decimal_mark) for cell in variants})

    @cached_property
    def is_integer(self) -> bool:
        return self.is_numeric and not (self.values % 1 > 0).any()

    @cached_property
    def is_count_or_year(self) -> bool:
        if not self.is_integer:
            return False
        minimum = np.nanmin(self.values)
        maximum = np.nanmax(self.values)
        return bool(
            maximum <= minimum + MAX_COUNT_RANGE
            or YEAR_RANGE[0] <= minimum <= maximum <= YEAR_RANGE[1]
        )

    @cached_property
    def is_index(self) -> bool:
        """True if the column only identifies rows: row numbers, IDs or personal names."""
        is_mostly_distinct = self.class_count > 0.9 * len(self.cells)
        if is_index_heading(self.heading):
            return (is_mostly_distinct or self.class_count > MAX_CLASSES) and (
                self.is_integer or not self.is_numeric
            )
        if not self.is_numeric:
            return is_mostly_distinct and self.class_count > MAX_CLASSES
        steps = np.diff(self.values)
        is_consecutive = (steps == 1) | (steps == np.diff(self.line_numbers))
        return (
            is_mostly_distinct
            and self.is_integer
            and len(steps) >= 3
            and bool(is_consecutive.mean() >= 0.75)
        )

    @cached_property
    def has_id_values(self) -> bool:
        """True for mostly distinct integers that are long or consecutive. Some may repeat."""
        if not self.is_integer or self.class_count < max(4, MIN_DISTINCT_IDS * len(self.cells)):
            return False
        steps = np.diff(self.values)
        is_consecutive = (steps >= 0) & (steps <= np.diff(self.line_numbers))
        return bool(np.nanmedian(self.values) >= MIN_LONG_ID or is_consecutive.mean() >= 0.9)


class PixelColumn(Column):
    """A column of a numeric array of images, which needs no profiling."""

    @cached_property
    @override
    def is_numeric(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Table:
    """The data rows as text, and the profiles of their columns."""

    lines: Lines  # the rows of data
    layout: Layout
    columns: tuple[Column, ...]
    notice: str = ""  # about the source file
    label: int | None = None  # the label's column index, if the file specifies it
    guessed_encoding: str = ""
    image_shape: ImageShape | None = None  # set if the file specifies that the rows are images

    @classmethod
    def from_grid(cls, grid: Grid, progress: ProgressCallback = ignore_progress) -> Self:
        """Detect the layout of `grid` and profile its columns."""
        lines = grid.lines
        if not lines:
            raise InputError(tr("The table is empty. Each row needs x₁, x₂ and a label."))
        layout = _detect_layout(grid, progress)
        lines = lines[layout.start :]
        check_row_count(len(lines))
        # Several label columns need the full profile, which detects a one-hot encoding.
        if grid.image_shape and len(layout.header) <= math.prod(grid.image_shape) + 1:
            columns = _profile_image_columns(sample_rows(lines), layout, grid.image_shape, progress)
            table = cls(lines, layout, columns, grid.notice)
        else:
            table = cls.from_lines(lines, layout, progress, grid.notice)
        label = len(layout.header) - 1 if grid.ends_with_label else None
        return replace(
            table, label=label, guessed_encoding=grid.guessed_encoding, image_shape=grid.image_shape
        )

    @classmethod
    def from_lines(
        cls,
        lines: Lines,
        layout: Layout,
        progress: ProgressCallback = ignore_progress,
        notice: str = "",
    ) -> Self:
        """Profile the columns of `lines`, which must contain only data rows."""
        sample = sample_rows(lines)
        table = cls(lines, layout, _profile_columns(sample, layout, progress), notice)
        if sum(table.numeric_mask) < 2:
            raise create_non_numeric_error(column.cells for column in table.columns)
        numeric_mask = table.numeric_mask
        one_hot_columns = [
            table._create_one_hot_column(table._exclude_pixel_columns(parts), sample)
            for parts in find_one_hot_groups(
                [column.cells for column in table.columns], layout.header
            )
            if sum(numeric_mask) - sum(numeric_mask[parts.start : parts.stop]) >= 2
        ]
        return replace(table, columns=(*table.columns, *one_hot_columns))

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(
            column.heading or tr("Column {number}", number=number)
            for number, column in enumerate(self.columns, 1)
        )

    @property
    def numeric_mask(self) -> tuple[bool, ...]:
        """For each column, True if it can be x₁ or x₂."""
        return tuple(column.is_numeric for column in self.columns)

    @property
    def candidate_columns(self) -> list[int]:
        """The indices of non-empty columns, excluding index columns if enough others remain."""
        non_empty = [
            index
            for index, column in enumerate(self.columns)
            if column.non_missing_cells and not column.parts
        ]
        informative = [index for index in non_empty if not self.columns[index].is_index]
        is_sufficient = (
            len(informative) >= 3
            and sum(self.columns[index].is_numeric for index in informative) >= 2
        )
        return informative if is_sufficient else non_empty

    @property
    def is_unambiguous(self) -> bool:
        """True for images or exactly three candidate columns, so the user need not choose."""
        if self.image_shape:
            return True
        return len(set(map(self.resolve_one_hot_column, self.candidate_columns))) == 3

    def resolve_one_hot_column(self, index: int) -> int:
        """Return the index of the one-hot group's column that includes `index`, or `index`."""
        derived_indices = range(len(self.layout.header), len(self.columns))
        return next(
            (
                from_function
                for from_function in derived_indices
                if index in self.columns[from_function].parts
            ),
            index,
        )

    def extract_cells(self, lines: Lines, column_indices: Sequence[int]) -> CellBlock:
        """Return the cells of `lines` in the columns at `column_indices`."""
        derive_functions = [self.columns[index].derive_cells for index in column_indices]
        source_indices = [
            0 if derive_cells else index
            for index, derive_cells in zip(column_indices, derive_functions, strict=True)
        ]
        cells = _extract_cells(lines, self.layout, source_indices)
        for position, derive_cells in enumerate(derive_functions):
            if derive_cells:
                cells.columns[position] = derive_cells(lines)
        return cells

    def _exclude_pixel_columns(self, parts: range) -> range:
        """Return the one-hot columns `parts` without the leading ones that complete an image."""
        for index in parts:
            if infer_image_shape(index):
                return range(index, parts.stop)
            if 1 in self.columns[index].values:
                break
        return parts

    def _create_one_hot_column(self, parts: range, sample: Lines) -> Column:
        headings = [self.columns[index].heading for index in parts]
        return Column.from_function(
            f"{self.column_names[parts[0]]} … {self.column_names[parts[-1]]}",
            lambda lines: decode_one_hot(self.extract_cells(lines, parts).columns, headings),
            sample,
            parts,
        )


def sample_rows(lines: Lines) -> Lines:
    """Return the sample of `lines` that is used to profile the columns."""
    return lines.sample(min(SAMPLE_ROWS, max(20, lines.estimate_line_count(SAMPLE_CHARACTERS))))


def _extract_cells(lines: Lines, layout: Layout, column_indices: Sequence[int]) -> CellBlock:
    if isinstance(lines, ArrayLines):
        return CellBlock([lines.get_cells(column) for column in column_indices], [], [])
    return split_columns(lines.texts.tolist(), layout.separator, len(layout.header), column_indices)


def _detect_layout(grid: Grid, progress: ProgressCallback) -> Layout:
    def sample_texts() -> list[str]:
        max_sample_rows = grid.lines.estimate_line_count(SAMPLE_CHARACTERS)
        sample = grid.lines.sample(max(20, min(DETECTION_SAMPLE_ROWS, max_sample_rows // 5)))
        return [line for line in sample.texts.tolist() if not DEFINITE_COMMENT.match(line)]

    # Formatting a row of an array of images as text is slow, and its layout is known.
    texts = [] if grid.image_shape else sample_texts()
    separator = grid.separator or find_separator(texts, progress)
    if grid.header is None:
        return find_layout(grid.lines, texts, separator)
    check_column_count(len(grid.header))
    return Layout(separator, grid.header, 0)


def _profile_image_columns(
    sample: Lines, layout: Layout, shape: ImageShape, progress: ProgressCallback
) -> tuple[Column, ...]:
    """Return the pixel columns of images of `shape`, and the profiles of the later columns."""
    pixel_count = math.prod(shape)
    pixel_cells = _extract_cells(sample, layout, range(pixel_count)).columns
    pixels = [
        PixelColumn(heading, NumberFormat(), "", cells, sample.numbers)
        for heading, cells in zip(layout.header, pixel_cells, strict=False)
    ]
    return (*pixels, *_profile_columns(sample, layout, progress, start=pixel_count))


def _profile_columns(
    sample: Lines, layout: Layout, progress: ProgressCallback, start: int = 0
) -> tuple[Column, ...]:
    cells = [*map(list, _extract_cells(sample, layout, range(start, len(layout.header))).columns)]
    hints = []
    for column in cells:
        progress(0)
        hints.append(NumberFormatHints.from_cells(column))
    number_formats = resolve_number_formats(hints, layout.separator)
    return tuple(
        Column(heading, number_format, ambiguous_cell, column, sample.numbers)
        for heading, (number_format, ambiguous_cell), column in zip(
            layout.header[start:], number_formats, cells, strict=True
        )
    )
