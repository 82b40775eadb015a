"""Reader for bracketed arrays copied from a console or from source code."""

import re
from collections.abc import Iterable

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.tables.formats.grid import Grid, format_tab_separated
from visualizer.tables.formats.unsupported_formats import SNIFF_LENGTH

MAX_PRINTOUT_CHARACTERS = 1_000_000  # more than is ever copied from a console

_TRUNCATION_MARKER = re.compile(
    r"^(?=[ \t.,…⋮]*+$).*?(\.\.\.|…|⋮)"  # rows omitted by numpy and pandas
    r"|^\[\d+ rows x \d+ columns\]"  # the footer of a truncated pandas data frame
    r"|^[ \t]*[#\[].{0,60}(\d more (row|variable)|omitted \d)"  # R
    r"|^[ \t]*(1\.0+e[-+]\d+ +\*|Columns \d+ (through|and) \d+:?)[ \t]*$",  # MATLAB
    re.MULTILINE,
)
_OPENING_BRACKET = re.compile(r"^(.{0,80}[=(:] *)?\[(?=\s*[\[(]?\s*['\"]?[-+.\w])", re.MULTILINE)
_INNERMOST_BRACKETS = re.compile(r"""[\[(]((?:'[^'\n]*'|"[^"\n]*"|[^\[\]()])*+)[\])]""")
_BRACKETED_ROW = re.compile(r"\s*[\[(]\s*[-+]?[\d.][-+\d.e]*[ ,]+[-+]?[\d.]")
_CELL = re.compile(r"""'[^']*'|"[^"]*"|[^\s,\[\]()]+""")


def check_not_truncated(text: str) -> None:
    """Raise `InputError` if `text` is console output that was truncated, wrapped or scaled."""
    if len(text) <= MAX_PRINTOUT_CHARACTERS and (
        marker := _TRUNCATION_MARKER.search(text.replace("\r", "\n"))
    ):
        raise InputError(
            tr(
                "“{text}” shows that this printout is shortened, wrapped or scaled. "
                "Save the data itself as CSV.",
                text=" ".join(marker[0].split())[:40],
            )
        )


def read_printout(text: str, progress: ProgressCallback) -> Grid | None:
    """Parse `text` as a bracketed array, or return None if it is not one."""
    rows = _split_rows(text) if len(text) <= MAX_PRINTOUT_CHARACTERS else []
    if not rows:
        return None
    return Grid(format_tab_separated(map(_split_cells, rows), len(rows), 10, progress), "\t")


def _split_rows(text: str) -> list[str]:
    lines = [line for line in text[:SNIFF_LENGTH].splitlines() if line.strip()]
    opening = _OPENING_BRACKET.search(text, 0, SNIFF_LENGTH)
    if text.count("[") != text.count("]"):
        return []
    body = text[opening.end() : text.rfind("]")] if opening else ""
    if body.lstrip().startswith(("[", "(")):  # a Python list of rows
        return _INNERMOST_BRACKETS.findall(body)
    if 2 * sum(map(bool, map(_BRACKETED_ROW.match, lines))) > len(lines) > 1:
        return text.splitlines()
    rows = re.split(r";\s*|[\r\n]+", body.strip())  # a MATLAB matrix literal
    spans_most_of_text = 2 * len(body) > len(text) and "[" not in body
    return rows if spans_most_of_text else []


def _split_cells(row: str) -> Iterable[str]:
    return (cell.strip("'\"") for cell in _CELL.findall(row))
