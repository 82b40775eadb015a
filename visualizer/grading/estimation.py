"""Estimation of a mistaken learning rate or L2 penalty from the submitted numbers."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from visualizer.grading.answer_key import AnswerKey
from visualizer.grading.variants import (
    FIXED_RATE_OPTIMIZERS,
    UpdateRule,
    Variant,
    create_learning_rate_variant,
    create_penalty_variant,
)
from visualizer.model.array_types import FloatArray

MAX_DIGITS = 3  # significant digits of an estimate
MAX_ITERATIONS = 6  # for each number of digits
MAX_RATIO = 10  # of a guess to the best one so far
VALUE_RANGE = (1e-7, 1e4)
OVERSHOOT_FACTOR = 20  # starts a second search among rates at which the loss rises again
INITIAL_PENALTY = 0.01  # the first guess if the key has no penalty
# The search stops if the residual that the parameter cannot explain exceeds this fraction of the
# change between two guesses.
MAX_UNEXPLAINED_FRACTION = 0.25

# Returns the expected minus the submitted values under a rule. They may be inf or nan.
type ResidualFunction = Callable[[UpdateRule], FloatArray]


def estimate_variants(
    key: AnswerKey, is_sigmoid: bool, compute_residuals: ResidualFunction, max_digits: int
) -> Iterator[Variant]:
    """Yield the variants that best fit a submission, with 1 to `max_digits` significant digits.

    A variant is only a candidate: the caller must confirm that it reproduces the submission.
    """
    settings = key.scene.settings
    searches: list[tuple[Callable[[UpdateRule, float], Variant], float, float]]
    searches = [(create_penalty_variant, settings.l2, settings.l2 or INITIAL_PENALTY)]
    if settings.optimizer in FIXED_RATE_OPTIMIZERS:
        searches.insert(0, (create_learning_rate_variant, settings.lr, settings.lr))
        searches.append((create_learning_rate_variant, settings.lr, settings.lr * OVERSHOOT_FACTOR))
    for create_variant, expected_value, initial_value in searches:
        create = partial(create_variant, UpdateRule(settings.lr, settings.l2))
        for value in _search_value(
            partial(_compute_value_residuals, create, is_sigmoid, compute_residuals),
            initial_value,
            min(max_digits, MAX_DIGITS),
        ):
            if value != expected_value:
                yield create(value).convert_from_sigmoid() if is_sigmoid else create(value)


def _compute_value_residuals(
    create_variant: Callable[[float], Variant],
    is_sigmoid: bool,
    compute_residuals: ResidualFunction,
    value: float,
) -> FloatArray:
    rule = create_variant(value).rule
    return compute_residuals(rule.convert_from_sigmoid() if is_sigmoid else rule).ravel()


def _search_value(
    compute_residuals: Callable[[float], FloatArray], initial_value: float, max_digits: int
) -> Iterator[float]:
    """Yield the least-squares value for each number of digits, by the secant method.

    Every guess is rounded, so that the submissions of a class share their replays.
    """
    residuals = {value: compute_residuals(value) for value in (initial_value, initial_value / 2)}
    for digit_count in range(1, max_digits + 1):
        for _ in range(MAX_ITERATIONS):
            best = min(residuals, key=lambda value: _get_norm(residuals[value]))
            second = next(value for value in reversed(residuals) if value != best)
            change = residuals[second] - residuals[best]
            if not 0 < _get_norm(change) < math.inf:
                return
            fraction = -float(residuals[best] @ change / (change @ change))
            estimate = np.clip(
                best + fraction * (second - best), best / MAX_RATIO, best * MAX_RATIO
            )
            guess = float(f"{np.clip(estimate, *VALUE_RANGE):.{digit_count}g}")
            if guess in residuals:
                break
            residuals[guess] = compute_residuals(guess)
        yield guess
        unexplained = _get_norm(residuals[best] + fraction * change)
        if unexplained > MAX_UNEXPLAINED_FRACTION * _get_norm(change):
            return


def _get_norm(residuals: FloatArray) -> float:
    norm = float(np.linalg.norm(residuals))
    return math.inf if math.isnan(norm) else norm
