"""Input standardization, u = (x − center) / scale, and conversion of weights between x and u."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, override

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray

OUTLIER_RATIO = 100  # a standard deviation above this multiple of the MAD indicates outliers
SAMPLE_SIZE = 1_000  # points
# A singular value below this fraction of the largest is rounding error.
COLLINEARITY_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Scaling:
    """A center and a scale for each input."""

    center: FloatArray
    scale: FloatArray

    @classmethod
    def from_standardization(cls, x: FloatArray) -> Self:
        """Scale each row of `x` to mean 0 and standard deviation 1. Only center a constant row."""
        # Measured from the first point, so that a constant input has a deviation of exactly 0.
        offsets = x - x[:, :1]
        mean = offsets.mean(axis=1)
        offsets -= mean[:, None]
        deviation = np.sqrt(np.vecdot(offsets, offsets) / x.shape[1])
        return cls(x[:, 0] + mean, np.where(deviation > 0, deviation, 1))

    def transform_inputs(self, x: FloatArray) -> FloatArray:
        """Return u for the inputs `x` (n × m), with a row of ones appended."""
        u = np.ones((len(x) + 1, x.shape[1]))
        np.subtract(x, self.center[:, None], out=u[:-1])
        u[:-1] /= self.scale[:, None]
        return u

    def scale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        """Convert `layers`, which take x, to layers that give the same logits from u."""
        return [layers[0] @ self._x_from_u, *layers[1:]]

    def unscale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        """Convert `layers`, which take u, to layers that give the same logits from x."""
        return [layers[0] @ self._u_from_x, *layers[1:]]

    def unscale_gradient(self, gradient: Sequence[FloatArray]) -> list[FloatArray]:
        """Convert `gradient` to the unscaled weights. The chain rule gives the transposed map."""
        return [gradient[0] @ self._x_from_u.T, *gradient[1:]]

    def scale_penalty(self, l2: float) -> FloatArray:
        """Return the λ of each input's scaled weight that equals `l2` on the axis-unit weights."""
        return l2 / self.scale**2

    @cached_property
    def _x_from_u(self) -> FloatArray:
        return _build_affine_matrix(self.scale, self.center)

    @cached_property
    def _u_from_x(self) -> FloatArray:
        return _build_affine_matrix(1 / self.scale, -self.center / self.scale)


@dataclass(frozen=True, eq=False)
class RobustScaling(Scaling):
    """Standardization that tolerates outliers and tiny inputs, for the adaptive methods."""

    # The spread of most points, as a fraction of `scale`. It is far below 1 where
    # outliers inflate the scale, or where the inputs are nearly collinear.
    relative_spread: float

    @classmethod
    def from_inputs(cls, x: FloatArray, l2: float, min_scale: FloatArray | float) -> Self:
        """Create the scaling for inputs `x` (n × m) and penalty `l2`, at least `min_scale` wide."""
        standard_scaling = Scaling.from_standardization(x)
        sample = x[:, :: 1 + x.shape[1] // SAMPLE_SIZE]
        median = _compute_row_medians(sample)
        spread = _compute_row_medians(np.abs(sample - median[:, None]))
        # Far from the center, the differences between inliers would be lost to rounding.
        has_outliers = (spread > 0) & (standard_scaling.scale > OUTLIER_RATIO * spread)
        singular_values = np.linalg.svd(
            standard_scaling.transform_inputs(sample)[:-1], compute_uv=False
        )
        min_singular_ratio = 1.0
        if singular_values[0]:
            significant_values = singular_values[
                singular_values >= COLLINEARITY_TOLERANCE * singular_values[0]
            ]
            min_singular_ratio = significant_values[-1] / singular_values[0]
        return cls(
            np.where(has_outliers, median, standard_scaling.center),
            # With 2λ added, the penalty cannot be steeper than the loss on tiny inputs.
            np.maximum(np.sqrt(standard_scaling.scale**2 + 2 * l2), min_scale).astype(float),
            float(min([min_singular_ratio, *(spread / standard_scaling.scale)[has_outliers]])),
        )


@dataclass(frozen=True, eq=False)
class PixelScaling(RobustScaling):
    """A center for each pixel, and one scale for all of them.

    A scale for each pixel would magnify those that are nearly constant. The conversions are
    elementwise, since an n × n matrix would take 1.2 GB for images of 64 × 64 × 3.
    """

    is_constant: BoolArray  # for each pixel

    @classmethod
    def from_pixels(cls, x: FloatArray, l2: float) -> Self:
        """Scale the pixels `x` (n × m) to a mean variance of 1, or less under the penalty `l2`."""
        offsets = x - x[:, :1]
        mean = offsets.mean(axis=1)
        variances = np.vecdot(offsets, offsets) / x.shape[1] - mean**2
        scale = np.sqrt(variances.mean() + 2 * l2) or 1.0
        return cls(x[:, 0] + mean, np.full(len(x), scale), 1, is_constant=variances == 0)

    @override
    def scale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        weights = layers[0][:, :-1]
        biases = layers[0][:, -1] + weights @ self.center
        return [np.column_stack([weights * self.scale, biases]), *layers[1:]]

    @override
    def unscale_layers(self, layers: Sequence[FloatArray]) -> list[FloatArray]:
        weights = layers[0][:, :-1] / self.scale
        biases = layers[0][:, -1] - weights @ self.center
        return [np.column_stack([weights, biases]), *layers[1:]]

    @override
    def unscale_gradient(self, gradient: Sequence[FloatArray]) -> list[FloatArray]:
        db = gradient[0][:, -1:]
        dw = gradient[0][:, :-1] * self.scale + db * self.center
        return [np.hstack([dw, db]), *gradient[1:]]


def _compute_row_medians(rows: FloatArray) -> FloatArray:
    return np.sort(rows)[:, rows.shape[1] // 2]


def _build_affine_matrix(factors: FloatArray, shifts: FloatArray) -> FloatArray:
    """Return the matrix that maps [v; 1] to [`factors` · v + `shifts`; 1]."""
    matrix = np.diag([*factors, 1.0])
    matrix[:-1, -1] = shifts
    return matrix
