"""Parsing of localized numbers, such as 1,234.5, 1.234,5 or 1 234,5, with currencies and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import nan

import numpy as np

from visualizer.model.array_types import FloatArray

_MISSING = re.compile(
    r"|[-–—?.]|--+|na|n/a|n\.a\.|<na>|null|\\n|[-+]?(nan|inf|infinity)"
    r"|#(n/a|name\?|getting_data|data!)"
    r"|#(div/0|value|ref|num|null|spill|calc|blocked|unknown|field|connect|busy|python)!",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    r" ?(?P<unit>(?:(?:[%$€£¥°℃]|[^\W\d_¹²³¼½¾])[/²³]?){0,5})"
)
_TO_ASCII = str.maketrans(
    "−–－＋．％￥’\xa0\u2009\u202f０１２３４５６７８９", "---+.%¥'   0123456789"
)
_OTHER_MARK = {".": ",", ",": "."}
# Digit groups have three digits, or two in the Indian numbering system (lakh and crore).
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell.strip()) is not None


def is_number(cell: str) -> bool:
    return bool(_parse_candidates(cell)[0])


@lru_cache(1024)  # the columns of an image table repeat the same values
def _parse_candidates(cell: str) -> tuple[dict[str, float], str]:
    """Return the value of `cell` for each decimal mark under which it is valid, and its unit."""
    if not cell.isascii():
        cell = cell.translate(_TO_ASCII)
    match = _NUMBER.fullmatch(cell.strip())
    if not match or (match["sign"] and match["late_sign"]):
        return {}, ""
    sign, currency, late_sign, digits, exponent, unit = match.groups("")
    values = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(digits):
            ungrouped = digits.replace(_OTHER_MARK[mark], "").replace(",", ".")
            values[mark] = float(
                sign + late_sign + ungrouped.replace(" ", "").replace("'", "") + exponent
            )
    return values, currency + unit


@dataclass(frozen=True)
class NumberFormat:
    """The decimal mark and the unit of one column."""

    decimal_mark: str = "."
    unit: str = ""

    def parse_cell(self, cell: str) -> float:
        """Return the value of `cell`, or NaN if it is not a number in this column's unit."""
        values, unit = _parse_candidates(cell)
        if not values or unit != self.unit:
            return nan
        return values.get(self.decimal_mark, next(iter(values.values())))

    def parse_cells(self, cells: Sequence[str]) -> FloatArray:
        """Apply `parse_cell` to `cells`, using the faster `float` where it is equivalent."""
        joined = "".join(cells)
        if self.unit or "_" in joined:  # `float` would parse 1_0 as 10
            return np.array([self.parse_cell(cell) for cell in cells])
        normalized_cells = cells
        if (thousands_mark := _OTHER_MARK[self.decimal_mark]) in joined:
            match_grouping = _DIGITS[self.decimal_mark].fullmatch
            normalized_cells = [
                cell.replace(thousands_mark, "" if match_grouping(cell.lstrip("- ")) else "?")
                for cell in normalized_cells
            ]
        if self.decimal_mark == ",":
            normalized_cells = [cell.replace(",", ".") for cell in normalized_cells]
        values: list[float] = []
        floats = map(float, normalized_cells)
        while len(values) < len(cells):
            try:
                values.extend(floats)
            except ValueError:  # the iterator resumes after the cell that failed
                values.append(self.parse_cell(cells[len(values)]))
        return np.fromiter(values, float, len(values))


@dataclass(frozen=True)
class NumberFormatHints:
    """Evidence about a column's number format, collected from its cells."""

    mark_counts: Counter[str]  # per decimal mark, the cells that are valid only with that mark
    unit: str
    ambiguous_cell: str  # a cell such as 1,234, whose value depends on the mark

    @classmethod
    def from_cells(cls, cells: Sequence[str]) -> NumberFormatHints:
        mark_counts = Counter[str]()
        unit_counts = Counter[str]()
        ambiguous_cell = ""
        for cell, count in Counter(cells).items():
            values, unit = _parse_candidates(cell)
            if values:
                unit_counts[unit] += count
            if len(values) == 1:
                mark_counts[next(iter(values))] += count
            elif values and values["."] != values[","] and not ambiguous_cell:
                ambiguous_cell = cell.strip()
        return cls(
            mark_counts, max(unit_counts, key=unit_counts.__getitem__, default=""), ambiguous_cell
        )


def resolve_number_formats(
    columns: Sequence[NumberFormatHints], separator: str
) -> list[tuple[NumberFormat, str]]:
    """Return each column's number format, with a cell that is still ambiguous, or "".

    The column's own cells take precedence, then the other columns, then `separator`: semicolons are
    typical of locales that use decimal commas.
    """
    total_mark_counts = sum((column.mark_counts for column in columns), Counter[str]())
    formats = []
    for column in columns:
        mark_counts = column.mark_counts or total_mark_counts
        default_mark = "," if separator == ";" and "," in column.ambiguous_cell else "."
        mark = max(mark_counts, key=mark_counts.__getitem__, default=default_mark)
        implies_decimal_point = (
            column.unit in ("$", "£", "¥", "₹") or "," not in column.ambiguous_cell
        )
        is_conventional = mark == "." and implies_decimal_point and separator != ";"
        # Parsing 1.234 as 1234 based only on another column is uncertain enough to need a notice.
        is_risky = mark == "," and "." in column.ambiguous_cell and not column.mark_counts
        is_certain = (len(mark_counts) == 1 and not is_risky) or is_conventional
        formats.append(
            (NumberFormat(mark, column.unit), "" if is_certain else column.ambiguous_cell)
        )
    return formats
