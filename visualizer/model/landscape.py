"""The linear model's objective over two of its weights, with the rest fixed at the optimum.

Adding one vector to every row of [W b] changes no probability, so a weight has meaning only
relative to its column. An axis therefore measures it from the column's mean or, with two classes,
from the other class.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.features import AXIS_ORIGIN, shift_weights
from visualizer.model.layers import append_ones_row
from visualizer.model.objective import Objective
from visualizer.model.softmax import cross_entropy, one_hot, softmax
from visualizer.model.solver import Solution
from visualizer.model.training.problem import LabeledPoints, ObjectiveCache, TrainingProblem

SAMPLE_SIZE = 2_000  # points
RAY_COUNT = 120
RAY_BATCH_SIZE = 12  # so that their logits stay in the processor's cache
MAX_RAY_LENGTH = 1e5  # the limit for a direction in which the objective never rises
CONTOUR_HEIGHTS = 0.008 * 1.7 ** np.arange(17)  # above the value at the center
TOLERANCE = 2e-3  # of a contour's height
MAX_ITERATIONS = 40

Axes = tuple[int, int, int, int]  # the label and the column of each of the two weights


class ContourLevel(NamedTuple):
    """A contour: the edge of the convex region where the objective is below a value."""

    value: float
    outline: FloatArray  # 2 × n


class LossLandscape:
    """A 2D slice of the objective. A position is a pair of weights, and positions are 2 × n."""

    def __init__(
        self,
        problem: TrainingProblem,
        model: Model,
        axes: Axes | None,
        progress: ProgressCallback,
        is_preview: bool = False,
    ) -> None:
        """Slice through the optimum or, if `is_preview`, through weights that need no solver."""
        self.is_preview = is_preview
        self.point_count = problem.points.training_count
        problem = replace(problem, points=_sample_points(problem.points))
        x, labels = problem.training_data
        self.sample_size = len(labels)
        self.l2 = problem.settings.l2
        self.axes = axes or _choose_default_axes(model, x)
        # The landscape uses the units that the settings select for the optimizer.
        self.scaling = problem.scaling if _is_standardized(problem) else None
        self._origin = problem.origin if self.scaling else AXIS_ORIGIN

        objectives = ObjectiveCache(problem, model)
        if is_preview:
            solution = _guess_solution(objectives.robust, model)
        else:
            solution = objectives.get_optimum(progress)
        self.is_separated = solution.is_separated
        self.is_optimum = solution.is_optimum
        self.optimal_model = model.with_active_layers(
            solution.final_evaluation.layers, problem.robust_origin
        )
        self.center_value = solution.final_evaluation.value

        self._projections = self._build_projections()
        self.center = self.project_weights(self.optimal_model.output_layer[None])[:, 0]
        # The minimum-norm change of weights that moves one unit along one axis only.
        directions = np.linalg.pinv(self._projections.reshape(2, -1)).T.reshape(
            self._projections.shape
        )
        directions = self.scaling.unscale_layers([directions])[0] if self.scaling else directions
        self._directions = shift_weights(directions, model.degree, self._origin, AXIS_ORIGIN)
        logits, _ = self.optimal_model.compute_activations(problem.points.x)
        self._prepare_logits(
            logits, directions @ append_ones_row(problem.get_features(self._origin)), labels
        )

    def project_weights(self, outputs: FloatArray) -> FloatArray:
        """Return the positions (2 × n) of the n output layers in `outputs`."""
        if self.scaling:
            outputs = shift_weights(outputs, self.optimal_model.degree, AXIS_ORIGIN, self._origin)
            (outputs,) = self.scaling.scale_layers([outputs])
        positions: FloatArray = np.einsum("aij,nij->an", self._projections, outputs)
        return positions

    def compute_output_layer(self, position: FloatArray) -> FloatArray:
        """Return [W b] at `position` on the slice."""
        offset: FloatArray = np.tensordot(position - self.center, self._directions, 1)
        return self.optimal_model.output_layer + offset

    def evaluate(self, positions: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the objective at `positions` (2 × n), and its gradient along the two axes."""
        values, gradients = self._evaluate(positions - self.center[:, None])
        return values + self._constant, gradients

    @cached_property
    def contour_levels(self) -> list[ContourLevel]:
        """The contours, in descending order of value.

        The objective is convex, so a ray from the center crosses each contour once, and Newton's
        method finds where. A grid would break a narrow contour into fragments.
        """
        rays = self._compute_ray_directions()
        lengths = np.full(RAY_COUNT, MAX_RAY_LENGTH)
        levels = []
        values, gradients = self.evaluate(self.center[:, None] + rays * lengths)
        for height in CONTOUR_HEIGHTS[::-1]:
            level = round(self.center_value + height, -math.floor(math.log10(height / 4)))
            for _ in range(MAX_ITERATIONS):
                slopes = (gradients * rays).sum(axis=0)
                outside = np.flatnonzero((values > level + TOLERANCE * height) & (slopes > 0))
                if not len(outside):
                    break
                lengths[outside] -= (values[outside] - level) / slopes[outside]
                for batch in np.array_split(outside, math.ceil(len(outside) / RAY_BATCH_SIZE)):
                    positions = self.center[:, None] + rays[:, batch] * lengths[batch]
                    values[batch], gradients[:, batch] = self.evaluate(positions)
            levels.append(ContourLevel(level, self.center[:, None] + rays * lengths))
        return levels

    def _build_projections(self) -> FloatArray:
        """Return, for each axis, the matrix whose inner product with [W b] is the coordinate."""
        projections = np.zeros((2, *self.optimal_model.output_layer.shape))
        classes = self.optimal_model.active_classes
        for projection, label, column in zip(
            projections, self.axes[::2], self.axes[1::2], strict=True
        ):
            projection[classes, column] = -1 / len(classes)
            projection[label, column] += 1
        return 2 * projections if len(classes) == 2 else projections

    def _prepare_logits(self, z: FloatArray, z_directions: FloatArray, labels: IntArray) -> None:
        """Precompute the logits. The classes on neither axis move together, so they share a row."""
        axis_labels = sorted(set(self.axes[::2]))
        other_labels = [
            label for label in self.optimal_model.active_classes if label not in axis_labels
        ]
        self._z = np.vstack([z[axis_labels], np.logaddexp.reduce(z[other_labels])])
        self._z_directions = z_directions[:, [*axis_labels, other_labels[0]]]
        rows = np.full(len(z), len(axis_labels))
        rows[axis_labels] = range(len(axis_labels))
        self._y = one_hot(rows[labels], len(self._z)).astype(float)[:, None]
        # The loss among the merged classes is constant over the slice.
        self._constant = self.center_value - self._evaluate(np.zeros((2, 1)))[0][0]

    def _evaluate(self, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
        # The axes of z are class × position × point.
        z = self._z[:, None] + offsets.T @ self._z_directions.swapaxes(0, 1)
        a = softmax(z)
        losses = cross_entropy(z, a, self._y).mean(axis=1)
        gradients = (self._z_directions.swapaxes(0, 1) @ (a - self._y).mT).sum(axis=0) / z.shape[2]
        directions = self._get_penalized_weights(self._directions)
        weights = (
            self._get_penalized_weights(self.optimal_model.output_layer) + offsets.T @ directions
        )
        penalties = self.l2 / 2 * np.vecdot(weights, weights)
        return losses + penalties, gradients + self.l2 * directions @ weights.T

    def _get_penalized_weights(self, outputs: FloatArray) -> FloatArray:
        """Return the weights in `outputs` that the L2 penalty applies to, as one row per layer."""
        return outputs[..., self.optimal_model.active_mask, :-1].reshape(*outputs.shape[:-2], -1)

    def _compute_ray_directions(self) -> FloatArray:
        """Return directions that are uniform after whitening, so most follow the flattest axis."""
        a = softmax(self._z)
        changes = (
            self._z_directions - (a * self._z_directions).sum(axis=1, keepdims=True)
        ).reshape(2, -1)
        # Approximates √Hessian. Confident points get a small weight, as they do farther out.
        root = changes * np.sqrt((a.ravel() + 0.003) / a.shape[1])
        root = np.hstack([root, math.sqrt(self.l2) * self._get_penalized_weights(self._directions)])
        norms = np.linalg.norm(root, axis=1, keepdims=True)
        norms[norms == 0] = 1
        rotation, singular_values, _ = np.linalg.svd(root / norms, full_matrices=False)
        angles = np.linspace(0, 2 * np.pi, RAY_COUNT, endpoint=False)
        circle = np.array([np.cos(angles), np.sin(angles)])
        rays: FloatArray = (
            rotation / np.where(singular_values > 1e-12, singular_values, 1) @ circle / norms
        )
        return rays


# Cached for the lifetime of the points, since every animation frame requests it.
_landscape_cache: WeakKeyDictionary[LabeledPoints, tuple[object, LossLandscape]] = (
    WeakKeyDictionary()
)


def get_cached_landscape(
    problem: TrainingProblem, model: Model, axes: Axes | None
) -> LossLandscape | None:
    key, landscape = _landscape_cache.get(problem.points, (None, None))
    return landscape if key == get_landscape_cache_key(problem, model, axes) else None


def compute_landscape(
    problem: TrainingProblem,
    model: Model,
    axes: Axes | None,
    progress: ProgressCallback = ignore_progress,
) -> LossLandscape:
    """Return the landscape over `axes` with its contours traced. Too slow for the GUI thread."""
    if not (landscape := get_cached_landscape(problem, model, axes)):
        landscape = LossLandscape(problem, model, validate_axes(model, axes), progress)
        _ = landscape.contour_levels
        _landscape_cache[problem.points] = get_landscape_cache_key(problem, model, axes), landscape
    return landscape


def compute_preview_landscape(
    problem: TrainingProblem, model: Model, axes: Axes | None, progress: ProgressCallback
) -> LossLandscape:
    """Return a landscape to show while `compute_landscape` waits for the solver."""
    landscape = LossLandscape(problem, model, validate_axes(model, axes), progress, is_preview=True)
    _ = landscape.contour_levels
    return landscape


def _guess_solution(objective: Objective, model: Model) -> Solution:
    """Return the weights of `model` or zeros, whichever has the lower value of `objective`."""
    zeros = objective.evaluate_theta(np.zeros(len(objective.l2)))
    with np.errstate(all="ignore"):  # the weights may have diverged
        current = objective.evaluate_model(model)
    best = current if current.value < zeros.value else zeros
    return Solution([best], is_separated=False, is_optimum=False)


def validate_axes(model: Model, axes: Axes | None) -> Axes | None:
    """Return `axes` if they name two different weights of active classes, or else None."""
    if axes is None:
        return None
    first_label, first_column, second_label, second_column = axes
    classes = model.active_classes.tolist()
    columns = range(model.output_layer.shape[1])
    if not (
        first_label in classes
        and second_label in classes
        and first_column in columns
        and second_column in columns
    ):
        return None
    if len(classes) == 2:
        first_label = classes[1]
        second_label = classes[1]
    return (
        None
        if (first_label, first_column) == (second_label, second_column)
        else (first_label, first_column, second_label, second_column)
    )


def _choose_default_axes(model: Model, x: FloatArray) -> Axes:
    """Return w₁ and w₂ of one class, with b replacing a weight whose input is constant."""
    label = int(model.active_classes[len(model.active_classes) // 2])
    varying = np.flatnonzero(np.ptp(x[:2], axis=1)).tolist() or [0]
    columns = [*varying, len(x)]
    return label, columns[0], label, columns[1]


def get_landscape_cache_key(problem: TrainingProblem, model: Model, axes: Axes | None) -> object:
    """Return what a landscape depends on besides the points. It excludes the current weights."""
    return (
        problem.settings.l2,
        model.degree,
        _is_standardized(problem),
        model.active_mask.tobytes(),
        axes,
    )


def _is_standardized(problem: TrainingProblem) -> bool:
    return problem.settings.standardize and problem.settings.optimizer_type.uses_standardize_setting


def _sample_points(points: LabeledPoints) -> LabeledPoints:
    """Return a stratified sample of the training points that includes every class."""
    indices = points.training_indices
    if len(indices) > SAMPLE_SIZE:
        sorted_indices = indices[np.argsort(points.labels[indices], kind="stable")]
        _, class_starts = np.unique(points.labels[sorted_indices], return_index=True)
        sample_positions = np.linspace(0, len(indices) - 1, SAMPLE_SIZE).astype(int)
        sample_positions[np.searchsorted(sample_positions, class_starts)] = class_starts
        indices = sorted_indices[np.union1d(sample_positions, class_starts)]
    return LabeledPoints(
        points.x[:, indices],
        points.labels[indices],
        points.point_ids[indices],
        points.test_mask[indices],
    )
