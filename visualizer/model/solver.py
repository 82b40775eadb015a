"""The solver: damped Newton iterations to the optimum of a model with no hidden layers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.array_types import FloatArray
from visualizer.model.chunked_points import ChunkedPoints
from visualizer.model.newton import compute_newton_direction, is_separated, take_newton_step
from visualizer.model.objective import Evaluation, Objective
from visualizer.model.scaling import COLLINEARITY_TOLERANCE, RobustScaling

GRADIENT_TOLERANCE = 1e-8
ACCEPTABLE_GRADIENT = 5e-3  # if rounding stops the solver here, J is still within about 0.0001
MIN_VARIANCE = 0.1  # keeps the initial guess from saturating, which leaves no curvature
MAX_ITERATIONS = 200
MAX_MATRIX_FREE_ITERATIONS = 50  # each can take a hundred passes over the images
MAX_FINAL_DECREASE = 1e-4  # over the last iterations before the limit, if they end at the optimum
# Without a penalty, rarely set pixels separate a few images, so J falls slowly and has no minimum.
# From this size (images × weights), the solver stops once the decrease is slow and steady.
MIN_SIZE_FOR_EARLY_STOP = 5_000_000
EARLY_STOP_RELATIVE_DECREASE = 0.15  # over four iterations
MAX_STALLED_ITERATIONS = 12  # consecutive iterations without improvement that end the search
# The damping decays, since outliers or nearly collinear inputs can leave almost no curvature.
INITIAL_RATE = 1e8
RATE_GROWTH = 3
MAX_RATE = 1e60
# For images the damping follows the gradient, or pixels that are rarely set would get huge steps.
RATE_PER_GRADIENT = 30
# From this many points up, the solver starts from a sample's optimum, and works in float32 until
# the gradient is this small.
MIN_POINTS_FOR_SAMPLING = 2_000
SAMPLE_STRIDE = 8
FLOAT32_GRADIENT = 2e-4
# Polynomial features are whitened, unless they are so nearly collinear that the stored weights
# would lose their digits.
MIN_WHITENING_SPREAD = 1e-11
MIN_STEP_FRACTION = 0.25  # on polynomial features, a shorter step calls for more damping


class Solution(NamedTuple):
    """The solver's iterates, and how it ended."""

    path: list[Evaluation]  # after each iteration
    is_separated: bool  # every point has 95%, and J has no minimum
    is_optimum: bool  # false if float64's digits or the iterations ran out first

    @property
    def final_evaluation(self) -> Evaluation:
        return self.path[-1]


def find_optimum(objective: Objective, progress: ProgressCallback = ignore_progress) -> Solution:
    """Minimize `objective`, which must have a `RobustScaling`, and report to `progress`.

    The solver ignores the current weights, since saturated ones have almost no curvature.
    """
    scaling = objective.scaling
    assert isinstance(scaling, RobustScaling)
    objective = replace(objective, scaling=None, float32=False)  # no rounding to unscaled weights
    relative_spread = scaling.relative_spread
    basis = None
    can_whiten = relative_spread > MIN_WHITENING_SPREAD and not objective.l2.any()
    if can_whiten and _has_polynomial_features(objective):
        basis = _compute_whitening_basis(objective.points.x)
        points = ChunkedPoints(basis @ objective.points.x, objective.points.labels)
        objective = replace(objective, points=points)
        relative_spread = 1
    start: FloatArray | None = None
    if objective.is_matrix_free:  # with so many weights, a guess or a sample's optimum overfits
        start = np.zeros(len(objective.l2))
    elif len(objective.points) >= MIN_POINTS_FOR_SAMPLING:
        start = _compute_warm_start(replace(objective, float32=True), progress)
    path = []
    is_progress_slow = False
    for current in _iterate_newton(objective, start):
        path.append(current)
        gradient_norm = current.gradient_max_norm / relative_spread
        if gradient_norm < GRADIENT_TOLERANCE or is_separated(objective, current):
            break
        if is_progress_slow := _is_progress_slow(objective, path):
            break
        # The gradient's order of magnitude is the best available measure of progress.
        progress(math.log(min(gradient_norm, 1), GRADIENT_TOLERANCE))
    recent_decrease = path[-MAX_STALLED_ITERATIONS:][0].value - current.value
    # With nearly separable classes, J can keep falling long after the gradient has become small.
    is_interrupted = is_progress_slow or len(path) > _get_iteration_limit(objective)
    is_unfinished = is_interrupted and recent_decrease > MAX_FINAL_DECREASE
    if len(path) > 1 and not path[0].theta.any():
        del path[0]  # an untrained run is already at zero
    recent_norms = [evaluation.gradient_max_norm for evaluation in path[-MAX_STALLED_ITERATIONS:]]
    min_gradient_norm = min(recent_norms) / relative_spread
    if basis is not None:
        path = [evaluation._replace(layers=[evaluation.layers[0] @ basis]) for evaluation in path]
    path = [_unscale_evaluation(evaluation, scaling) for evaluation in path]
    separated = is_separated(objective, current)
    is_optimum = min_gradient_norm < ACCEPTABLE_GRADIENT and not is_unfinished
    return Solution(path, separated, separated or is_optimum)


def _get_iteration_limit(objective: Objective) -> int:
    return MAX_MATRIX_FREE_ITERATIONS if objective.is_matrix_free else MAX_ITERATIONS


