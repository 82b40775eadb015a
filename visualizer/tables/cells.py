"""Splitting of lines into cells, and separator detection."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, repeat
from typing import NamedTuple

from visualizer.common import number_parsing
from visualizer.common.errors import ProgressCallback
from visualizer.tables.lines import split_lines
from visualizer.tables.numerals import is_number

WHITESPACE = " "  # any run of spaces and tabs
WIDE_WHITESPACE = "  "  # a run of tabs, or of two or more spaces: cells may contain single spaces
SEPARATORS = (
    "\t",
    ";",
    ",",
    "|",
    "，",
    WIDE_WHITESPACE,
    WHITESPACE,
)  # on a tie, the earlier one wins

Row = list[str]

_WIDE_WHITESPACE_RUN = re.compile(r"\s{2,}|\t")
_NUMBER_FRAGMENT = re.compile(r"[-+.\d]*[\s,;|][-+.\d\s,;|]*")  # a result of the wrong separator


def split_rows(lines: Sequence[str], separator: str) -> list[Row]:
    """Split each of `lines` into a row of cells at `separator`."""
    if separator == WIDE_WHITESPACE:
        lines = [_WIDE_WHITESPACE_RUN.sub("\t", line.strip()) for line in lines]
        separator = "\t"
    if '"' not in "".join(lines):
        return list(map(str.split, lines, repeat(None if separator == WHITESPACE else separator)))
    if separator == WHITESPACE:
        lines = [" ".join(line.split()) for line in lines]
    with suppress(csv.Error):
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        if len(rows) == len(lines):
            return rows
    # Parse each line separately, so that an unclosed quote does not consume the following lines.
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]


class CellBlock(NamedTuple):
    """The text of selected columns for a block of rows."""

    columns: list[Sequence[str]]
    malformed_rows: list[int]  # indices of rows that cannot be aligned; their cells are ""
    short_rows: list[int]  # indices of rows that end early; padded with ""


def split_columns(
    lines: list[str], separator: str, width: int, column_indices: Sequence[int]
) -> CellBlock:
    """Return the columns at `column_indices` from `lines`, which should have `width` cells each."""
    if separator != WIDE_WHITESPACE and (cells := _split_uniform_lines(lines, separator, width)):
        return CellBlock([cells[column :: width + 1] for column in column_indices], [], [])
    rows = split_rows(lines, separator)
    malformed_rows = []
    short_rows = []
    for index in [index for index, row in enumerate(rows) if len(row) != width]:
        if not _is_alignable(rows[index], separator, width):
            malformed_rows.append(index)
            rows[index] = []
        elif len(rows[index]) < width:
            short_rows.append(index)
        rows[index] += [""] * width
    return CellBlock(
        [[row[column] for row in rows] for column in column_indices], malformed_rows, short_rows
    )


def split_pasted_rows(text: str, progress: ProgressCallback) -> list[Sequence[str]]:
    """Split pasted `text` into rows of cells.

    This is a fast path for chunks that have uniform rows and no special characters. Other chunks go
    to the general parser, which gives the same result.
    """
    rows: list[Sequence[str]] = []
    if number_parsing.MATRIX_PATTERN.fullmatch(text.strip()):
        return [*number_parsing.split_cells(text)]
    for lines in split_lines(text, progress):
        chunk = "\n".join(lines)
        separator = next((candidate for candidate in "\t," if candidate in chunk), WHITESPACE)
        width = len(split_rows(lines[:1], separator)[0])
        is_plain = not any(character in chunk for character in '"#(（，')
        cells = _split_uniform_lines(lines, separator, width) if is_plain and width else []
        columns = [cells[column :: width + 1] for column in range(width)]
        is_uniform = cells and all(map(str.strip, columns[-1]))
        rows += zip(*columns, strict=True) if is_uniform else number_parsing.split_cells(chunk)
    return rows


def _split_uniform_lines(lines: list[str], separator: str, width: int) -> list[str]:
    """Split all `lines` in one call, which is twice as fast as one call per line.

    A terminator cell separates the rows. Return [] unless the terminators occur at a constant
    stride, which means that every row has `width` cells.
    """
    row_terminator = "\0" if separator == WHITESPACE else "\n"
    text = f"{separator}{row_terminator}{separator}".join(lines)
    if separator != WHITESPACE:
        text = _strip_redundant_quotes(text, separator)
    cells = [] if '"' in text else text.split(None if separator == WHITESPACE else separator)
    stride = width + 1
    is_uniform = len(cells) == len(lines) * stride - 1 and set(cells[width::stride]) <= {
        row_terminator
    }
    return cells if is_uniform else []


def _strip_redundant_quotes(text: str, separator: str) -> str:
    """Remove the quotes from `text` if every pair starts a cell and encloses no `separator`."""
    if '"' not in text:
        return text
    parts = text.split('"')
    opening_count = text.count(separator + '"') + text.startswith('"')
    are_redundant = len(parts) == 2 * opening_count + 1 and separator not in "".join(parts[1::2])
    return "".join(parts) if are_redundant else text


def _is_alignable(row: Row, separator: str, width: int) -> bool:
    """Return True if each cell's column is known. Whitespace separators hide a missing cell."""
    return separator not in (WHITESPACE, WIDE_WHITESPACE) and not "".join(row[width:]).strip()


def _has_two_numbers(row: Row) -> bool:
    return len(list(islice(filter(is_number, row), 2))) == 2


def select_typical_rows(rows: list[Row]) -> list[Row]:
    """Return the `rows` that have at least two numbers and the most common width of such rows."""
    numeric_rows = list(filter(_has_two_numbers, rows))
    widths = Counter(map(len, numeric_rows))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in numeric_rows if len(row) == width]


def find_separator(lines: Sequence[str], progress: ProgressCallback) -> str:
    """Return the separator that yields the most numeric rows, then the fewest number fragments."""
    rows_by_separator = {}
    for separator in SEPARATORS:
        progress(0)
        rows_by_separator[separator] = select_typical_rows(split_rows(lines, separator))

    def score_separator(separator: str) -> tuple[int, int]:
        cells = [cell.strip() for row in rows_by_separator[separator][:20] for cell in row]
        fragment_count = sum(
            not is_number(cell) for cell in filter(_NUMBER_FRAGMENT.fullmatch, cells)
        )
        return len(rows_by_separator[separator]), -fragment_count

    best = max(SEPARATORS, key=score_separator)
    if best == WIDE_WHITESPACE and len(rows_by_separator[WIDE_WHITESPACE]) == len(
        rows_by_separator[WHITESPACE]
    ):
        are_identical = (
            rows_by_separator[WIDE_WHITESPACE] == rows_by_separator[WHITESPACE]
        )  # then WHITESPACE is faster
        if are_identical or any(
            map(_is_two_columns, zip(*rows_by_separator[WIDE_WHITESPACE], strict=True))
        ):
            return WHITESPACE
    return best


def _is_two_columns(cells: Sequence[str]) -> bool:
    """Return True if each cell is a number and a varying word (so not a unit), as R prints them."""
    pairs = [pair for pair in map(str.split, cells) if len(pair) == 2 and is_number(pair[0])]
    numbers = {number for number, _ in pairs}
    words = {word for _, word in pairs}
    return len(pairs) == len(cells) and 1 < len(words) < len(numbers)
