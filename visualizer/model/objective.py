"""The objective that training minimizes, J + (λ/2)‖W‖², and its derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.chunked_points import ChunkedPoints
from visualizer.model.classifier import Model
from visualizer.model.features import AXIS_ORIGIN, Origin
from visualizer.model.hessian_operator import HessianOperator
from visualizer.model.layers import (
    MAX_NARROW_INPUTS,
    LayerShapes,
    backward,
    flatten_layers,
    forward,
    unflatten_layers,
)
from visualizer.model.scaling import Scaling
from visualizer.model.softmax import (
    compute_hessian,
    cross_entropy,
    one_hot,
    predict_classes,
    softmax,
)

MAX_WEIGHTS_FOR_CHEAP_HESSIAN = 200


def compute_loss_and_derivatives(
    layers: Sequence[FloatArray], x: FloatArray, labels: IntArray, with_hessian: bool
) -> tuple[FloatArray, IntArray, FloatArray, FloatArray | float]:
    """Return each point's loss and predicted class, and the gradient and Hessian of ΣL."""
    z, inputs = forward(layers, x)
    a = softmax(z)
    y = one_hot(labels, len(z))
    dz = a - y
    gradient = flatten_layers(backward(layers, inputs, dz))
    hessian = compute_hessian(a, x) if with_hessian else 0
    return cross_entropy(z, a, y), predict_classes(z), gradient, hessian


def compute_gradient(layers: Sequence[FloatArray], x: FloatArray, labels: IntArray) -> FloatArray:
    """Return only the gradient of ΣL, for a step whose loss is not needed."""
    z, inputs = forward(layers, x)
    dz = softmax(z) - one_hot(labels, len(z))
    return flatten_layers(backward(layers, inputs, dz))


class Evaluation(NamedTuple):
    """The objective at one set of weights."""

    layers: Sequence[FloatArray]  # the weights, for unscaled features about the objective's origin
    theta: FloatArray  # the optimizer's parameters: one vector, for the scaled inputs
    loss: float  # J
    value: float  # J plus the penalty
    gradient: FloatArray  # of `value`, with respect to θ
    gradient_max_norm: float  # the gradient's largest absolute entry
    hessian: FloatArray | HessianOperator | None  # of `value`, if `with_hessian` was set
    losses: FloatArray  # L of each point
    predictions: IntArray
    misclassified: BoolArray

    @property
    def max_loss(self) -> float:
        return float(self.losses.max(initial=0))

    @property
    def accuracy(self) -> float:
        return 1 - int(np.count_nonzero(self.misclassified)) / max(len(self.misclassified), 1)


@dataclass(frozen=True, eq=False)
class Objective:
    """The objective on a set of points, as a function of the weights."""

    points: ChunkedPoints
    shapes: LayerShapes
    l2: FloatArray  # λ for each entry of θ, which is 0 for a bias
    scaling: Scaling | None = None  # already applied to the inputs in `points`
    float32: bool = False
    origin: Origin = AXIS_ORIGIN  # of the polynomial features

    @property
    def is_matrix_free(self) -> bool:
        """Whether there are too many inputs to form the Hessian as a matrix."""
        return len(self.points.x) > MAX_NARROW_INPUTS

    @property
    def has_cheap_hessian(self) -> bool:
        """Whether to evaluate a trial step with its Hessian, which is wasted if the step fails."""
        return self.is_matrix_free or len(self.l2) <= MAX_WEIGHTS_FOR_CHEAP_HESSIAN

    def evaluate_model(self, model: Model) -> Evaluation:
        """Evaluate the active layers of `model`, converted to this objective's origin."""
        return self.evaluate(model.get_active_layers(self.origin))

    def evaluate(self, layers: Sequence[FloatArray], with_hessian: bool = False) -> Evaluation:
        """Return the objective's value and derivatives at `layers`, which take unscaled inputs."""
        scaled_layers = self._scale_layers(layers)
        with_matrix = with_hessian and not self.is_matrix_free
        function = partial(compute_loss_and_derivatives, with_hessian=with_matrix)
        chunks = self.points.map_chunks(function, scaled_layers, self.float32)
        losses, predictions, gradients, hessians = zip(*chunks, strict=True)

        m = len(self.points)
        theta = flatten_layers(scaled_layers)
        all_losses = np.concatenate(losses)
        all_predictions = np.concatenate(predictions)
        loss = float(all_losses.sum(dtype=float)) / m
        gradient = self._combine_gradients(gradients, m, theta)
        penalty = float(self.l2 @ theta**2) / 2
        hessian: FloatArray | HessianOperator | None = None
        if with_matrix:
            hessian = np.add.reduce(hessians, dtype=float) / m + np.diag(self.l2)
        elif with_hessian:
            hessian = HessianOperator(self.points, scaled_layers[0], self.l2[: len(self.points.x)])
        return Evaluation(
            layers,
            theta,
            loss,
            value=loss + penalty,
            gradient=gradient,
            gradient_max_norm=float(np.abs(gradient).max()),
            hessian=hessian,
            losses=all_losses,
            predictions=all_predictions,
            misclassified=all_predictions != self.points.labels,
        )

    def evaluate_theta(self, theta: FloatArray, with_hessian: bool = False) -> Evaluation:
        """Evaluate `theta` via the unscaled weights that a model stores, so replays are exact."""
        return self.evaluate(self.convert_theta_to_layers(theta), with_hessian)

    def compute_theta_and_gradient(
        self, layers: Sequence[FloatArray], batch: IntArray | None
    ) -> tuple[FloatArray, FloatArray]:
        """Return those two fields of `evaluate(layers)`, on the points at `batch` or on all."""
        points = self.points if batch is None else self.points.select_subset(batch)
        scaled_layers = self._scale_layers(layers)
        gradients = points.map_chunks(compute_gradient, scaled_layers, self.float32)
        theta = flatten_layers(scaled_layers)
        return theta, self._combine_gradients(gradients, len(points), theta)

    def convert_theta_to_layers(self, theta: FloatArray) -> list[FloatArray]:
        """Return the layers, for unscaled inputs, that the vector `theta` stands for."""
        layers = unflatten_layers(theta, self.shapes)
        return self.scaling.unscale_layers(layers) if self.scaling else layers

    def with_subset(self, indices: IntArray) -> Self:
        """Return the same objective on the points at `indices`."""
        return replace(self, points=self.points.select_subset(indices))

    def _scale_layers(self, layers: Sequence[FloatArray]) -> Sequence[FloatArray]:
        return self.scaling.scale_layers(layers) if self.scaling else layers

    def _combine_gradients(
        self, chunk_gradients: Sequence[FloatArray], m: int, theta: FloatArray
    ) -> FloatArray:
        gradient: FloatArray = np.add.reduce(chunk_gradients, dtype=float) / m + self.l2 * theta
        return gradient
