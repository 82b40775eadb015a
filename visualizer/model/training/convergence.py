"""Stopping criteria for a training run, and the reason to report when it stops.

A constant loss does not prove convergence: the learning rate may be too low, or the problem
ill-conditioned. So a linear model is always compared with the solver's optimum.
"""

from enum import StrEnum

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.newton import is_separated
from visualizer.model.optimizer import Optimizer
from visualizer.model.solver import ACCEPTABLE_GRADIENT
from visualizer.model.training.history import OBJECTIVE_COLUMN, STEP_COLUMN, TrainingHistory
from visualizer.model.training.metrics import ModelMetrics

TOLERANCE = 1e-3  # a smaller distance from the minimum is convergence; a smaller change is a stall
STALL_WINDOW_STEPS = 120
MIN_STEPS_BEFORE_STALL_CHECK = 400  # for an optimizer that has a `tolerance`
# A network that stalls above this gradient is limited by its learning rate.
MAX_CONVERGED_GRADIENT = 0.02
OSCILLATION_WINDOW_STEPS = 40


class StopReason(StrEnum):
    """The reason that training stopped."""

    CONVERGED = "converged"
    SEPARABLE = "separable"  # every point is classified correctly, and J has no minimum
    STOPPED = "stopped"  # short of the optimum
    DIVERGED = "diverged"


def determine_stop_reason(
    metrics: ModelMetrics, progress: ProgressCallback = ignore_progress
) -> StopReason:
    """Return the stop reason that applies if training ends at the weights of `metrics`."""
    current = metrics.train
    if metrics.objectives.problem.settings.l2 == 0 and not current.misclassified.any():
        return StopReason.SEPARABLE
    if metrics.model.is_linear:
        solution = metrics.objectives.get_optimum(progress)
        is_converged = solution.is_optimum and _is_near_optimum(metrics, TOLERANCE)
    else:
        is_converged = current.gradient_max_norm < MAX_CONVERGED_GRADIENT
    return StopReason.CONVERGED if is_converged else StopReason.STOPPED


def has_reached_optimum(
    metrics: ModelMetrics, tolerance: float, progress: ProgressCallback
) -> bool:
    """Return whether `metrics` is within `tolerance` of the optimum, or is 95% separated."""
    if is_separated(metrics.objective, metrics.train):
        return True
    if metrics.objective.is_matrix_free and metrics.train.gradient_max_norm > ACCEPTABLE_GRADIENT:
        return False  # the optimum of many images takes seconds, so it is computed only when near
    solution = metrics.objectives.get_optimum(progress)
    return not solution.is_separated and _is_near_optimum(metrics, tolerance)


def has_reached_precision_limit(metrics: ModelMetrics) -> bool:
    """Return whether `metrics` is as good as a solver's result that may not be the optimum."""
    return not metrics.objectives.get_optimum().is_optimum and _is_near_optimum(metrics, TOLERANCE)


def has_stalled(history: TrainingHistory, optimizer: Optimizer, steps_since_resume: int) -> bool:
    """Return whether the objective has stopped changing, after smoothing mini-batch noise."""
    smoothing_steps = STALL_WINDOW_STEPS if optimizer.uses_batches else 1
    if steps_since_resume < STALL_WINDOW_STEPS + smoothing_steps - 1:
        return False
    values = history.curve[-(STALL_WINDOW_STEPS + smoothing_steps) :, OBJECTIVE_COLUMN]
    moving_average = np.convolve(values, np.full(smoothing_steps, 1 / smoothing_steps), "valid")
    return bool(np.ptp(moving_average) < TOLERANCE)


def is_oscillating(history: TrainingHistory, step: int, optimizer: Optimizer) -> bool:
    """Return whether the objective rose repeatedly in the steps before `step`."""
    first_step = max(step - OSCILLATION_WINDOW_STEPS, history.last_edit_step)
    first, end = np.searchsorted(history.curve[:, STEP_COLUMN], [first_step, step], side="right")
    values = history.curve[max(first - 1, 0) : end, OBJECTIVE_COLUMN]
    increases = np.diff(values)
    if optimizer.is_non_monotonic:
        return bool(np.count_nonzero(increases > 0.1 + 0.25 * values[:-1]) >= 3)
    return bool(np.count_nonzero(increases > TOLERANCE) >= 2)


def has_objective_increased(history: TrainingHistory, optimizer: Optimizer) -> bool:
    """Return whether the objective ends clearly above its value at the last edit or the start."""
    start = np.searchsorted(history.curve[:, STEP_COLUMN], history.last_edit_step, side="right") - 1
    margin = 0.1 if optimizer.is_non_monotonic else TOLERANCE
    return bool(
        history.curve[-1, OBJECTIVE_COLUMN] > history.curve[start, OBJECTIVE_COLUMN] + margin
    )


def _is_near_optimum(metrics: ModelMetrics, tolerance: float) -> bool:
    current = metrics.train
    solution = metrics.objectives.get_optimum()
    optimum = solution.final_evaluation
    if current.misclassified.any() and not optimum.misclassified.any():
        return False  # among many points, a few misclassifications hardly affect J
    if not solution.is_optimum and current.value < optimum.value:
        return True
    return current.value - optimum.value < tolerance and abs(current.loss - optimum.loss) < max(
        tolerance, 1e-6
    )
