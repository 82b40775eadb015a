"""Baseline classifiers that use the same inputs and the same λ as softmax, for comparison."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.i18n import mark_for_translation
from visualizer.model.array_types import FloatArray
from visualizer.model.chunked_points import ChunkedPoints
from visualizer.model.classifier import Model
from visualizer.model.objective import Objective
from visualizer.model.softmax import one_hot
from visualizer.model.solver import find_optimum


class BaselineModel(NamedTuple):
    """A baseline fitted to the training points. It predicts the class with the largest output."""

    name: str
    model: Model
    accuracy: float


def fit_least_squares(
    objective: Objective, progress: ProgressCallback = ignore_progress
) -> FloatArray:
    """Return the [W b] that minimizes mean ‖z − y‖²/2 + (λ/2)‖W‖², where y is one-hot."""
    assert objective.scaling
    progress(0)
    x = objective.points.x
    labels = objective.points.labels
    class_count, column_count = objective.shapes[0]
    if objective.is_matrix_free and column_count > len(labels):
        weights = _solve_dual_least_squares(x[:-1], one_hot(labels, class_count), objective.l2[0])
        return objective.scaling.unscale_layers([weights])[0]
    yx = np.transpose([np.bincount(labels, row, class_count) for row in x])  # Y Xᵀ
    normal_matrix = x @ x.T + len(labels) * np.diag(objective.l2[:column_count])
    weights = np.linalg.lstsq(normal_matrix, yx.T, rcond=1e-15)[0].T
    return objective.scaling.unscale_layers([weights])[0]


def _solve_dual_least_squares(x: FloatArray, y: FloatArray, l2: float) -> FloatArray:
    """Return [W b] for the centered inputs `x` (n × m) from an m × m system, for n > m."""
    m = x.shape[1]
    biases = y.mean(axis=1, keepdims=True, dtype=float)
    coefficients = np.linalg.lstsq(x.T @ x + m * l2 * np.eye(m), (y - biases).T)[0]
    return np.hstack([(x @ coefficients).T, biases])


def fit_one_vs_rest(
    objective: Objective, progress: ProgressCallback = ignore_progress
) -> FloatArray:
    """Return [W b] with one logistic regression per row, so σ(z) is that class's probability."""
    points = objective.points
    class_count, column_count = objective.shapes[0]
    # Softmax with two classes is logistic regression, with w split between its two rows.
    binary_objective = replace(
        objective, shapes=[(2, column_count)], l2=np.tile(2 * objective.l2[:column_count], 2)
    )
    rows: list[FloatArray] = []

    def report_progress(fraction: float) -> None:
        progress((len(rows) + fraction) / class_count)

    for label in range(class_count):
        report_progress(0)
        binary_labels = (points.labels == label).astype(np.uint8)
        solution = find_optimum(
            replace(binary_objective, points=ChunkedPoints(points.x, binary_labels)),
            report_progress,
        )
        negative_row, positive_row = solution.final_evaluation.layers[0]
        rows.append(positive_row - negative_row)
    return np.array(rows)


class BaselineMethod(NamedTuple):
    """A baseline's display title, and the function that fits [W b] about the objective's origin."""

    title: str
    fit: Callable[[Objective, ProgressCallback], FloatArray]
    has_probabilities: bool


BASELINE_METHODS = {
    "least-squares": BaselineMethod(
        mark_for_translation("Least squares"), fit_least_squares, False
    ),
    "one-vs-rest": BaselineMethod(mark_for_translation("One-vs-rest"), fit_one_vs_rest, True),
}
