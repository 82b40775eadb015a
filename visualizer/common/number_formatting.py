"""Number formatting for display: short, finite, and precise enough to check with a calculator."""

import math
from collections.abc import Sequence
from fractions import Fraction

MINUS = "−"
MISSING_VALUE_TEXT = "–"
ZERO_TOLERANCE = 1e-13  # a logit or a probability below this is rounding error, and is shown as 0
TO_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
INPUT_NAMES = ("x₁", "x₂")


def format_fixed(value: float, decimals: int = 3) -> str:
    """Format `value` with `decimals` decimals, or with an exponent if it is tiny or huge."""
    if abs(value) < ZERO_TOLERANCE:
        value = 0.0
    if value == 0 or 0.5 * 10.0**-decimals <= abs(value) < 1e5:
        return _typeset_number(f"{value:.{decimals}f}")
    return _typeset_number(f"{value:.{1 if abs(value) < 1 else 3}e}")


def format_significant(value: float, digits: int = 4) -> str:
    text = f"{value + 0.0:#.{digits}g}"
    return _typeset_number(text.replace(".e", "e").removesuffix("."))


def format_compact(value: float, digits: int = 4) -> str:
    """Format like `format_significant` without trailing zeros, for values that do not animate."""
    if abs(value) >= 1000:
        digits = max(digits, min(len(f"{abs(value):.0f}"), 15))
    return _typeset_number(f"{value + 0.0:.{digits}g}")


def format_fraction(value: float) -> str:
    """Return a fraction such as −1/3 if it equals `value` exactly, or else an empty string."""
    fraction = Fraction(value).limit_denominator(1000)
    return _typeset_number(str(fraction)) if abs(value) < 1000 and float(fraction) == value else ""


def format_exp(z: float) -> str:
    """Format eᶻ, computed from `z` in log space so that it never overflows."""
    if abs(z) < 700:
        value = math.exp(z)
        return format_significant(value) if -7 < z < 9 else _typeset_number(f"{value:.3e}")
    if abs(z) > 2e6:
        return f"e^({_typeset_number(f'{z:.2e}')})"
    exponent, log_mantissa = divmod(z / math.log(10), 1)
    return _typeset_number(f"{min(10**log_mantissa, 9.999):.3f}e{exponent:.0f}")


def format_column(values: Sequence[float], decimals: int = 3) -> list[str]:
    """Format `values` in one notation, which the largest magnitude determines."""
    largest = max(map(abs, values), default=0)
    if largest < ZERO_TOLERANCE or 0.5 * 10.0**-decimals <= largest < 1e5:
        return [_typeset_number(f"{round(value, decimals) + 0.0:.{decimals}f}") for value in values]
    return [_typeset_number(f"{value:.2e}") for value in values]


def format_significant_column(values: Sequence[float], digits: int = 4) -> list[str]:
    """Format like `format_column`, but keep a small value's `digits`, up to nine decimals."""
    texts = [format_significant(value, digits) for value in values]
    if "×" in format_significant(max(map(abs, values), default=0), digits):
        return [_typeset_number(f"{value + 0.0:.{digits - 1}e}") for value in values]
    return [
        format_column([value, 1], 9 if round(value, 9) else digits - 1)[0] if "×" in text else text
        for value, text in zip(values, texts, strict=True)
    ]


def format_loss(value: float) -> str:
    """Format the loss `value` in few enough characters for a readout."""
    if value < 100:
        return format_fixed(value)
    if value < 1e4:
        return format_significant(value, 4)
    return format_significant(value, 2 if value < 1e9 else 1)


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage. Only exactly 1 gives 100%."""
    return "100%" if fraction == 1 else f"{min(fraction * 100, 99.9):.1f}%"


def count_required_digits(terms: Sequence[float]) -> int:
    """Return the significant digits that factors need for `terms` to add up to 2 decimals."""
    largest = max(1, *map(abs, terms))
    return min(max(math.ceil(math.log10(largest)) + 3, 4), 15)


def format_signed_sum(terms: Sequence[str]) -> str:
    later_terms = (
        f" {MINUS} {term[1:]}" if term[0] == MINUS else f" + {term}" for term in terms[1:]
    )
    return terms[0] + "".join(later_terms)


def format_logit_expression(row: Sequence[float], x: Sequence[float], digits: int) -> str:
    """Format w·x + b term by term, for `row` = [w b] and the inputs `x`."""
    factors = [format_compact(value, digits) for value in x]
    products = [
        f"{format_compact(w, digits)}×{f'({factor})' if factor[0] == MINUS else factor}"
        for w, factor in zip(row[:-1], factors, strict=True)
    ]
    return format_signed_sum([*products, format_compact(row[-1], digits)])


def format_boundary_equation(difference: Sequence[float], near: Sequence[float]) -> str:
    """Format the line zᵢ = zⱼ from the `difference` of two rows, accurate at the point `near`."""
    digits = count_required_digits([w * x for w, x in zip(difference, (*near, 1), strict=True)])
    terms = [
        f"{format_significant(w, digits)} {name}".strip()
        for w, name in zip(difference, (*INPUT_NAMES, ""), strict=True)
    ]
    return f"{format_signed_sum(terms)} = 0"


def format_tick(value: float, spacing: float) -> str:
    """Format `value` with just enough digits to distinguish ticks `spacing` apart."""
    if abs(value) < spacing / 2:
        return "0"
    spacing_exponent = math.floor(math.log10(spacing) + 1e-9)
    digits = math.floor(math.log10(abs(value)) + 1e-9) - spacing_exponent
    fixed = f"{value:.{max(-spacing_exponent, 0)}f}"
    scientific = _typeset_number(f"{value:.{max(digits, 0)}e}")
    return _typeset_number(fixed) if len(fixed) <= max(len(scientific) + 2, 7) else scientific


def _typeset_number(text: str) -> str:
    mantissa, marker, exponent = text.partition("e")
    has_power = marker and int(exponent) != 0
    power = f"×10{str(int(exponent)).translate(TO_SUPERSCRIPT)}" if has_power else ""
    return mantissa.replace("-", MINUS) + power
