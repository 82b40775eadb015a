"""Parsing of class and column names from cells, and the escaping that reverses it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from visualizer.tables.numerals import NumberFormat, is_missing, is_number

# Spreadsheets treat a cell with a leading apostrophe as text.
TEXT_PREFIX = "'"
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")  # and ANSI colors
_MAX_EXACT_NUMBER = 1e15
_FORMULA_PREFIXES = "=+-@＝＋－＠"
# Identifiers such as 007, 3.10 or 1E1. Programs write exponents with a sign or point: 1e+01, 1.0E1.
_NUMERIC_CODE = re.compile(r"[-+]?(0\d+(\.\d+)?|\d+\.\d*[1-9]0+)|\d+[eE]\d+", re.ASCII)


def normalize_cell(cell: str) -> str:
    """Normalize `cell` to one NFC line without invisible characters or repeated whitespace."""
    return normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))


@lru_cache(1024)
def parse_class_name(cell: str, decimal_mark: str = ".") -> str:
    """Return the class name in `cell`, or "" if it is missing. 1, +1 and 1.0 all give "1"."""
    text = normalize_cell(cell)
    if is_missing(text) and text != "-":  # as a label, - is the opposite of +
        return ""
    value = NumberFormat(decimal_mark).parse_cell(text)
    if not abs(value) < _MAX_EXACT_NUMBER:
        return _unescape_text(text)
    dotted_text = text.replace(",", ".")
    if _NUMERIC_CODE.fullmatch(dotted_text) and float(dotted_text) == value:
        return dotted_text.removeprefix("+")
    return f"{value + 0:.15g}"  # adding zero turns −0 into 0


def parse_column_name(cell: str) -> str:
    return _unescape_text(normalize_cell(cell))


def escape_text_cell(text: str) -> str:
    """Escape `text` so that no spreadsheet evaluates it and `class_name` restores it."""
    is_safe = re.fullmatch(r"-?[\d.]*\d|\d\w*", text) and parse_class_name(text) == text  # -1, 2nd
    return text if is_safe and not _NUMERIC_CODE.fullmatch(text) else escape_header_cell(text)


def escape_header_cell(text: str) -> str:
    """Escape `text`, even if it is a number, so that a header is not read as a data row."""
    cell = TEXT_PREFIX + text if _needs_text_prefix(text) else text
    return quote_literal(text) if _is_quoted(cell) else cell


def quote_literal(text: str) -> str:
    """Quote `text` so that it is read verbatim, regardless of the other cells."""
    return TEXT_PREFIX + text + TEXT_PREFIX


def _is_quoted(text: str) -> bool:
    return len(text) >= 2 and text[0] == text[-1] == TEXT_PREFIX


def _needs_text_prefix(text: str) -> bool:
    unprefixed = normalize_cell(text).lstrip(TEXT_PREFIX)
    return bool(unprefixed) and (
        unprefixed[0] in _FORMULA_PREFIXES + "#" or is_missing(unprefixed) or is_number(unprefixed)
    )


def _unescape_text(text: str) -> str:
    if _is_quoted(text):
        return text[1:-1].strip()
    return text.removeprefix(TEXT_PREFIX) if _needs_text_prefix(text) else text


def get_class_sort_key(name: str) -> tuple[float, str, str]:
    """Return a natural sort key: numbers by value, then text, with c2 before c10."""
    value = NumberFormat().parse_cell(name)
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
    return (value if abs(value) < _MAX_EXACT_NUMBER else _MAX_EXACT_NUMBER, padded, name)


def normalize_name(name: str) -> str:
    """Normalize the case and width of `name`, and remove spacing and a trailing period."""
    return re.sub(r"[\s_]|\.$", "", normalize("NFKC", name).casefold())


def get_similarity_key(name: str) -> str | float:
    """Return a key that similar class names share: the numeric value or the normalized text."""
    value = NumberFormat().parse_cell(name)
    return value if abs(value) < _MAX_EXACT_NUMBER else normalize_name(name)


def format_list(items: Sequence[object], max_count: int) -> str:
    """Join the first `max_count` of `items`, with an ellipsis if there are more."""
    return ", ".join(map(str, items[:max_count])) + (", …" if len(items) > max_count else "")


def is_label_heading(name: str) -> bool:
    return bool(
        re.fullmatch(
            r".*(label|target|类别|标签|分类)s?|(.*[ _.-])?class(es|[ _]?(id|name))?"
            r"|species|variety|category|type|group|cluster|outcome|diagnosis|survived|种类|品种",
            name.casefold(),
        )
    )


def is_index_heading(name: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?i:(.*[ _.-])?id|idx|index|no\.?|nr\.?|#|row ?(names?|number)?|unnamed: \d+)"
            r"|.*[a-z]I[dD]|.*(编号|序号|学号)",
            name,
        )
    )
