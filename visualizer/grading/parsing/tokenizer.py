"""The tokenizer for all submissions: each line is split into numerals and the text around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visualizer.common import number_parsing
from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.grading.limits import MAX_NUMBER_COUNT, MAX_NUMERAL_LENGTH
from visualizer.model.array_types import FloatArray

# A digit that follows a Latin or Greek letter belongs to an identifier, such as w1 or θ0.
NUMERAL = re.compile(
    r"(?=[-+.\dnNiI])(?<![A-Za-zα-ω_\d])"
    r"([-+]?(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?|(?i:nan|inf(?:inity)?)\b))"
)
WORD = re.compile(r"[^\W\d]\w*")
DELIMITER = re.compile(r"[,;|\t]")
# Output of numpy, PyTorch, R, MATLAB and loggers that holds no submitted value. Each pattern starts
# with a literal, which `re` searches for far faster than for alternatives.
BOILERPLATE_PATTERNS = (
    *(rf"{name}[=:] ?[\w.<>:']++" for name in ("grad_fn", "dtype", "device", "requires_grad")),
    *(rf"{name}(?=\()" for name in (r"np\.float\d++", "array", "tensor", "matrix")),
    r"shape=\([\d, ]*+\)",
    r"Parameter containing:",
    r"Columns? \d++(?: (?:through|and) \d++)?:?",
    r"\[(?:\d++,|,\d++)\]",
    r"\[(?:(?<=\b[wWbB]\[)|(?<=theta\[))\d++\](?:\[\d++\])*+",
    r"\x1b\[[\d;]*+m",
    r"20\d\d-\d\d-\d\d(?![\d.])(?:[ T]\d\d:[\d:.,]++)?",
)
# Notations that `NUMERAL` would misread: a substring of each, its pattern and its replacement.
NOTATIONS = (
    ("∞", r"∞", "inf"),
    ("#", r"#(?:DIV/0!|NUM!|VALUE!|REF!|N/A)", "nan"),
    # A heading such as "Nan Li" or "INF 552" becomes an identifier.
    (
        "N",
        r"(?m)(^[# ]*+|[Nn]ame: *+)(Nan|NAN?|INF)(?= (?!NAN?\b|INF\b)(?:[^\W\d]|\d{3,}+(?!\.)))",
        r"\1_\2",
    ),
    ("NA", r"\bNA\b", "nan"),
    ("None", r"(?i)((?:loss|cost)[ :=\"']++)None\b", r"\1nan"),
    ("null", r"(?i)((?:loss|cost)[ :=\"']++)null\b", r"\1nan"),
    ("10^", r"(?<=\d) ?[×*x] ?10\^\{?([-+]?\d++)\}?", r"e\1"),
    ("D", r"(?<=\d)D(?=[-+]\d)", "e"),
    ("-", r"(=|: ) *+-[ (]++(?=\d)", r"\1-"),
    ("-", r"(?m)(?<![-\d.])(\d++\.\d++)-(?=[,;\t\r]|$)", r"-\1"),
)
# A spreadsheet's accounting format puts a negative cell in parentheses.
ACCOUNTING_CELL = re.compile(r'(?m)(?:^|(?<=[,;\t]))"?\((\d++\.\d++)\)"?(?=[,;\t\r]|$)')
# A percent sign between a space and a word starts a MATLAB comment.
PERCENTAGE = re.compile(
    r"(?<![\d.])(\d*+\.\d++)(?:[eE]([-+]?\d{1,3}))?(?=\\?[%％]| ++[%％](?! *+[^\W\d]))"
)
R_VECTOR_INDEX = re.compile(r"^ *+\[\d++\](?= ++[-\d\"])", re.MULTILINE)
THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}(?:,\d{3})?(?:[:/\]]|,? ))")
ATTACHED_KEYWORD = re.compile(r"(step|iter|epoch|loss|cost)(?=\d)", re.IGNORECASE)
NUMBERED_CLASS = re.compile(r"\b[Cc]lass ?(\d++)(?!\.\d)")
# MATLAB prints a common factor above a matrix.
COMMON_FACTOR = re.compile(r" *+1\.0++(e[-+]\d{1,3}) *+\* *+")
SUBSCRIPT_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


class Line(NamedTuple):
    """One nonblank line. `texts[i]` precedes `numerals[i]`, and `texts[-1]` ends the line."""

    line_number: int
    texts: tuple[str, ...]
    numerals: list[str]


def normalize_characters(text: str) -> str:
    """Return `text` with ASCII signs, separators and subscripts."""
    return (
        text
        if text.isascii()
        else number_parsing.normalize_number_text(text).translate(SUBSCRIPT_DIGITS)
    )


def tokenize_text(text: str, aliases: Mapping[str, str]) -> Iterator[Line]:
    """Yield the nonblank lines of `text`, with each key of `aliases` replaced by its value."""
    text = normalize_characters(text)
    if aliases:
        names = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True)))
        text = re.sub(rf"(?<![\w.])(?:{names})(?![\w.])", lambda match: aliases[match[0]], text)
    if "(" in text:  # before `tensor(0.5)` loses its name
        text = ACCOUNTING_CELL.sub(r"-\1", text)
    for pattern in BOILERPLATE_PATTERNS:
        text = re.sub(pattern, "", text)
    for substring, pattern, replacement in NOTATIONS:
        if substring in text:
            text = re.sub(pattern, replacement, text)
    if "[1] " in text:
        text = R_VECTOR_INDEX.sub("", text)
    if "," in text:
        has_decimal_point = re.search(r"\d\.", text)
        has_decimal_comma = not has_decimal_point and not re.search(r",-?\d++,|,-|^\D*,", text)
        if has_decimal_comma:
            text = re.sub(r"(?<=\d),(?=\d)", ".", text)
        elif has_decimal_point:
            text = THOUSANDS_SEPARATOR.sub("", text)
    if "%" in text or "％" in text:
        text = PERCENTAGE.sub(lambda match: f"{match[1]}e{int(match[2] or 0) - 2}", text)
    if re.search(r"[hprst]\d", text):
        text = ATTACHED_KEYWORD.sub(r"\1 ", text)
    if "lass" in text:
        text = NUMBERED_CLASS.sub(r"class_\1", text)
    check_number_count(text.count("\n"))
    number_count = 0
    exponent = ""
    for line_number, line in enumerate(text.splitlines(), 1):
        if not line or line.isspace():
            continue
        if "*" in line and (factor := COMMON_FACTOR.fullmatch(line)):
            exponent = factor[1]
            continue
        parts = NUMERAL.split(line, MAX_NUMBER_COUNT + 1)
        numerals = parts[1::2]
        if exponent:
            exponent = "" if re.search(r"[^-\d.\s]", line) else exponent
            numerals = [numeral + exponent for numeral in numerals]
        number_count += len(numerals)
        if number_count > MAX_NUMBER_COUNT:
            check_number_count(number_count)
        if len(line) > MAX_NUMERAL_LENGTH:
            _check_numeral_lengths(numerals, line_number)
        yield Line(line_number, tuple(parts[::2]), numerals)


def check_number_count(count: int) -> None:
    """Raise `InputError` if `count` numbers or lines exceed the limit."""
    if count > MAX_NUMBER_COUNT:
        raise InputError(
            tr(
                "The submission exceeds the limit of {limit:,} numbers or lines.",
                limit=MAX_NUMBER_COUNT,
            )
        )


def _check_numeral_lengths(numerals: Sequence[str], line_number: int) -> None:
    if max(map(len, numerals), default=0) > MAX_NUMERAL_LENGTH:
        raise InputError(
            tr(
                "Line {line} has a number of more than {limit} characters.",
                line=line_number,
                limit=MAX_NUMERAL_LENGTH,
            )
        )


def parse_numerals(numerals: Sequence[str]) -> tuple[FloatArray, FloatArray]:
    """Return the values of `numerals`, and half a unit of each one's last printed digit.

    numpy and Python print an exact zero as `0.` or `0.0`, so an integer among fractions gets at
    most their median tolerance.
    """
    values = np.array(list(map(float, numerals)))
    tolerances = 0.5 * 10.0 ** np.clip(_get_last_digit_exponents(numerals), -300, 300)
    is_fraction = np.isfinite(values) & (values != np.floor(values))
    if is_fraction.any() and not is_fraction.all():
        median = np.median(tolerances[is_fraction])
        tolerances = np.where(is_fraction, tolerances, np.minimum(tolerances, median))
    return values, tolerances


def _get_last_digit_exponents(numerals: Sequence[str]) -> list[float]:
    if "e" not in "".join(numerals).lower():
        return [-len(numeral.partition(".")[2]) for numeral in numerals]
    parts = (numeral.lower().partition("e") for numeral in numerals)
    return [float(exponent or 0) - len(digits.partition(".")[2]) for digits, _, exponent in parts]


def split_header(text: str) -> list[str]:
    """Return the nonempty cells of the header line `text`."""
    cells = DELIMITER.split(text) if DELIMITER.search(text) else text.split()
    return [stripped for cell in cells if (stripped := cell.strip(" \"'#\ufeff"))]
