"""Reader for Weka's ARFF format, which declares its columns above the data."""

import re

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.tables.cells import WHITESPACE, split_rows
from visualizer.tables.formats.grid import Grid, format_headings
from visualizer.tables.formats.unsupported_formats import create_format_error
from visualizer.tables.lines import MAX_COLUMNS, MAX_PREAMBLE_LINES, Lines

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+(?:({_QUOTED})|([^\s{{%]+))")
_DATA_MARKER = re.compile(r"(?i)\s*@data\s*(%|$)")
_SPECIAL_CHARACTER = re.compile(r"['\\%{]")
_TOKEN = re.compile(
    rf"(?<![^,\s])(?P<quoted>{_QUOTED})(?![^,\s%])"
    r"|(?:,\s*+)?\{(?P<weight>[^{}]*+)\}\s*+(?:%.*)?$"
    r"|%.*"
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")


def read_arff(lines: Lines) -> Grid | None:
    """Parse `lines` as ARFF. Return None if no `@attribute` line precedes a `@data` line."""
    preamble = lines.texts[: MAX_PREAMBLE_LINES + MAX_COLUMNS].tolist()
    data_start = next(
        (number for number, line in enumerate(preamble, 1) if _DATA_MARKER.match(line)), 0
    )
    attributes = filter(None, map(_ATTRIBUTE.match, preamble[:data_start]))
    names = format_headings([match[2] or _unquote_value(match[1]) for match in attributes])
    if not names:
        return None
    rows = lines[data_start:]
    for index, line in enumerate(rows.texts.tolist()):
        if _SPECIAL_CHARACTER.search(line):
            rows.texts[index] = _convert_to_csv(line, rows.numbers[index])
    rows = rows[[index for index, line in enumerate(rows.texts) if line]]
    sample = rows.sample(20).texts.tolist()
    widths = {len(row) for separator in (",", WHITESPACE) for row in split_rows(sample, separator)}
    return Grid(rows, header=names if len(names) in widths - {1} else None)


def _convert_to_csv(line: str, line_number: int) -> str:
    """Return `line` with CSV quoting, and without its comment or an instance weight of 1."""
    if line.lstrip().startswith("{"):
        raise create_format_error("sparse ARFF")

    def convert_token(token: re.Match[str]) -> str:
        if token["quoted"]:
            return '"' + _unquote_value(token["quoted"]).replace('"', '""') + '"'
        if token["weight"] and not re.fullmatch(r"\s*1(\.0*)?\s*", token["weight"]):
            raise InputError(
                tr(
                    "Line {line} has the instance weight {weight}, but only a weight of 1 is "
                    "supported. Remove the weights, or repeat the rows.",
                    line=line_number,
                    weight=token["weight"].strip()[:20],
                )
            )
        return ""

    return _TOKEN.sub(convert_token, line).rstrip()


def _unquote_value(quoted_value: str) -> str:
    """Strip the quotes and resolve backslash escapes. Escaped whitespace becomes a space."""

    def resolve_escape(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return " " if code in "nrt" else code

    text = _ESCAPE.sub(resolve_escape, quoted_value[1:-1])
    # Java escapes a character outside the Basic Multilingual Plane as a surrogate pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
