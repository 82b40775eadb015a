"""Polynomial features, which give the softmax layer curved decision boundaries."""

from functools import lru_cache
from math import comb

import numpy as np

from visualizer.model.array_types import FloatArray

MAX_DEGREE = 6
MAX_FEATURE = 1e90  # its square, and its product with any weight, are still finite
EXPONENT_SUFFIXES = ("", "", "²", "³", "⁴", "⁵", "⁶")

# The point from which the inputs are measured. Far from it, the powers of an input are nearly
# collinear, and a weighted sum of them loses its digits to cancellation.
type Origin = tuple[float, float]
AXIS_ORIGIN: Origin = (0.0, 0.0)


def get_feature_exponents(degree: int) -> list[tuple[int, int]]:
    """Return the exponents of x₁ and x₂ in each feature: x₁, x₂, x₁², x₁x₂, x₂², x₁³ and so on."""
    return [
        (total_degree - power, power)
        for total_degree in range(1, degree + 1)
        for power in range(total_degree + 1)
    ]


def compute_polynomial_features(
    x: FloatArray, degree: int, origin: Origin = AXIS_ORIGIN
) -> FloatArray:
    """Return the monomials of `x` − `origin` up to `degree`, one row each. `x` is 2 × m."""
    if origin != AXIS_ORIGIN:
        x = x - np.array(origin)[:, None]
    if degree == 1:
        return x
    x1, x2 = x.clip(-get_max_input(degree), get_max_input(degree))
    rows = [x1, x2]
    for total_degree in range(2, degree + 1):  # each degree is the one before, times x₁ or x₂
        rows += [*(row * x1 for row in rows[-total_degree:]), rows[-1] * x2]
    return np.array(rows)


@lru_cache(maxsize=16)
def build_shift_matrix(degree: int, source: Origin, target: Origin) -> FloatArray:
    """Return S such that [features about `source`; 1] = S [features about `target`; 1].

    Its entries follow from the binomial theorem. The result is cached, so it is read-only.
    """
    powers = np.array([*get_feature_exponents(degree), (0, 0)])
    binomials = np.array([[comb(n, k) for k in range(degree + 1)] for n in range(degree + 1)])
    row_powers = powers[:, None]
    offset_powers = np.subtract(target, source) ** np.maximum(row_powers - powers, 0)
    matrix: FloatArray = (binomials[row_powers, powers] * offset_powers).prod(axis=2)
    matrix.flags.writeable = False
    return matrix


def shift_weights(weights: FloatArray, degree: int, source: Origin, target: Origin) -> FloatArray:
    """Convert [W b] for the features about `source` to the same polynomials about `target`."""
    return weights if source == target else weights @ build_shift_matrix(degree, source, target)


def get_feature_names(degree: int) -> list[str]:
    return [
        "".join(
            f"x{index}{EXPONENT_SUFFIXES[power]}"
            for index, power in zip("₁₂", exponents, strict=True)
            if power
        )
        for exponents in get_feature_exponents(degree)
    ]


def get_weight_titles(degree: int) -> list[str]:
    """Return a title for each column of [W b] at polynomial `degree`."""
    if degree == 1:
        return ["w₁", "w₂", "b"]
    return [*(f"w({name})" for name in get_feature_names(degree)), "b"]


def get_max_input(degree: int) -> float:
    return float(MAX_FEATURE ** (1 / degree))
