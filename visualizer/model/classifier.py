"""The classifier: its weights in axis units, and the classes that are active in the softmax."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.features import (
    AXIS_ORIGIN,
    Origin,
    compute_polynomial_features,
    shift_weights,
)
from visualizer.model.layers import LayerShapes, append_ones_row, forward


class CenteredLayer(NamedTuple):
    """A first layer for the polynomial features of x − `origin`."""

    origin: Origin
    weights: FloatArray  # [W b]


@dataclass(frozen=True, eq=False)
class Model:
    """Weights in axis units, and the classes that are active in the softmax.

    A polynomial in axis units cannot be evaluated accurately far from zero. Training therefore also
    stores its first layer in `centered`, from which all logits are computed.
    """

    layers: tuple[FloatArray, ...]  # the last has a row for every class, active or not
    active_mask: BoolArray  # a class without points is inactive, or it would claim an empty region
    manual_mask: BoolArray  # rows that the user set, which are active even without points
    degree: int = 1  # of the polynomial features that the first layer takes
    centered: CenteredLayer | None = None  # the same polynomials as `layers[0]`

    @classmethod
    def create_zeros(cls, shapes: LayerShapes, degree: int = 1) -> Self:
        empty_mask = np.zeros(shapes[-1][0], bool)
        return cls(tuple(map(np.zeros, shapes)), empty_mask, empty_mask, degree)

    @property
    def is_linear(self) -> bool:
        """Whether the model has no hidden layers, so that J is convex."""
        return len(self.layers) == 1

    @property
    def has_linear_boundaries(self) -> bool:
        """Whether the logits are w₁x₁ + w₂x₂ + b."""
        return self.is_linear and self.output_layer.shape[1] == 3

    @property
    def is_uninitialized(self) -> bool:
        return not (self.manual_mask.any() or any(layer.any() for layer in self.layers))

    @property
    def has_nonzero_output(self) -> bool:
        """Whether the output layer is nonzero. While every logit is zero, nothing is predicted."""
        return bool(self.output_layer.any())

    @property
    def output_layer(self) -> FloatArray:
        """[W b] of the softmax layer."""
        return self.layers[-1]

    @cached_property
    def active_classes(self) -> IntArray:
        """The labels of the active classes, in the row order of `compute_logits`."""
        return np.flatnonzero(self.active_mask)

    @cached_property
    def class_to_row(self) -> IntArray:
        """The inverse of `active_classes`: each active label's row in `compute_logits`."""
        return (np.cumsum(self.active_mask) - 1).astype(np.uint8)

    @property
    def active_layers(self) -> list[FloatArray]:
        return [*self.layers[:-1], self.output_layer[self.active_mask]]

    @property
    def origin(self) -> Origin:
        """The origin of the features from which the logits are computed."""
        return self.centered.origin if self.centered else AXIS_ORIGIN

    def get_layers(self, origin: Origin) -> list[FloatArray]:
        """Return `layers`, with the first converted to the features about `origin`."""
        first_layer = self.layers[0]
        if origin != AXIS_ORIGIN:
            first_layer = self.centered.weights if self.centered else first_layer
            first_layer = shift_weights(first_layer, self.degree, self.origin, origin)
        return [first_layer, *self.layers[1:]]

    def get_active_layers(self, origin: Origin) -> list[FloatArray]:
        """Return `active_layers`, with the first converted to the features about `origin`."""
        *hidden, output = self.get_layers(origin)
        return [*hidden, output[self.active_mask]]

    def compute_inputs(self, x: FloatArray) -> FloatArray:
        """Return what `layers[0]` multiplies: the features of `x` in axis units, and ones."""
        return append_ones_row(compute_polynomial_features(x, self.degree))

    def compute_centered_inputs(self, x: FloatArray) -> FloatArray:
        """Return the features of `x` (2 × m) about `origin`, and a row of ones."""
        return append_ones_row(compute_polynomial_features(x, self.degree, self.origin))

    def compute_activations(self, x: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        """Return every class's logits at `x` (2 × m), and each layer's input in axis units."""
        logits, inputs = forward(self.get_layers(self.origin), self.compute_centered_inputs(x))
        return logits, [self.compute_inputs(x), *inputs[1:]]

    def compute_logits(self, x: FloatArray) -> FloatArray:
        """Return the active classes' logits (C × m) at the points `x` (2 × m)."""
        return forward(self.get_active_layers(self.origin), self.compute_centered_inputs(x))[0]

    def with_active_layers(
        self, layers: Sequence[FloatArray], origin: Origin = AXIS_ORIGIN
    ) -> Self:
        """Return a model with `layers`, of which the first takes the features about `origin`."""
        output = self.get_layers(origin)[-1].copy()
        output[self.active_mask] = layers[-1]
        first_layer, *later_layers = [*layers[:-1], output]
        centered = None if origin == AXIS_ORIGIN else CenteredLayer(origin, first_layer)
        first_layer = shift_weights(first_layer, self.degree, origin, AXIS_ORIGIN)
        return type(self)(
            (first_layer, *later_layers), self.active_mask, self.manual_mask, self.degree, centered
        )

    def with_layers(self, layers: Sequence[FloatArray]) -> Self:
        """Return a model with `layers` in axis units. Unchanged rows keep their precision."""
        centered = self.centered
        if centered:
            is_unchanged = (layers[0] == self.layers[0]).all(axis=1, keepdims=True)
            shifted = shift_weights(layers[0], self.degree, AXIS_ORIGIN, centered.origin)
            centered = centered._replace(weights=np.where(is_unchanged, centered.weights, shifted))
        return replace(self, layers=tuple(layers), centered=centered)

    def with_output_layer(self, output: FloatArray) -> Self:
        return self.with_layers([*self.layers[:-1], output])

    def with_manual_weights(self, output: FloatArray, rows: BoolArray) -> Self:
        """Return a model with the layer `output`, and the classes in mask `rows` marked manual."""
        manual_mask = self.manual_mask | rows
        if (self.active_mask | manual_mask).sum() < 2:
            manual_mask = np.ones_like(manual_mask)  # a boundary needs two active classes
        return replace(self.with_output_layer(output), manual_mask=manual_mask)

    def with_classes_activated(self, x: FloatArray, labels: IntArray) -> Self:
        """Return a model in which every class that occurs in `labels` is active.

        A newly active class copies the row predicted at its first point in `x`, with the bias
        reduced by 1. It is predicted nowhere yet, so no region jumps, but it can grow at once.
        """
        active_mask = self.manual_mask | (np.bincount(labels, minlength=len(self.active_mask)) > 0)
        source_rows = np.arange(len(active_mask))
        bias_changes = np.zeros_like(self.output_layer)
        if self.active_mask.any() and not self.is_uninitialized:
            for new_label in np.flatnonzero(active_mask & ~self.active_mask & ~self.manual_mask):
                first_point = x[:, [np.argmax(labels == new_label)]]
                predicted_row = self.compute_logits(first_point).argmax()
                source_rows[new_label] = self.active_classes[predicted_row]
                bias_changes[new_label, -1] = -1
        model = self._map_output(lambda output: output[source_rows] + bias_changes)
        return replace(model, active_mask=active_mask)

    def with_classes(self, old_labels: Sequence[int | None]) -> Self:
        """Return the model for a new class list. `old_labels` has None for each added class."""
        source_rows = [-1 if label is None else label for label in old_labels]
        model = self._map_output(lambda output: np.pad(output, [(0, 1), (0, 0)])[source_rows])
        active_mask = np.append(self.active_mask, False)[source_rows]
        manual_mask = np.append(self.manual_mask, False)[source_rows]
        return replace(model, active_mask=active_mask, manual_mask=manual_mask)

    def _map_output(self, transform: Callable[[FloatArray], FloatArray]) -> Self:
        """Apply `transform`, which must not depend on the origin, to the softmax layer."""
        centered = self.centered
        if centered and self.is_linear:
            centered = centered._replace(weights=transform(centered.weights))
        return replace(
            self, layers=(*self.layers[:-1], transform(self.output_layer)), centered=centered
        )
