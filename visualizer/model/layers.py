"""Forward propagation from inputs to logits, and backpropagation from dz to the weights.

A layer is the matrix [W b], and every input has a last row of ones, so z = Wx + b is one product.
The linear model has a single layer. Any layers before the last are hidden, and use ReLU.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from visualizer.model.array_types import FloatArray

LayerShapes = Sequence[tuple[int, int]]

MAX_NARROW_INPUTS = 28  # the polynomial features of degree 6, and the row of ones


def append_ones_row(x: FloatArray) -> FloatArray:
    return np.concatenate([x, np.ones((1, x.shape[1]), x.dtype)])


def relu(z: FloatArray) -> FloatArray:
    # Comparing with a row of zeros is three times as fast as with the scalar 0.
    h: FloatArray = np.maximum(z, np.zeros_like(z[0]))
    return h


def forward(layers: Sequence[FloatArray], x: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
    """Return the logits (C × m) for the inputs `x`, and each layer's input for `backward`."""
    inputs = [x]
    for hidden_layer in layers[:-1]:
        h = relu(hidden_layer @ inputs[-1])
        inputs.append(append_ones_row(h))
    z = layers[-1] @ inputs[-1]
    return z, inputs


def backward(
    layers: Sequence[FloatArray], inputs: Sequence[FloatArray], dz: FloatArray
) -> list[FloatArray]:
    """Return the gradient of ΣL for each layer, [dW db] = dZ [X; 1]ᵀ, given `dz` (C × m)."""
    gradients: list[FloatArray] = []
    for depth in reversed(range(1, len(layers))):
        gradients.append(dz @ inputs[depth].T)
        # Backpropagate through W, then through ReLU, whose derivative is 1 where h > 0.
        dh = layers[depth][:, :-1].T @ dz
        is_active = inputs[depth][:-1] > 0
        dz = dh * is_active
    x = inputs[0]
    # Both are the same product, but `vecdot` is faster for few inputs.
    gradients.append(dz @ x.T if len(x) > MAX_NARROW_INPUTS else np.vecdot(dz[:, None], x))
    return gradients[::-1]


def compute_layer_shapes(*widths: int) -> list[tuple[int, int]]:
    """Return each layer's shape. `widths` is the input count, hidden sizes and class count."""
    return [(outputs, inputs + 1) for inputs, outputs in pairwise(widths)]


def flatten_layers(layers: Sequence[FloatArray]) -> FloatArray:
    """Return θ: all the weights and biases of `layers` as one vector."""
    return np.concatenate(layers, axis=None)


def unflatten_layers(theta: FloatArray, shapes: LayerShapes) -> list[FloatArray]:
    """Split the vector `theta` into layers of the given `shapes`."""
    layers = []
    start = 0
    for row_count, column_count in shapes:
        layers.append(
            theta[start : start + row_count * column_count].reshape(row_count, column_count)
        )
        start += row_count * column_count
    return layers
