"""Newton's equation without the Hessian matrix, which has 61 million entries for 28 × 28 images.

The conjugate gradient method needs only products Hv, and each costs about as much as a gradient.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.chunked_points import ChunkedPoints
from visualizer.model.softmax import softmax

MAX_ITERATIONS = 100
NEGLIGIBLE_CURVATURE = 1e-3  # of a sample, relative to the mean; such samples are left out of H
MAX_COPIED_FRACTION = 0.8  # with more samples than this, leaving out the rest saves too little
MIN_PROBABILITY = 1e-15  # smaller ones give subnormal products, which are very slow
MIN_EIGENVALUE = 0.01  # of the correlation matrix, whose smallest ones the sample underestimates
RELATIVE_DAMPING = 1e-6  # of the mean diagonal entry; exceeds the rounding error of float32
PRECONDITIONER_RANK = 128
PRECONDITIONER_SAMPLES = 1_500

type LinearMap = Callable[[FloatArray], FloatArray]


@dataclass(frozen=True, eq=False)
class HessianOperator:
    """The Hessian of a linear model's objective at `weights`, as a linear map."""

    points: ChunkedPoints
    weights: FloatArray  # [W b], C × (n + 1)
    l2: FloatArray  # λ for each column of `weights`

    def solve(self, target: FloatArray, damping: float, tolerance: float) -> FloatArray:
        """Return v such that (H + `damping` · I) v = `target`, within the relative `tolerance`."""
        # Adding one row to every class changes only the penalty, so that part has a closed form.
        rows = target.reshape(self.weights.shape)
        mean_row = rows.mean(axis=0)
        mean_solution = np.where(self.l2 > 0, mean_row / (self.l2 + damping), 0)

        x, a = self._select_curved_samples()
        m = len(self.points)
        variances = a * (1 - a) / m
        diagonal = variances @ np.square(x).T
        dampings = self.l2 + damping + RELATIVE_DAMPING * diagonal.mean()
        chunks = ChunkedPoints(x, np.arange(x.shape[1]))  # the labels index the columns of `a`

        def compute_chunk_product(
            v: Sequence[FloatArray], x: FloatArray, indices: IntArray
        ) -> FloatArray:
            chunk_a = a[:, indices[0] : indices[-1] + 1]
            dz = v[0] @ x
            da = chunk_a * (dz - np.einsum("ij,ij->j", chunk_a, dz))
            return np.asarray(x @ da.T).T

        def apply_hessian(v: FloatArray) -> FloatArray:
            parts = chunks.map_chunks(compute_chunk_product, [v.astype(np.float32)], float32=False)
            return _center_rows(np.add.reduce(parts, dtype=float) / m + dampings * v)

        apply_preconditioner = _create_preconditioner(x, variances.mean(axis=0), diagonal, dampings)
        solution = _solve_conjugate_gradient(
            apply_hessian, apply_preconditioner, rows - mean_row, tolerance
        )
        return np.ravel(solution + mean_solution)

    def _select_curved_samples(self) -> tuple[FloatArray, FloatArray]:
        """Return the float32 inputs and probabilities of the samples that contribute to H."""
        x = self.points.x_in_float32
        probabilities = softmax((self.weights.astype(np.float32) @ x).astype(float))
        curvatures = (probabilities * (1 - probabilities)).sum(axis=0)
        is_curved = curvatures >= NEGLIGIBLE_CURVATURE * curvatures.mean()
        a = np.maximum(probabilities, MIN_PROBABILITY).astype(np.float32)
        if is_curved.mean() > MAX_COPIED_FRACTION:
            return x, a
        return x.compress(is_curved, axis=1), a.compress(is_curved, axis=1)


def _center_rows(rows: FloatArray) -> FloatArray:
    return np.asarray(rows - rows.mean(axis=0))


def _create_preconditioner(
    x: FloatArray, sample_weights: FloatArray, diagonal: FloatArray, dampings: FloatArray
) -> LinearMap:
    """Return an approximate inverse of H, which has `diagonal` (C × n) before the `dampings`.

    It scales H to a unit diagonal. Then it inverts the largest eigenvalues of the inputs'
    correlation matrix, which it estimates from samples drawn in proportion to `sample_weights`.
    """
    cumulative_weights = np.cumsum(sample_weights, dtype=float)
    quantiles = (np.arange(PRECONDITIONER_SAMPLES) + 0.5) / PRECONDITIONER_SAMPLES
    indices, counts = np.unique_counts(
        np.searchsorted(cumulative_weights, quantiles * cumulative_weights[-1])
    )
    mean_diagonal = diagonal.mean(axis=0) + dampings
    sample = x.take(indices, axis=1)
    sample *= np.sqrt(counts * cumulative_weights[-1] / PRECONDITIONER_SAMPLES).astype(np.float32)
    sample /= np.sqrt(mean_diagonal).astype(np.float32)[:, None]
    basis: FloatArray = np.eye(len(x)) if len(x) <= PRECONDITIONER_RANK else _find_range(sample)
    projected = basis.T.astype(np.float32) @ sample
    eigenvalues, eigenvectors = np.linalg.eigh((projected @ projected.T).astype(float))
    eigenvalues = np.maximum(eigenvalues, 0) + np.mean(dampings / mean_diagonal) + MIN_EIGENVALUE
    basis = basis @ eigenvectors
    factors = eigenvalues[0] / eigenvalues - 1
    scales = 1 / np.sqrt(diagonal + dampings)

    def apply_preconditioner(rows: FloatArray) -> FloatArray:
        scaled = rows * scales
        return _center_rows((scaled + (scaled @ basis * factors) @ basis.T) * scales)

    return apply_preconditioner


def _find_range(matrix: FloatArray) -> FloatArray:
    """Return orthonormal columns that approximately span the main directions of `matrix`."""
    shape = (matrix.shape[1], PRECONDITIONER_RANK)
    sketch = matrix @ np.random.default_rng(0).standard_normal(shape, np.float32)
    return np.linalg.qr(sketch.astype(float)).Q


def _solve_conjugate_gradient(
    apply_hessian: LinearMap, apply_preconditioner: LinearMap, target: FloatArray, tolerance: float
) -> FloatArray:
    """Return v such that `apply_hessian(v)` = `target`, within the relative `tolerance`."""
    norm = np.linalg.norm(target)
    solution = np.zeros_like(target)
    if not norm:
        return solution
    residual = target / norm  # keeps the products within the range of float32
    direction = apply_preconditioner(residual)
    residual_product = np.vdot(residual, direction)
    for _ in range(MAX_ITERATIONS):
        product = apply_hessian(direction)
        curvature = np.vdot(direction, product)
        if not curvature > 0:
            break
        solution += residual_product / curvature * direction
        residual -= residual_product / curvature * product
        if np.linalg.norm(residual) < tolerance:
            break
        preconditioned = apply_preconditioner(residual)
        previous_product = residual_product
        residual_product = np.vdot(residual, preconditioned)
        direction = preconditioned + residual_product / previous_product * direction
    return solution * float(norm)
