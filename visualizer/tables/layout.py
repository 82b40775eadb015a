"""Detection of a table's header and of its first data row, below any title or comments."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.tables.cells import (
    SEPARATORS,
    WHITESPACE,
    WIDE_WHITESPACE,
    Row,
    select_typical_rows,
    split_rows,
)
from visualizer.tables.lines import MAX_PREAMBLE_LINES, Lines, check_column_count
from visualizer.tables.names import is_label_heading, parse_column_name
from visualizer.tables.numerals import is_missing, is_number

_HORIZONTAL_RULE = r"[|+: ]*[-=─]{2}[-=─|+:┼\s]*$"  # as in Markdown and SQL output
# A data row may also start with # or @, as in #N/A or #17, but rarely with a space after it.
POSSIBLE_COMMENT = re.compile(
    rf"\s*(#(?![A-Z/0]+[!?]|N/A|GETTING_DATA)|%|//|@|```|{_HORIZONTAL_RULE})"
)
DEFINITE_COMMENT = re.compile(rf"\s*((#+|%+|//) |{_HORIZONTAL_RULE})")
_TYPE_OR_UNIT = re.compile(
    r"(?i)|[(\[<].*[)\]>]|continuous|discrete|string|time|numeric|nominal|real|(int|float)\d*"
)
_ACCOUNTING_NEGATIVE = re.compile(r"\([$€£¥]?\d[\d.,]*%?\)|[$€£¥]?\d+([.,]\d+)*-")
_HEADER_COMMENT_PREFIX = re.compile(
    r'^ *#+ *(?=[\w"])'
)  # numpy.savetxt writes its header as a comment


@dataclass(frozen=True)
class Layout:
    """A table's separator, header and first data line."""

    separator: str
    header: Row  # a name or "" for each column
    start: int  # the index of the first line of data
    notice: str = ""


def find_layout(lines: Lines, sample: list[str], separator: str) -> Layout:
    """Locate the header and the first data row in `lines`.

    `sample` contains lines from throughout the table.
    """
    profile = _RowProfile.from_sample(sample, separator)
    leading_lines = lines[:MAX_PREAMBLE_LINES].texts.tolist()
    preamble = list(takewhile(lambda line: not profile.is_data_row(line), leading_lines))

    headers = {
        index: names
        for index in range(len(preamble))
        if (names := profile.parse_header_at(leading_lines, index))
    }
    if headers:
        # Unlike the header, a row of units or group names has empty and repeated cells.
        header_index = max(
            headers,
            key=lambda index: (
                not POSSIBLE_COMMENT.match(preamble[index]),
                not all(map(_TYPE_OR_UNIT.fullmatch, headers[index])),
                profile.width - 1 <= len(headers[index]) <= profile.width,
                len({name for name in headers[index] if not is_missing(name)}),
                index,
            ),
        )
        header, notice = profile.align_header(headers[header_index], lines.numbers[header_index])
        if DEFINITE_COMMENT.match(preamble[header_index]) and not any(
            map(is_label_heading, header)
        ):
            notice = tr("Line {line} was taken as the header.", line=lines.numbers[header_index])
        annotations = list(takewhile(profile.is_annotation, preamble[header_index + 1 :]))
        return Layout(separator, header, header_index + 1 + len(annotations), notice)

    start = len(preamble)
    if start < len(leading_lines) and profile.is_header_with_numbers(
        row := profile.split_line(leading_lines[start])
    ):
        notice = tr("Line {line} was taken as the header.", line=lines.numbers[start])
        return Layout(separator, [*map(parse_column_name, row)], start + 1, notice)
    # Without a header, leading rows with missing values are data, and must be counted as skipped.
    start = next(
        (index for index in range(start) if profile.is_incomplete_row(preamble[index])), start
    )
    return Layout(separator, [""] * profile.width, start)


def create_non_numeric_error(rows: Iterable[Sequence[str]]) -> InputError:
    """Return the error for a table that lacks two numeric columns.

    The message names an accounting-style negative if `rows` has one. Such cells are not parsed,
    because (1) and 18- could also be titles or class names.
    """
    cells = (cell.strip() for row in rows for cell in row)
    if cell := next(filter(_ACCOUNTING_NEGATIVE.fullmatch, cells), ""):
        return InputError(
            tr(
                "“{cell}” cannot be read as a number. "
                "Write negative numbers with a minus sign in front, as in -5.",
                cell=cell,
            )
        )
    return InputError(
        tr(
            "The table does not have two columns of numbers. "
            "It needs a row for each point, with x₁, x₂ and a label."
        )
    )


