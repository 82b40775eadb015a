"""Intermediate values of softmax, the loss and a training step, in axis units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.number_formatting import ZERO_TOLERANCE
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.features import AXIS_ORIGIN, build_shift_matrix, compute_polynomial_features
from visualizer.model.layers import unflatten_layers
from visualizer.model.scaling import Scaling
from visualizer.model.softmax import cross_entropy, one_hot, softmax
from visualizer.model.training.run import TrainingRun
from visualizer.scene.calculator import CalculatorState
from visualizer.scene.dataset import PointClass
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import Point

FINITE_DIFFERENCE_STEP = 0.01


@dataclass(frozen=True)
class SoftmaxBreakdown:
    """The intermediate values of softmax for one input."""

    classes: Sequence[PointClass]
    z: FloatArray
    true_row: int | None = None
    x: Sequence[float] = ()
    weights: FloatArray | None = None  # [W b], if z is a linear function of `inputs`
    degree: int = 1

    @classmethod
    def from_position(cls, scene: Scene, position: Point) -> Self | None:
        """Evaluate `scene` at `position`. Return None without weights or active classes."""
        model = scene.run.model
        dataset = scene.dataset
        if scene.run.needs_initialization or not model.active_mask.any():
            return None
        labels = np.unique(dataset.get_labels_at(position))
        return cls(
            [dataset.classes[label] for label in model.active_classes],
            model.compute_logits(np.array(position, float)[:, None])[:, 0],
            int(model.class_to_row[labels[0]]) if len(labels) == 1 else None,
            position,
            get_display_weights(scene.run)[model.active_mask] if model.is_linear else None,
            model.degree,
        )

    @classmethod
    def from_calculator(cls, calculator: CalculatorState) -> Self:
        z = np.add(calculator.z, calculator.shift, dtype=float)
        image = calculator.image
        if image and not calculator.shift:
            weights = np.array(image.weights)
            return cls(calculator.classes, z, calculator.true_class, image.pixels, weights)
        return cls(calculator.classes, z, calculator.true_class)

    @property
    def inputs(self) -> list[float]:
        """The polynomial features of `x`, which equal `x` at degree 1."""
        inputs: list[float] = compute_polynomial_features(
            np.array(self.x, float), self.degree
        ).tolist()
        return inputs

    @cached_property
    def a(self) -> FloatArray:
        return softmax(self.z)

    @property
    def log_sum_exp(self) -> float:
        """ln Σ exp(z), computed directly because the sum itself may overflow."""
        return float(np.logaddexp.reduce(self.z))

    @property
    def logit_shares(self) -> FloatArray:
        """z / Σz, the naive alternative to softmax. It is NaN if Σz is 0."""
        total = self.z.sum()
        return self.z / total if abs(total) > ZERO_TOLERANCE else np.full(len(self.z), np.nan)

    @property
    def loss_slopes(self) -> FloatArray:
        """ΔL / Δz, as `FINITE_DIFFERENCE_STEP` is added to each logit. Empty without a label."""
        if self.loss_breakdown is None:
            return np.empty(0)
        class_count = len(self.z)
        perturbed = LossBreakdown.from_logits(
            self.z[:, None] + FINITE_DIFFERENCE_STEP * np.eye(class_count),
            np.full(class_count, self.true_row),
        )
        return (perturbed.losses - self.loss_breakdown.losses) / FINITE_DIFFERENCE_STEP

    @cached_property
    def loss_breakdown(self) -> LossBreakdown | None:
        if self.true_row is None:
            return None
        return LossBreakdown.from_logits(self.z[:, None], np.array([self.true_row]))


class LossBreakdown(NamedTuple):
    """The cross-entropy terms of m points. Matrices have shape (C, m), and `losses` (m,)."""

    z: FloatArray
    y: FloatArray
    a: FloatArray
    dz: FloatArray
    losses: FloatArray

    @classmethod
    def from_logits(cls, z: FloatArray, true_rows: IntArray) -> LossBreakdown:
        y = one_hot(true_rows, len(z))
        a = softmax(z)
        return cls(z, y, a, a - y, cross_entropy(z, a, y))

    @classmethod
    def from_points(cls, run: TrainingRun, indices: IntArray) -> LossBreakdown:
        model = run.model
        points = run.points
        return cls.from_logits(
            model.compute_logits(points.x[:, indices]), model.class_to_row[points.labels[indices]]
        )


class StepBreakdown(NamedTuple):
    """The next training step. Its matrices are [W b] of the softmax layer.

    They are in axis units, unless the user has enabled standardization.
    """

    before: TrainingRun
    after: TrainingRun

    @classmethod
    def from_run(
        cls, run: TrainingRun, progress: ProgressCallback = ignore_progress
    ) -> StepBreakdown:
        before = run.discard_later_steps()
        return cls(before, before.take_step(progress))

    @property
    def point_indices(self) -> IntArray:
        """The indices of the points in the step's batch."""
        training_indices = self.before.points.training_indices
        batch_indices = self.before.batch_indices
        return training_indices if batch_indices is None else training_indices[batch_indices]

    @property
    def scaling(self) -> Scaling | None:
        run = self.before
        uses_scaling = run.settings.optimizer_type.uses_standardize_setting and run.model.is_linear
        return run.problem.scaling if uses_scaling else None

    @property
    def weights(self) -> tuple[FloatArray, FloatArray]:
        """[W b] before and after the step."""
        if scaling := self.scaling:
            before, after = (
                _snap_to_zero(
                    scaling.scale_layers(run.model.get_active_layers(run.problem.origin))[-1]
                )
                for run in self
            )
        else:
            before, after = (get_display_weights(run)[run.model.active_mask] for run in self)
        return before, after

    @property
    def gradient(self) -> FloatArray:
        """The gradient with respect to [W b], including the L2 penalty."""
        run = self.before
        objective = self.before.metrics.objective
        gradient = unflatten_layers(run.step_evaluation.gradient, objective.shapes)
        if self.scaling:
            return _snap_to_zero(gradient[-1])
        if objective.scaling:
            gradient = objective.scaling.unscale_gradient(gradient)
        shift = build_shift_matrix(run.model.degree, AXIS_ORIGIN, objective.origin)
        gradient[0] = gradient[0] @ shift.T
        return _snap_to_zero(gradient[-1], _get_input_magnitudes(run))

    @property
    def optimizer_state(self) -> dict[str, FloatArray]:
        """The optimizer's state vectors after the step, by name, in the shape of [W b]."""
        if self.after.step == self.before.step:
            return {}
        shapes = self.before.metrics.objective.shapes
        vectors = self.after.checkpoint.optimizer.get_state_vectors()
        return {name: unflatten_layers(vector, shapes)[-1] for name, vector in vectors.items()}


def get_display_weights(run: TrainingRun) -> FloatArray:
    """Return [W b] of the softmax layer of `run`, with rounding errors near 0 set to 0."""
    return _snap_to_zero(run.model.output_layer, 1 / _get_input_magnitudes(run))


def _snap_to_zero(values: FloatArray, unit: FloatArray | float = 1) -> FloatArray:
    """Return `values` with 0 for magnitudes below `ZERO_TOLERANCE * unit`."""
    return np.where(np.abs(values) < ZERO_TOLERANCE * unit, 0, values)


def _get_input_magnitudes(run: TrainingRun) -> FloatArray | float:
    """Return the typical magnitude of the input that each column of [W b] multiplies."""
    if not (run.model.is_linear and run.points.training_count):
        return 1
    scaling = run.problem.axis_scaling
    return np.append(np.abs(scaling.center) + scaling.scale, 1)


def compute_confusion_matrix(run: TrainingRun, use_test_points: bool) -> IntArray:
    """Return the (C, C) counts of training or test points. Rows are true classes."""
    class_count = len(run.model.active_mask)
    cells = run.points.labels.astype(np.uint16) * class_count + run.metrics.predictions
    if run.points.has_test_points:
        cells = cells[run.points.test_mask == use_test_points]
    return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)
