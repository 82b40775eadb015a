"""Selects and evaluates a subset of points that is small enough for every frame."""

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model

MAX_FRAME_WORK = 8_000_000  # point count × weight count
MAX_LOGIT = 1e100  # a diverged model's logits are clipped to it


def sample_indices(point_count: int, max_count: int) -> IntArray:
    """Return all indices below `point_count`, or a fixed uniform sample of at most `max_count`."""
    if point_count <= max_count:
        return np.arange(point_count)
    # Round the population size up to a power of 2, so that adding a point keeps the sample.
    population_size = 2 ** (point_count - 1).bit_length()
    indices = np.sort(np.random.default_rng(0).choice(population_size, max_count, replace=False))
    return indices[indices < point_count]


def get_frame_point_limit(model: Model, max_count: int) -> int:
    """Return how many points, up to `max_count`, `model` can evaluate within one frame."""
    weight_count = sum(layer.size for layer in model.layers)
    return min(max(MAX_FRAME_WORK // weight_count, 32), max_count)


def compute_finite_logits(model: Model, x: FloatArray) -> FloatArray:
    """Return the logits (C × m) of `model` at `x` (n × m), clipped to ±`MAX_LOGIT`."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(model.compute_logits(x)).clip(-MAX_LOGIT, MAX_LOGIT)
