"""Formatted numbers are finite, short, and precise enough to check by hand."""

import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visualizer.common import number_formatting


def convert_to_ascii(text):
    return text.replace("×10", "e").translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789"))


def parse_formatted(text):
    return float(convert_to_ascii(text))


@given(st.floats(-1e200, 1e200).filter(lambda value: value == 0 or abs(value) > 1e-200))
def test_every_format_round_trips_approximately(value):
    assert parse_formatted(number_formatting.format_significant(value)) == pytest.approx(
        value, rel=6e-4, abs=0
    )
    assert parse_formatted(number_formatting.format_compact(value)) == pytest.approx(
        value, rel=6e-4, abs=0
    )
    assert parse_formatted(number_formatting.format_fixed(value)) == pytest.approx(
        value, rel=6e-4, abs=5.1e-4
    )
    assert len(number_formatting.format_fixed(value)) <= 13


@given(st.floats(-1e6, 1e6))
def test_exp_never_overflows(z):
    parsed = Decimal(convert_to_ascii(number_formatting.format_exp(z)))
    assert float(parsed.ln()) == pytest.approx(z, abs=0.01)


def test_exp_of_a_huge_logit_stays_short():
    assert number_formatting.format_exp(-1e99) == "e^(−1.00×10⁹⁹)"


def test_a_column_shares_one_notation():
    assert number_formatting.format_column([2, -1e-5, 0.25]) == ["2.000", "0.000", "0.250"]
    assert number_formatting.format_column([2e-6, 0]) == ["2.00×10⁻⁶", "0.00"]
    assert number_formatting.format_significant_column([2, 3e-5, -1e-17]) == [
        "2.000",
        "0.000030000",
        "0.000",
    ]
    assert number_formatting.format_significant_column([2e7, 3]) == ["2.000×10⁷", "3.000"]
    assert list(map(number_formatting.format_exp, [0, 20])) == ["1.000", "4.852×10⁸"]


@pytest.mark.parametrize("x", [(1.25, -0.4), (52_000.0, 41.0), (1_700_000_123.0, 3e-4)])
def test_logit_expression_evaluates_to_the_logit(x):
    w = np.array([0.0123456789123, -7.654321])
    row = [*w, 1.2345678 - w @ x]
    digits = number_formatting.count_required_digits(np.array(row) * (*x, 1))
    expression = (
        number_formatting.format_logit_expression(row, x, digits)
        .replace("×", "*")
        .replace("−", "-")
    )
    assert eval(expression) == pytest.approx(1.2345678, abs=0.02)


@given(st.integers(-12, 12), st.sampled_from([1, 2, 5]), st.integers(-(10**9), 10**9))
def test_tick_label_identifies_its_value(power, mantissa, count):
    spacing = mantissa * 10.0**power
    assert math.isclose(
        parse_formatted(number_formatting.format_tick(count * spacing, spacing)),
        count * spacing,
        abs_tol=spacing / 10,
    )


def test_one_misclassified_point_is_not_100_percent():
    assert number_formatting.format_percent(0.99999) == "99.9%"
