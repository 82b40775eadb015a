"""A basis for centered polynomial features in which the L2 penalty is a sum of squares.

The penalty is on the axis-unit weights, each of which depends on many centered weights, with
factors as large as the fifth power of the inputs' offset.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, override

import numpy as np

from visualizer.model.array_types import FloatArray
from visualizer.model.scaling import RobustScaling

CANCELLATION_TOLERANCE = 1e-13  # a sum this small, relative to its terms, is rounding error


@dataclass(frozen=True, eq=False)
class PenaltyScaling(RobustScaling):
    """Robust scaling, then a change of basis in which the penalty is no steeper than the loss."""

    basis: FloatArray  # n × n: takes the standardized features to the optimizer's inputs
    inverse_basis: FloatArray
    penalty_factors: FloatArray  # ‖W‖² = Σ penalty_factors · θ²

    @classmethod
    def diagonalize(cls, scaling: RobustScaling, to_axis_units: FloatArray, l2: float) -> Self:
        """Extend `scaling` for the penalty `l2`. Centered W @ `to_axis_units` is axis-unit W."""
        lower, inverse_lower, norms = _orthogonalize_rows(to_axis_units / scaling.scale[:, None])
        row_scales = np.hypot(1, np.sqrt(2 * l2) * norms)
        return cls(
            scaling.center,
            scaling.scale,
            scaling.relative_spread,
            basis=inverse_lower / row_scales[:, None],
            inverse_basis=lower * row_scales,
            penalty_factors=(norms / row_scales) ** 2,
        )

    @override
    def transform_inputs(self, x: FloatArray) -> FloatArray:
        u = super().transform_inputs(x)
        u[:-1] = self.basis @ u[:-1]
        return u

    @override
    def scale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        standardized = super().scale_layers(layers)
        result = _transform_weights(standardized, self.inverse_basis)
        # Where the penalty is steepest, the rounding error of a zero would dominate the objective.
        term_sizes = np.abs(standardized[0][:, :-1]) @ np.abs(self.inverse_basis)
        weights = result[0][:, :-1]
        weights[np.abs(weights) < CANCELLATION_TOLERANCE * term_sizes] = 0
        return result

    @override
    def unscale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        return super().unscale_layers(_transform_weights(layers, self.basis))

    @override
    def unscale_gradient(self, gradient: Sequence[FloatArray]) -> list[FloatArray]:
        return super().unscale_gradient(_transform_weights(gradient, self.inverse_basis.T))

    @override
    def scale_penalty(self, l2: float) -> FloatArray:
        return l2 * self.penalty_factors


def _transform_weights(layers: Sequence[FloatArray], matrix: FloatArray) -> list[FloatArray]:
    """Multiply the first layer's W by `matrix`, and keep its b."""
    first, *rest = layers
    return [np.column_stack([first[:, :-1] @ matrix, first[:, -1]]), *rest]


def _orthogonalize_rows(matrix: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return L, L⁻¹ and the row norms of Q, where `matrix` = LQ and Q has orthogonal rows.

    The entries span too many orders of magnitude for a QR or an SVD. Gaussian elimination with
    complete pivoting first separates the scales, and then Gram-Schmidt is accurate.
    """
    rows = matrix.copy()
    lower = np.eye(len(matrix))
    inverse_lower = np.eye(len(matrix))

    def subtract_row(source: int, targets: list[int], multipliers: FloatArray) -> None:
        rows[targets] -= np.outer(multipliers, rows[source])
        inverse_lower[targets] -= np.outer(multipliers, inverse_lower[source])
        lower[:, source] += lower[:, targets] @ multipliers

    remaining = list(range(len(matrix)))
    pivot_rows = []
    while rows[remaining].any():
        index, column = divmod(int(np.abs(rows[remaining]).argmax()), len(matrix))
        pivot_rows.append(row := remaining.pop(index))
        subtract_row(row, remaining, rows[remaining, column] / rows[row, column])
        rows[remaining, column] = 0
    norms = np.zeros(len(matrix))
    for index, row in enumerate(pivot_rows):
        norms[row] = np.hypot.reduce(rows[row])
        later_rows = pivot_rows[index + 1 :]
        subtract_row(row, later_rows, rows[later_rows] @ (rows[row] / norms[row]) / norms[row])
    return lower, inverse_lower, norms
