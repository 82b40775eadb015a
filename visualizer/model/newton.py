"""Newton's step, which uses the objective's curvature H as well as its gradient g."""

import math

import numpy as np

from visualizer.model.array_types import FloatArray
from visualizer.model.chunked_points import get_rounding_tolerance
from visualizer.model.hessian_operator import HessianOperator
from visualizer.model.objective import Evaluation, Objective

MAX_HALVINGS = 120
# The relative residuals at which a `HessianOperator` stops: for a step that only has to make
# progress, and for one that is shown as Newton's step.
TRUNCATED_RESIDUAL = 0.1
ACCURATE_RESIDUAL = 1e-5
# Separable points have no optimum. Stopping at 95% keeps the probabilities from saturating.
CONFIDENT_LOSS = -math.log(0.95)


def compute_newton_direction(
    objective: Objective, current: Evaluation, rate: float, residual: float = TRUNCATED_RESIDUAL
) -> FloatArray:
    """Return −(H + I/`rate`)⁻¹ g at `current`.

    This is Newton's −H⁻¹ g at a large `rate`, and gradient descent's −`rate` · g at a small one.
    `residual` is the relative tolerance where H is not a matrix.
    """
    assert current.hessian is not None
    if isinstance(current.hessian, HessianOperator):
        return current.hessian.solve(-current.gradient, 1 / rate, residual)
    # Adding one vector to every class's weights changes nothing, so H alone has no inverse.
    damping = 1 / rate + get_rounding_tolerance(objective.float32) * current.hessian.diagonal()
    damped_hessian = current.hessian + np.diag(damping)
    try:
        direction: FloatArray = np.linalg.solve(damped_hessian, -current.gradient)
    except np.linalg.LinAlgError:  # rarely, the damping is lost to rounding
        direction = np.linalg.lstsq(damped_hessian, -current.gradient)[0]
    return direction


def compute_predicted_decrease(current: Evaluation, candidate: Evaluation) -> float:
    """Return the decrease from `current` to `candidate` that the gradient predicts, or 0."""
    return max(float(current.gradient @ (current.theta - candidate.theta)), 0)


def has_sufficient_decrease(
    objective: Objective, current: Evaluation, candidate: Evaluation, min_fraction: float
) -> bool:
    """Return whether a step achieves `min_fraction` of its predicted decrease (Armijo's rule)."""
    predicted_decrease = compute_predicted_decrease(current, candidate)
    # Near the optimum, rounding error hides the decrease.
    rounding_error = get_rounding_tolerance(objective.float32) * current.value
    return current.value - candidate.value >= min_fraction * predicted_decrease - rounding_error


def take_newton_step(
    objective: Objective,
    current: Evaluation,
    rate: float,
    min_decrease: float = 0,
    residual: float = TRUNCATED_RESIDUAL,
) -> tuple[Evaluation, float]:
    """Take Newton's step from `current`, halving it until it satisfies Armijo's rule.

    Return the new evaluation and the fraction of the full step that was taken. Return `current` and
    0 if no step qualifies before its predicted decrease falls below `min_decrease`.
    """
    if current.hessian is None:
        current = objective.evaluate(current.layers, with_hessian=True)
    direction = compute_newton_direction(objective, current, rate, residual)
    for halving_count in range(MAX_HALVINGS):
        theta = current.theta + direction / 2**halving_count
        with_hessian = halving_count == 0 and objective.has_cheap_hessian
        candidate = objective.evaluate_theta(theta, with_hessian)
        if has_sufficient_decrease(objective, current, candidate, min_fraction=1e-4):
            return candidate, 0.5**halving_count
        if compute_predicted_decrease(current, candidate) < min_decrease:
            break
    return current, 0


def is_separated(objective: Objective, current: Evaluation) -> bool:
    """Return whether every point's label has probability 0.95 or more, with no L2 penalty."""
    return current.max_loss <= CONFIDENT_LOSS and not objective.l2.any()