@dataclass(frozen=True)
class _RowProfile:
    """The structure of the data rows, used to distinguish them from other lines."""

    separator: str
    rows: list[Row]
    width: int
    numeric_columns: list[int]

    @classmethod
    def from_sample(cls, sample: list[str], separator: str) -> Self:
        rows = select_typical_rows(split_rows(sample, separator))
        if not rows:
            raise create_non_numeric_error(
                row for candidate in SEPARATORS for row in split_rows(sample, candidate)
            )
        check_column_count(len(rows[0]))
        numeric_columns = [
            column
            for column, cells in enumerate(zip(*rows, strict=True))
            if sum(map(is_number, cells)) >= max(1, sum(map(_is_text, cells)))
        ]
        return cls(separator, rows, len(rows[0]), numeric_columns)

    def split_line(self, line: str) -> Row:
        return split_rows([line], self.separator)[0]

    def get_numeric_cells(self, row: Row) -> Row:
        return [row[column] for column in self.numeric_columns if column < len(row)]

    def is_data_row(self, line: str) -> bool:
        row = self.split_line(line)
        number_count = sum(map(is_number, self.get_numeric_cells(row)))
        return len(row) == self.width and number_count >= 2 and not DEFINITE_COMMENT.match(line)

    def is_incomplete_row(self, line: str) -> bool:
        """Return True if `line` is more likely an incomplete data row than a title."""
        row = self.split_line(line)
        number_count = sum(map(is_number, self.get_numeric_cells(row)))
        has_full_width = len(row) == self.width and any(row[1:])
        return not POSSIBLE_COMMENT.match(line) and (
            has_full_width or number_count >= 2 or any(map(is_number, row[:1]))
        )

    def is_annotation(self, line: str) -> bool:
        """Return True if `line`, below the header, holds units or types rather than incomplete
        data.
        """
        row = self.split_line(line)
        cells = [
            cell for cell in self.get_numeric_cells(row) if cell.strip("- ")
        ]  # - means no unit
        are_all_missing = bool(cells) and all(map(is_missing, cells))
        shares_text_with_data = any(
            cell == other_cell and _is_text(cell)
            for other_row in self.rows
            for cell, other_cell in zip(row, other_row, strict=False)
        )
        is_data = any(map(is_number, row)) or are_all_missing or shares_text_with_data
        return bool(DEFINITE_COMMENT.match(line)) or not is_data

    def parse_header_at(self, lines: list[str], index: int) -> Row:
        """Return the column names in `lines[index]`, or [] if that line is not a header.

        A comment qualifies only if it is the last comment and names every column.
        """
        line = lines[index]
        names = self.parse_column_names(line)
        if not POSSIBLE_COMMENT.match(line) or re.match(
            r"[#%][,;|\t]", line
        ):  # a column may be named #
            return names
        is_last = not any(map(DEFINITE_COMMENT.match, lines[index + 1 : index + 2]))
        has_phrases = any(" " in name.partition(" (")[0] for name in names)
        is_sentence = bool(re.search(r"[=:]", line)) or (has_phrases and ", " in line)
        is_complete = not any(
            cell.strip()
            for row in [names, *self.rows]
            for cell in row[min(len(names), self.width) :]
        )
        return names if is_last and is_complete and not is_sentence else []

    def parse_column_names(self, line: str) -> Row:
        """Return the cells of `line` if it could be the header, or else []."""
        line = _HEADER_COMMENT_PREFIX.sub("", line)
        row = self.split_line(line)
        if self.separator in (WHITESPACE, WIDE_WHITESPACE) and len(row) != self.width:
            # The header may use different spacing from the data rows.
            rows = [split_rows([line], separator)[0] for separator in (WIDE_WHITESPACE, WHITESPACE)]
            candidates = [row for row in rows if len(row) <= self.width]
            row = max(candidates, key=len, default=[])
        cells = self.get_numeric_cells(row)
        text_count = sum(map(_is_text, cells))
        min_text_count = max(2, len(self.numeric_columns) // 2, sum(map(is_number, cells)) + 1)
        is_header = (
            len(row) >= min(3, self.width)
            and text_count >= min_text_count
            and not line.startswith("@")
        )
        return [*map(parse_column_name, row)] if is_header else []

    def is_header_with_numbers(self, row: Row) -> bool:
        """Return True if the numeric first `row` is a header, such as 2019,2020,label or 0,1,2."""
        other_rows = [other_row for other_row in self.rows if other_row != row]
        numbered_cells = row if row[0] else row[1:]  # pandas numbers unnamed columns
        if len(numbered_cells) >= 2 and numbered_cells == [*map(str, range(len(numbered_cells)))]:
            return bool(other_rows) and all(
                "." in "".join(other_row[-3:-1]) for other_row in other_rows
            )
        return bool(other_rows) and any(
            is_label_heading(cell.strip())
            and all(other_row[column] != cell for other_row in other_rows)
            for column, cell in enumerate(row)
        )

    def align_header(self, names: Row, line_number: int) -> tuple[Row, str]:
        """Pad `names` to one name per column. Also return a notice if the alignment is a guess."""
        while len(names) > self.width and not names[-1]:
            names = names[:-1]
        padded = names + [""] * (self.width - len(names))
        if not any(cell.strip() for row in self.rows for cell in row[len(names) :]):
            return padded, ""
        message_values = {"line": line_number, "names": len(names), "cells": self.width}
        if self.separator == "," and not any("." in cell for row in self.rows for cell in row):
            raise InputError(
                tr(
                    "Line {line} names {names} columns, but the rows have {cells} cells. "
                    "If the commas are also decimal marks, save the table with semicolons.",
                    **message_values,
                )
            )
        row_names = {row[0] for row in self.rows if "." not in row[0]}
        if len(names) == self.width - 1 and len(row_names) == len(self.rows):
            return ["", *names], ""  # R writes no heading for row names
        return padded, tr(
            "Line {line} names only {names} of the {cells} columns.", **message_values
        )


def _is_text(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)