def _is_progress_slow(objective: Objective, path: list[Evaluation]) -> bool:
    """Return whether, on many images and with no penalty, J falls slowly and steadily."""
    is_large = len(objective.points) * len(objective.l2) >= MIN_SIZE_FOR_EARLY_STOP
    if not (objective.is_matrix_free and is_large) or objective.l2.any() or len(path) < 5:
        return False
    first, middle, last = (evaluation.value for evaluation in path[-5::2])
    # Near a minimum, the decreases shrink quickly. On separable images, they are a large part of J.
    is_steady = middle - last > max((first - middle) / 2, MAX_FINAL_DECREASE)
    return is_steady and first - last < EARLY_STOP_RELATIVE_DECREASE * first


def _has_polynomial_features(objective: Objective) -> bool:
    return len(objective.points.x) > 3 and not objective.is_matrix_free


def _compute_whitening_basis(x: FloatArray) -> FloatArray:
    """Return B such that the features in B @ `x` are uncorrelated. The last row of `x` is ones."""
    triangle = np.linalg.qr(x[:-1].T, mode="r") / math.sqrt(x.shape[1])
    _, deviations, directions = np.linalg.svd(triangle)
    deviations = np.pad(deviations, (0, len(directions) - len(deviations)))
    deviations[deviations <= COLLINEARITY_TOLERANCE * deviations[0]] = 1
    basis = np.eye(len(x))
    basis[:-1, :-1] = directions / deviations[:, None]
    return basis


def _iterate_newton(objective: Objective, theta: FloatArray | None) -> Iterator[Evaluation]:
    """Yield iterates from `theta` (or else a guess, or zero) until they stop improving."""
    start = _estimate_initial_theta(objective) if theta is None else theta
    current = objective.evaluate_theta(start, with_hessian=True)
    # A guess that already separates the points is too confident for soft shading.
    is_saturated = theta is None and is_separated(objective, current)
    if is_saturated or not current.value < math.log(objective.shapes[0][0]):
        current = objective.evaluate_theta(np.zeros(len(objective.l2)), with_hessian=True)
    min_value = current.value
    min_gradient_norm = current.gradient_max_norm
    stalled_count = 0
    rate_factor = 1.0
    for iteration in count():
        yield current
        if iteration == _get_iteration_limit(objective) or stalled_count == MAX_STALLED_ITERATIONS:
            return
        rate = min(INITIAL_RATE * RATE_GROWTH**iteration * rate_factor, MAX_RATE)
        if objective.is_matrix_free:
            rate = rate_factor * RATE_PER_GRADIENT / max(current.gradient_max_norm, 1 / MAX_RATE)
        current, step_fraction = take_newton_step(objective, current, rate)
        if _has_polynomial_features(objective) and 0 < step_fraction <= MIN_STEP_FRACTION:
            rate_factor *= max(step_fraction, 1e-3)
        elif objective.is_matrix_free:
            rate_factor *= RATE_GROWTH if step_fraction == 1 else max(step_fraction, 0.1) ** 2
        has_improved = (
            current.value < min_value or current.gradient_max_norm < min_gradient_norm / 2
        )
        stalled_count = 0 if has_improved else stalled_count + 1
        min_value = min(min_value, current.value)
        min_gradient_norm = min(min_gradient_norm, current.gradient_max_norm)


def _estimate_initial_theta(objective: Objective) -> FloatArray:
    """Return the θ of Gaussian naive Bayes with the same variances for every class."""
    x = objective.points.x[:-1]
    labels = objective.points.labels
    class_count = objective.shapes[0][0]
    counts = np.maximum(np.bincount(labels, minlength=class_count), 0.5)
    means = np.transpose([np.bincount(labels, row, class_count) / counts for row in x])
    priors = counts / counts.sum()
    variance = np.vecdot(x, x) / x.shape[1] - priors @ means**2
    weights = means / np.maximum(variance, MIN_VARIANCE)
    biases = np.log(priors) - np.vecdot(weights, means) / 2
    return np.column_stack([weights, biases]).ravel()


def _unscale_evaluation(current: Evaluation, scaling: RobustScaling) -> Evaluation:
    (weights,) = current.layers
    mean_row = weights.sum(axis=0) / len(weights)  # which changes no probability
    return current._replace(layers=scaling.unscale_layers([weights - mean_row]))


def _compute_warm_start(objective: Objective, progress: ProgressCallback) -> FloatArray:
    current = _estimate_optimum(objective, progress, relative_tolerance=0)
    if current.hessian is None or is_separated(objective, current):
        return current.theta
    # No line search: `_iterate_newton` rejects a start that is no better than chance.
    return current.theta + compute_newton_direction(objective, current, INITIAL_RATE)


def _estimate_optimum(
    objective: Objective, progress: ProgressCallback, relative_tolerance: float
) -> Evaluation:
    """Approximate the optimum cheaply, by starting from the approximate optimum of a sample."""
    start = None
    if sample := _sample_objective(objective):
        # The sample's optimum approximates the full optimum only to about this tolerance.
        sample_tolerance = 0.3 / math.sqrt(len(sample.points))
        start = _estimate_optimum(sample, progress, sample_tolerance).theta
    for current in _iterate_newton(objective, start):
        progress(0)
        tolerance = max(relative_tolerance * current.loss, FLOAT32_GRADIENT)
        if current.gradient_max_norm < tolerance or is_separated(objective, current):
            break
    return current


def _sample_objective(objective: Objective) -> Objective | None:
    """Return `objective` on a sample, or None if there are too few points or it omits a class."""
    if len(objective.points) < MIN_POINTS_FOR_SAMPLING:
        return None
    # Evenly spaced, with irrational jitter to avoid aliasing with periodic row orders.
    block_indices = np.arange(len(objective.points) // SAMPLE_STRIDE)
    jitter = block_indices * 2**0.5 % 1
    sample = objective.with_subset(((block_indices + jitter) * SAMPLE_STRIDE).astype(int))
    counts = np.bincount(sample.points.labels, minlength=objective.shapes[0][0])
    return sample if counts.all() else None
