"""An immutable training run: every step, edit and rewind returns a new `TrainingRun`.

So any run can be drawn, saved, kept for undo or passed to another thread without copying.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.features import Origin
from visualizer.model.objective import Evaluation
from visualizer.model.optimizer import Optimizer
from visualizer.model.optimizers import FixedRateOptimizer, get_batch_indices
from visualizer.model.training import convergence
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.history import Checkpoint, TrainingHistory
from visualizer.model.training.metrics import ModelMetrics
from visualizer.model.training.point_log import PointLog
from visualizer.model.training.problem import LabeledPoints, ObjectiveCache, TrainingProblem
from visualizer.model.training.settings import Settings

# Past this size, weights are counted as having diverged; their squares are still finite.
MAX_WEIGHT = 1e100
DIVERGENCE_CHECK_INTERVAL = 20  # among skipped steps


@dataclass(frozen=True, eq=False)
class TrainingRun:
    """The displayed checkpoint, its metrics, and the history that contains it."""

    checkpoint: Checkpoint
    metrics: ModelMetrics
    history: TrainingHistory
    stop_reason: StopReason | None = None  # None unless training has stopped
    resumed_at_step: int = 0  # the step from which stall detection counts

    @classmethod
    def from_problem(cls, problem: TrainingProblem, class_count: int) -> Self:
        initial_checkpoint = Checkpoint(
            0,
            Model.create_zeros(problem.get_layer_shapes(class_count), problem.settings.degree),
            problem.settings.optimizer_type(),
        )
        checkpoint, metrics = _evaluate_checkpoint(initial_checkpoint, problem)
        return cls(checkpoint, metrics, TrainingHistory.from_checkpoint(checkpoint, metrics))

    @classmethod
    def from_checkpoint(
        cls, problem: TrainingProblem, checkpoint: Checkpoint, history: TrainingHistory
    ) -> Self:
        """Create a run with the weights of `checkpoint`, evaluated on the points of `problem`."""
        return cls(
            *_evaluate_checkpoint(checkpoint, problem), history, resumed_at_step=checkpoint.step
        )

    @property
    def problem(self) -> TrainingProblem:
        return self.metrics.objectives.problem

    @property
    def points(self) -> LabeledPoints:
        return self.problem.points

    @property
    def settings(self) -> Settings:
        return self.problem.settings

    @property
    def step(self) -> int:
        return self.checkpoint.step

    @property
    def model(self) -> Model:
        return self.checkpoint.model

    @property
    def train_evaluation(self) -> Evaluation:
        return self.metrics.train

    @property
    def test_evaluation(self) -> Evaluation | None:
        return self.metrics.test

    @property
    def misclassified(self) -> BoolArray:
        return self.metrics.misclassified

    @property
    def last_step(self) -> int:
        return self.history.last_step

    @property
    def is_rewound(self) -> bool:
        return self.step < self.last_step

    @property
    def is_untrained(self) -> bool:
        return self.step == 0 and self.model.is_uninitialized

    @property
    def needs_initialization(self) -> bool:
        """Whether random initialization is still pending. Until then, the run has no metrics."""
        return self.is_untrained and self.settings.has_random_initialization and not self.is_rewound

    @property
    def last_step_settings(self) -> Settings:
        """The settings that the last step used, regardless of later changes."""
        return self.history.settings or self.settings

    @property
    def can_train(self) -> bool:
        return self.points.training_count > 0 and len(self.model.active_classes) > 1

    @property
    def chance_loss(self) -> float:
        """ln C: the loss of a model that gives every class the same probability."""
        return math.log(max(len(self.model.active_classes), 1))

    @property
    def batch_indices(self) -> IntArray | None:
        """The indices of the next step's training points, or None if it uses them all."""
        return self._get_batch_indices(self.step)

    @cached_property
    def step_evaluation(self) -> Evaluation:
        """The evaluation whose gradient the next step follows."""
        if (batch := self.batch_indices) is None:
            return self.train_evaluation
        return self.metrics.objective.with_subset(batch).evaluate_model(self.model)

    @cached_property
    def needs_convergence_check(self) -> bool:
        """Whether the next step will be compared with the optimum, or at least may be the last."""
        return self._tolerance is not None or self._has_stalled

    @cached_property
    def at_displayed_step(self) -> TrainingRun:
        """The run with the points of the displayed step, if they have changed and are logged."""
        if not self.is_rewound or self.points is not self.history.point_log.latest_points:
            return self
        points = self.history.point_log.get_points_at_step(self.step)
        if points is None or points is self.points:
            return self
        return self.from_checkpoint(
            replace(self.problem, points=points),
            self.history.get_checkpoint(self.step),
            self.history,
        )

    def initialize_weights(self) -> Self:
        """Return the run with random initial weights, if `needs_initialization` is true."""
        if not (self.needs_initialization and self.points.training_count):
            return self
        layers = self.problem.create_initial_layers(len(self.model.active_classes))
        return self.apply_edit(
            self.problem, self.model.with_active_layers(layers, self.problem.origin)
        )

    def take_step(self, progress: ProgressCallback = ignore_progress) -> Self:
        """Return the run after one step, or at this step and `DIVERGED` if the step overflows.

        If the convergence check runs the solver, that reports to `progress`, which can cancel it.
        """
        run = self.discard_later_steps().initialize_weights()
        optimizer = run.checkpoint.optimizer
        if run._has_reached_optimum(progress):
            optimizer = optimizer.reset_after_convergence()
        with np.errstate(all="ignore"):
            objective = run.metrics.objective
            evaluation = run.step_evaluation
            next_evaluation, optimizer = optimizer.take_step(objective, evaluation, run.settings.lr)
        if _has_diverged(next_evaluation):
            return replace(run, stop_reason=StopReason.DIVERGED)
        next_run = run._append_step(next_evaluation, optimizer, objective.origin)
        if run._has_stalled or (run._tolerance and next_run._has_reached_optimum(progress)):
            return next_run.determine_stop_reason(progress)
        return next_run

    def skip_steps(self, count: int, progress: ProgressCallback = ignore_progress) -> Self:
        """Return the run after `count` steps, of which only the last is evaluated and recorded.

        The weights equal those from `take_step`. Return the run unchanged if the steps diverge, or
        if the optimizer needs the loss of each step.
        """
        run = self.discard_later_steps().initialize_weights()
        optimizer = run.checkpoint.optimizer
        if not (isinstance(optimizer, FixedRateOptimizer) and run.can_train and count > 0):
            return self
        objective = run.metrics.objective
        layers = run.model.get_active_layers(objective.origin)
        lr = run.settings.lr
        with np.errstate(all="ignore"):
            for index in range(count):
                batch = run._get_batch_indices(run.step + index)
                theta, gradient = objective.compute_theta_and_gradient(layers, batch)
                theta, optimizer = optimizer.update_theta(theta, gradient, lr)
                layers = objective.convert_theta_to_layers(theta)
                if index % DIVERGENCE_CHECK_INTERVAL == 0 and not _are_weights_in_range(layers):
                    return self
                progress(index / count)
            evaluation = objective.evaluate(layers)
        if _has_diverged(evaluation):
            return self
        return run._append_step(evaluation, optimizer, objective.origin, count)

    def solve_to_optimum(self, progress: ProgressCallback = ignore_progress) -> Self:
        """Return the run stopped at the optimum. An untrained run also records every iterate."""
        run = self.discard_later_steps().initialize_weights()
        solution = run.metrics.objectives.get_optimum(progress)
        fixes_misclassifications = (
            run.train_evaluation.misclassified.any()
            and not solution.final_evaluation.misclassified.any()
        )
        if (
            self.is_untrained
            or fixes_misclassifications
            or solution.final_evaluation.value < run.train_evaluation.value
        ):
            for evaluation in solution.path if self.is_untrained else solution.path[-1:]:
                run = run._append_step(
                    evaluation, run.settings.optimizer_type(), run.problem.robust_origin
                )
            history = replace(run.history, last_edit_step=run.step)
            # Reevaluate from the model, as after a rewind or in a reopened file.
            run = run._with_checkpoint(
                run.checkpoint, history if self.is_untrained else history.with_edit_marker()
            )
        return run.determine_stop_reason()

    def determine_stop_reason(self, progress: ProgressCallback = ignore_progress) -> Self:
        """Return the run stopped, with the reason that applies to its weights."""
        return replace(self, stop_reason=convergence.determine_stop_reason(self.metrics, progress))

    def clear_stop_reason(self) -> Self:
        return replace(self, stop_reason=None, resumed_at_step=self.step)

    def apply_edit(
        self, problem: TrainingProblem, model: Model | None = None, add_marker: bool = True
    ) -> Self:
        """Return the run continued from this step with a new `problem`, and `model` if given."""
        optimizer = self.checkpoint.optimizer
        optimizer_type = problem.settings.optimizer_type
        can_reuse_state = (
            type(optimizer) is optimizer_type
            and problem.settings.standardize == self.settings.standardize
        )
        if can_reuse_state and model is None:
            optimizer = optimizer.reset_after_edit()
        else:
            optimizer = optimizer_type()
        checkpoint, metrics = _evaluate_checkpoint(
            Checkpoint(self.step, model or self.model, optimizer), problem
        )
        history = self.history.truncate_after(self.step).with_last_step_replaced(
            checkpoint, metrics
        )
        return type(self)(
            checkpoint,
            metrics,
            history.with_edit_marker() if add_marker else history,
            None,
            self.step,
        )

    def with_classes(self, problem: TrainingProblem, old_labels: Sequence[int | None]) -> Self:
        """Return the run after classes were added or removed. See `Model.with_classes`."""
        run = self.apply_edit(
            problem, self.model.with_classes(old_labels), add_marker=None not in old_labels
        )
        *earlier_checkpoints, last_checkpoint = run.history.checkpoints
        checkpoints = [
            Checkpoint(step, model.with_classes(old_labels), type(optimizer)())
            for step, model, optimizer in earlier_checkpoints
        ]
        history = replace(run.history, checkpoints=(*checkpoints, last_checkpoint))
        active_labels = {
            label
            for checkpoint in earlier_checkpoints
            for label in checkpoint.model.active_classes.tolist()
        }
        if any(label >= len(old_labels) or old_labels[label] != label for label in active_labels):
            # The earlier steps can no longer be shown as they happened.
            history = replace(
                history, recorded_point_log=PointLog.from_points(problem.points, self.step)
            )
        return replace(run, history=history)

    def rewind_to_step(self, step: int) -> Self:
        """Return the run at the latest checkpoint not after `step`. Later steps are kept."""
        return self._with_checkpoint(self.history.get_checkpoint(step), self.history)

    def discard_later_steps(self) -> Self:
        """Return the run without the steps after the displayed one, ready to resume."""
        if not self.is_rewound:
            return self
        if self.step < self.history.last_edit_step:
            return self.apply_edit(self.problem)
        return replace(self, history=self.history.truncate_after(self.step))

    @property
    def _tolerance(self) -> float | None:
        return self.checkpoint.optimizer.tolerance if self.model.is_linear else None

    def _has_reached_optimum(self, progress: ProgressCallback) -> bool:
        return self._tolerance is not None and convergence.has_reached_optimum(
            self.metrics, self._tolerance, progress
        )

    @cached_property
    def _has_stalled(self) -> bool:
        steps_since_resume = self.step - self.resumed_at_step
        if self._tolerance and steps_since_resume < convergence.MIN_STEPS_BEFORE_STALL_CHECK:
            return False
        return convergence.has_stalled(self.history, self.checkpoint.optimizer, steps_since_resume)

    def _get_batch_indices(self, step: int) -> IntArray | None:
        settings = self.settings
        m = self.points.training_count
        if not (settings.optimizer_type.uses_batches and m):
            return None
        return get_batch_indices(step, m, settings.batch_size, settings.seed)

    def _with_checkpoint(self, checkpoint: Checkpoint, history: TrainingHistory) -> Self:
        has_same_active = np.array_equal(checkpoint.model.active_mask, self.model.active_mask)
        has_same_manual = np.array_equal(checkpoint.model.manual_mask, self.model.manual_mask)
        if not (has_same_active and has_same_manual):
            return self.from_checkpoint(self.problem, checkpoint, history)
        metrics = ModelMetrics(
            self.metrics.objectives, checkpoint.model, checkpoint.optimizer.needs_float64
        )
        return type(self)(checkpoint, metrics, history, None, checkpoint.step)

    def _append_step(
        self, next_evaluation: Evaluation, optimizer: Optimizer, origin: Origin, step_count: int = 1
    ) -> Self:
        model = self.model.with_active_layers(next_evaluation.layers, origin)
        checkpoint = Checkpoint(self.step + step_count, model, optimizer)
        float64 = optimizer.needs_float64
        cached_evaluation = next_evaluation if float64 == self.metrics.float64 else None
        metrics = ModelMetrics(
            self.metrics.objectives, checkpoint.model, float64, cached_evaluation
        )
        history = self.history.with_step(checkpoint, metrics)
        return type(self)(checkpoint, metrics, history, None, self.resumed_at_step)


def _are_weights_in_range(layers: Sequence[FloatArray]) -> bool:
    # Each layer multiplies the one before, so it is their product that must stay in range.
    return math.prod(float(np.abs(layer).max()) + 1 for layer in layers) < MAX_WEIGHT


def _has_diverged(evaluation: Evaluation) -> bool:
    return not (_are_weights_in_range(evaluation.layers) and evaluation.value < MAX_WEIGHT**2)


def _evaluate_checkpoint(
    checkpoint: Checkpoint, problem: TrainingProblem
) -> tuple[Checkpoint, ModelMetrics]:
    """Activate the classes that have points, and return the checkpoint and its metrics."""
    model = checkpoint.model.with_classes_activated(*problem.points.first_class_samples)
    optimizer = checkpoint.optimizer
    if not np.array_equal(model.active_mask, checkpoint.model.active_mask):
        optimizer = type(optimizer)()  # its state has the shape of the weights
    metrics = ModelMetrics(ObjectiveCache(problem, model), model, optimizer.needs_float64)
    return Checkpoint(checkpoint.step, model, optimizer), metrics
