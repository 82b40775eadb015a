"""A replay of the key's training under one update rule, extended on demand."""

from array import array
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cached_property
from typing import override

import numpy as np

from visualizer.analysis.report import get_weights_and_bias
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.grading.variants import FIXED_RATE_OPTIMIZERS, UpdateRule
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.features import AXIS_ORIGIN, shift_weights
from visualizer.model.objective import Evaluation, Objective
from visualizer.model.optimizers import get_batch_indices
from visualizer.model.softmax import one_hot
from visualizer.model.training.problem import ObjectiveCache
from visualizer.model.training.run import TrainingRun

MAX_UNSHIFTED_LOGIT = 300  # exp neither overflows nor underflows below this magnitude
POLL_INTERVAL = 16  # steps between checks for cancellation
_NO_LOSSES = np.empty(0)
_NO_PREDICTIONS = np.empty(0, int)
_NO_ERRORS = np.empty(0, bool)


def get_weight_matrix(model: Model) -> FloatArray:
    """Return [W b] of the active classes in axis units, or an empty array with hidden layers."""
    weights, bias = get_weights_and_bias(model)
    if weights is None or bias is None:
        return np.empty((0, 0))
    return np.column_stack([weights, bias])[model.active_mask]


class _GradientObjective(Objective):
    """The objective of a linear model, without the predictions that a replay never reads.

    A class's diagnoses take about a dozen replays, whose time is mostly numpy's call overhead.
    """

    @cached_property
    def _mean_inputs(self) -> FloatArray:
        """The inputs, of shape (m, n + 1), divided by m."""
        return np.ascontiguousarray(self.points.x.T) / len(self.points.labels)

    @cached_property
    def _target_term(self) -> FloatArray:
        """Y Xᵀ / m, flattened: the part of the gradient that does not depend on the weights."""
        term: FloatArray = one_hot(self.points.labels, self.shapes[0][0]) @ self._mean_inputs
        return term.ravel()

    @cached_property
    def _max_squared_norm(self) -> float:
        return float(np.square(self.points.x).sum(axis=0).max())

    @override
    def evaluate_theta(self, theta: FloatArray, with_hessian: bool = False) -> Evaluation:
        weights = theta.reshape(self.shapes[0])
        logits = weights.dot(self.points.x)
        shift_sum = 0.0
        if theta.dot(theta) * self._max_squared_norm > MAX_UNSHIFTED_LOGIT**2:
            shifts = np.maximum.reduce(logits)
            logits -= shifts
            shift_sum = float(shifts.sum())
        probabilities = np.exp(logits, out=logits)
        totals = np.add.reduce(probabilities)
        probabilities /= totals
        log_total_sum = float(np.add.reduce(np.log(totals))) + shift_sum
        loss = log_total_sum / len(totals) - float(theta.dot(self._target_term))
        penalty_gradient = self.l2 * theta
        gradient = probabilities.dot(self._mean_inputs).ravel() - self._target_term
        return Evaluation(
            self.scaling.unscale_layers([weights]) if self.scaling else [weights],
            theta,
            loss,
            value=loss + float(penalty_gradient.dot(theta)) / 2,
            gradient=gradient + penalty_gradient,
            gradient_max_norm=np.nan,
            hessian=None,
            losses=_NO_LOSSES,
            predictions=_NO_PREDICTIONS,
            misclassified=_NO_ERRORS,
        )


class Replay:
    """The losses at every step of a run that starts from the initial weights of `run`."""

    def __init__(
        self, run: TrainingRun, rule: UpdateRule, poll: Callable[[], None], history_length: int = 0
    ) -> None:
        """Keep the weights of the first `history_length` steps. `poll` may cancel a replay."""
        self._rule = rule
        self._poll = poll
        self._history_length = history_length
        self._final_step = run.step
        self._settings = run.settings
        self._point_count = run.points.training_count
        self._degree = run.model.degree
        self._is_linear = run.model.is_linear
        initial_model = run.history.checkpoints[0].model
        task = replace(run.problem, settings=replace(run.settings, l2=rule.l2))
        objective = replace(ObjectiveCache(task, run.model).train, float32=False)
        width = run.model.output_layer.shape[1]
        self._bias_indices = slice(width - 1, None, width)
        if rule.penalizes_bias:
            objective.l2[self._bias_indices] = rule.l2
        if run.model.is_linear and run.settings.optimizer in FIXED_RATE_OPTIMIZERS:
            objective = _GradientObjective(
                **{field.name: getattr(objective, field.name) for field in fields(objective)}
            )
        self._objective = objective
        self._optimizer = run.settings.optimizer_type()
        self._evaluation = objective.evaluate_model(
            replace(initial_model, active_mask=run.model.active_mask)
        )
        self._losses = array("d")
        self._penalties = array("d")
        self._has_diverged = False
        self._weight_history: list[FloatArray] = []
        self._final_weights: FloatArray | None = None
        self._record_step()

    def get_losses(self, steps: IntArray) -> FloatArray:
        """Return the loss and the penalty at each of `steps` (n × 2), or inf after an overflow."""
        self._extend_to(int(steps.max()))
        losses = np.empty((len(steps), 2))
        for column, values in enumerate((self._losses, self._penalties)):
            losses[:, column] = np.frombuffer(values).take(steps, mode="clip")
        losses[steps >= len(self._losses)] = np.inf
        return losses

    def get_final_weights(self) -> FloatArray | None:
        """Return [W b] at the key's last step, or None if the run overflows before it."""
        self._extend_to(self._final_step)
        return self._final_weights

    def get_weight_history(self) -> FloatArray:
        """Return [W b] at each of the first `history_length` steps."""
        self._extend_to(self._history_length - 1)
        return self._convert_to_axis_units(np.array(self._weight_history))

    def _convert_to_axis_units(self, weights: FloatArray) -> FloatArray:
        """Convert `weights`, of shape (..., C, n + 1), from the origin of the objective."""
        rows = weights.reshape(-1, weights.shape[-1])
        shifted = shift_weights(rows, self._degree, self._objective.origin, AXIS_ORIGIN)
        return shifted.reshape(weights.shape)

    def _extend_to(self, step: int) -> None:
        with np.errstate(all="ignore"):
            while len(self._losses) <= step and not self._has_diverged:
                if len(self._losses) % POLL_INTERVAL == 0:
                    self._poll()
                self._take_step()

    def _take_step(self) -> None:
        evaluation = self._evaluation
        settings = self._settings
        if self._optimizer.uses_batches:
            step = len(self._losses) - 1
            batch = get_batch_indices(step, self._point_count, settings.batch_size, settings.seed)
            evaluation = self._objective.with_subset(batch).evaluate(evaluation.layers)
        if self._rule.gradient_factor != 1 or not self._rule.updates_bias:
            gradient = self._rule.gradient_factor * evaluation.gradient
            if not self._rule.updates_bias:
                gradient[self._bias_indices] = 0
            evaluation = evaluation._replace(gradient=gradient)
        self._evaluation, self._optimizer = self._optimizer.take_step(
            self._objective, evaluation, self._rule.learning_rate
        )
        self._has_diverged = not self._evaluation.value < MAX_WEIGHT
        if not self._has_diverged:
            self._record_step()

    def _record_step(self) -> None:
        step = len(self._losses)
        evaluation = self._evaluation
        self._losses.append(evaluation.loss)
        self._penalties.append(evaluation.value - evaluation.loss)
        if step < self._history_length:
            self._weight_history.append(evaluation.layers[0])
        if step == self._final_step and self._is_linear:
            self._final_weights = self._convert_to_axis_units(evaluation.layers[0])
