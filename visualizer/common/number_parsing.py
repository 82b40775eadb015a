"""Parsing of typed numbers, such as −1.5, 1/2, or 0。5 from a Chinese input method."""

import csv
import math
import re

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr

# Python reads full-width digits by itself. NFKC would do the rest, but it makes 10² into 102.
TO_ASCII_PUNCTUATION = str.maketrans("。．｡－−–—＋／ｅＥ，；", "...----+/ee,;")
FROM_SUPERSCRIPT = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
MATRIX_PATTERN = re.compile(r"(\w+ *= *)?([\w.]+\()?\[(?P<body>.*)\](,.*\)|[);])?", re.DOTALL)


def normalize_number_text(text: str) -> str:
    """Convert `text` to ASCII notation: −2×10⁻³ becomes -2e-3."""
    text = re.sub(
        "×10([⁻⁰¹²³⁴-⁹]+)", lambda power: f"e{power[1].translate(FROM_SUPERSCRIPT)}", text
    )
    return text.translate(TO_ASCII_PUNCTUATION)


def parse_number(text: str) -> float:
    """Parse `text` as a number or a fraction. Raise ValueError if it is invalid or not finite."""
    numerator, slash, denominator = normalize_number_text(text).partition("/")
    value = float(numerator)
    if slash:
        divisor = float(denominator)
        value = value / divisor if divisor else math.nan
    if not math.isfinite(value) or "_" in text:
        raise ValueError(text)
    return value


def is_number(text: str) -> bool:
    try:
        parse_number(text)
    except ValueError:
        return False
    return True


def parse_bounded_number(limit: float, text: str) -> float:
    """Parse `text`. Raise `InputError` unless it is a number within ±`limit`."""
    if not is_number(text):
        raise create_parse_error(text, "-1.5")
    if abs(value := parse_number(text)) > limit:
        raise InputError(tr("{typed} is beyond ±{limit:g}.", typed=text, limit=limit))
    return value


def format_exact(value: float) -> str:
    """Return the shortest text that parses to exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def split_cells(text: str) -> list[list[str]]:
    """Split `text` into rows of cells. It is spreadsheet text, or a numpy or MATLAB matrix."""
    if matrix := MATRIX_PATTERN.fullmatch(text.strip()):
        body = matrix["body"].replace("(", "[").replace(")", "]")  # rows may be tuples
        if "]" in body:
            rows = body.split("]")
        elif ";" in body:
            rows = re.split(r"[;\n]", body)
        else:
            rows = [body]
        return [cells for row in rows if (cells := re.findall(r"[^\s,;\[]+", row))]
    return [_split_line(line) for line in text.splitlines() if line.strip() and line[0] != "#"]


def _split_line(line: str) -> list[str]:
    if "\t" in line:
        return [cell.strip() for cell in line.split("\t")]
    line = re.sub(r"^\s*[(（](.*?)[)）][\s,，]*", r"\1,", line).replace("，", ",")
    if "," not in line:
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line.rstrip(", ")], skipinitialspace=True))]


def create_parse_error(text: str, example: str) -> InputError:
    return InputError(
        tr("Cannot use “{typed}”. Write it like {example}.", typed=text, example=example)
    )
