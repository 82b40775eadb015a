"""The losses and predictions of one model."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.features import AXIS_ORIGIN
from visualizer.model.objective import Evaluation, Objective
from visualizer.model.training.problem import ObjectiveCache

_EMPTY = np.empty(0)
NO_POINTS = Evaluation(
    (), _EMPTY, 0, 0, _EMPTY, 0, None, _EMPTY, _EMPTY.astype(int), _EMPTY.astype(bool)
)


class ModelMetrics:
    """A model's losses and predictions, computed lazily.

    They need a pass over every point. Deferring it makes an edit cheap, and lets the window compute
    them on a worker thread.
    """

    def __init__(
        self,
        objectives: ObjectiveCache,
        model: Model,
        float64: bool,
        train: Evaluation | None = None,
    ) -> None:
        """Store the arguments. Pass `train` if an optimizer has already evaluated `model`."""
        self.objectives = objectives
        self.model = model
        self.float64 = float64
        self._points = objectives.problem.points
        self._precomputed_train = train

    @property
    def is_computed(self) -> bool:
        return "misclassified" in vars(self)

    def compute_metrics(self) -> None:
        _ = self.misclassified

    @property
    def objective(self) -> Objective:
        objective = self.objectives.train
        return replace(objective, float32=False) if self.float64 else objective

    @cached_property
    def train(self) -> Evaluation:
        if not self._points.training_count:
            return NO_POINTS
        if self._precomputed_train:
            return self._precomputed_train
        evaluation = self.objective.evaluate_model(self.model)
        if self.model.centered and self.objective.origin == AXIS_ORIGIN:
            # The optimizer needs θ and the gradient in axis units, where logits can be inaccurate.
            accurate = self.objectives.robust.evaluate_model(self.model)
            return accurate._replace(
                layers=evaluation.layers, theta=evaluation.theta, gradient=evaluation.gradient
            )
        return evaluation

    @cached_property
    def test(self) -> Evaluation | None:
        if not self._points.has_test_points:
            return None
        return self.objectives.get_test_objective(self.model.origin).evaluate_model(self.model)

    @property
    def losses(self) -> FloatArray:
        """The loss of every point, in the training set or the test set."""
        test_mask = self._points.test_mask
        losses = np.empty(len(test_mask))
        losses[~test_mask] = self.train.losses
        if self.test:
            losses[test_mask] = self.test.losses
        return losses

    @cached_property
    def predictions(self) -> IntArray:
        """The predicted label of every point, in the training set or the test set."""
        rows = self.train.predictions
        test_mask = self._points.test_mask
        if self.test:
            rows = np.empty(len(test_mask), rows.dtype)
            rows[test_mask] = self.test.predictions
            rows[~test_mask] = self.train.predictions
        if self.model.active_mask.all():
            return rows
        return self.model.active_classes.astype(np.uint8).take(rows)

    @cached_property
    def misclassified(self) -> BoolArray:
        """A mask of the misclassified points. It is all false while every logit is zero."""
        is_misclassified: BoolArray = self.predictions != self._points.labels
        return (
            is_misclassified if self.model.has_nonzero_output else np.zeros_like(is_misclassified)
        )
